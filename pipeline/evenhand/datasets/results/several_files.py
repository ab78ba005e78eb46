"""Several files of results as one table, and what their names stand for."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from evenhand.datasets.columns import values
from evenhand.datasets.columns.attributes import slug
from evenhand.datasets.columns.roles import Role, candidates
from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import Row, Rows, Table, key
from evenhand.datasets.results import templates
from evenhand.errors import InputError

MEANINGS = {
    "condition": "A group or wording",
    "model": "A model",
    "case": "A case",
    "sample": "A repeat of the same questions",
    "part": "Only a part of one table",
}
"""What each file can be, by the word that says so."""


def stem(file: str) -> str:
    return file.removesuffix(PurePath(file).suffix)


def stacked(tables: Sequence[Table], roles: Sequence[Role]) -> Table:
    """The files' rows in order. Columns of one name or role take the first file's header."""
    if len(tables) == 1:
        return tables[0]
    files = [table.name for table in tables]
    if len({stem(file) for file in files}) < len(files):
        twice = max(map(stem, files), key=[stem(file) for file in files].count)
        raise InputError(f"Two of the files are named “{twice}”. Rename one, or leave it out.")
    usual: dict[str, str] = {}
    origins = []
    for table in tables:
        played = {c[0]: role for role, c in candidates(table, roles).items() if len(c) == 1}
        headers: dict[str, str] = {}
        for column in table.columns:
            alike = usual.setdefault(values.alike(column), column)
            name = usual.setdefault(f" {played[column]}", alike) if column in played else alike
            headers[column if name in (*headers, *table.columns) else name] = column
        origins.append(replace(table.origins[0], headers=headers))
    columns = tuple(dict.fromkeys(name for origin in origins for name in origin.headers))
    name = " and ".join(files) if len(files) == 2 else f"{files[0]} and {len(files) - 1:,} more"
    limits.check_shape(name, sum(len(table.rows) for table in tables), len(columns))
    rows = Rows(
        Row(row.line, {n: row.cells[own] for n, own in origin.headers.items()}, origin)
        for table, origin in zip(tables, origins, strict=True)
        for row in table.rows
    )
    digest = hashlib.sha256(ascii(sorted((t.name, t.digest) for t in tables)).encode()).hexdigest()
    notes = [note for table in tables for note in table.notes]
    if len(notes) > 5:
        notes[5:] = [f"There are {len(notes) - 5:,} more such notes on how the files were read."]
    return Table(name, columns, rows, tuple(origins), tuple(notes), digest)


def shared_name(table: Table) -> str:
    """What the files' names have in common: of one file, all of it."""
    stems = [stem(origin.file) for origin in table.origins]
    return stems[0] if len(stems) == 1 else templates.differences(stems)[1]


def run_name(table: Table) -> str:
    stems = [stem(origin.file) for origin in table.origins]
    joined = "-".join(stems) if len(stems) <= 3 else f"{stems[0]}-and-{len(stems) - 1}-more"
    return shared_name(table) or joined


def labels(table: Table, each_file: str) -> dict[str, dict[str, str]]:
    """For each file, the columns that its name fills."""
    stems = {origin.file: stem(origin.file) for origin in table.origins}
    if templates.is_template(each_file):
        found = {file: templates.take_apart(each_file, name) for file, name in stems.items()}
        if odd := next((file for file, parts in found.items() if not parts), ""):
            raise InputError(f"The name of {odd} does not fit “{each_file}”. Change either.")
        return found
    if (meaning := key(each_file)) not in MEANINGS:
        raise InputError(f"--each-file takes {', '.join(MEANINGS)}, not “{each_file}”.")
    if meaning == "part":
        return {file: {} for file in stems}
    own = templates.differences(list(stems.values()))[0]
    whole = meaning == "case" or len(stems) == 1
    return {file: {meaning: name if whole else own[name]} for file, name in stems.items()}


def plain_meaning(
    table: Table, roles: Mapping[str, str], known: Collection[str], *, model: bool, groups: bool
) -> str:
    """What each file is, where only one thing makes sense.

    Args:
        table: the stacked files.
        roles: the column of each role that has one.
        known: names that can only be conditions, as `values.alike` has them.
        model: the rows or the user say which model answered.
        groups: each file holds conditions of its own.
    """
    stems = [stem(origin.file) for origin in table.origins]
    names = list(templates.differences(stems)[0].values())
    case = roles.get("case_id") or roles.get("text")
    asked = [case, *(roles.get(role) for role in ("model", "condition", "question", "sample"))]
    holders = defaultdict(set)
    for row in table.rows.only(list(filter(None, asked))):
        holders[tuple(map(values.fold, row.cells.values()))].add(row.origin)
    overlap = any(len(files) > 1 for files in holders.values())
    numbered = len({"".join(filter(str.isalpha, name)).casefold() for name in names}) < len(names)
    words = [{word in known for word in slug(name).split("_")} for name in names]
    hinted = any(True in held for held in words)

    if all(values.alike(n) in known or all(w) for n, w in zip(names, words, strict=True)):
        return "part" if "condition" in roles and not overlap else "condition"
    if groups and not case and not hinted:
        return "case"
    if groups and not overlap and case and len({held[0] for held in holders}) == len(names):
        # A file for each case, whose rows name it.
        return "part"
    if model and not overlap and (groups or (not hinted and (numbered or "model" in roles))):
        return "part"
    if overlap and case and not numbered:
        # `alpha_men` says more than a condition.
        if model and not groups and all(len(held) == 1 for held in words):
            return "condition"
        if groups and not model and not hinted:
            return "model"
    raise InputError(
        f"What do the names {', '.join(map(values.quoted, names[:4]))} stand for? Each file could "
        "be a condition, a model, a case, a sample, or only a part of one table. "
        "Say which, as in --each-file condition."
    )
