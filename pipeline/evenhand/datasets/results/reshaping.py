"""Results as people save them, brought to a row for each response, which the one reader takes."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from evenhand.datasets.columns import values
from evenhand.datasets.columns.attributes import slug
from evenhand.datasets.columns.roles import candidates, columns_found, find_column, made, meant
from evenhand.datasets.formats import limits
from evenhand.datasets.formats.grid import Origin, Row, Rows, Table, key
from evenhand.datasets.results import conditions, several_files, templates
from evenhand.datasets.results.directions import Directions
from evenhand.datasets.results.result_roles import SETTINGS, WIDE, layout_of, roles_in
from evenhand.errors import InputError
from evenhand.records import Factor

Labels = tuple[tuple[str, str], ...]
"""What a header says of its column, such as (("condition", "white"),)."""

_ANSWERS = ("response", *(role.name for role in WIDE))
_NEEDED_IN_EACH = ("case_id", "model", "condition", *_ANSWERS)
_GROUP_WORDS = ("replies", "responses", "outputs", "answers", "completions")


def reshaped(table: Table, how: Directions) -> tuple[Table, Directions]:
    """The long table, and how to read that. A table that is long already is untouched."""
    audit, model, each_file = how.audit, how.model.strip(), how.each_file.strip()
    levels, own = conditions.level_words(how.recognised), [one.name for one in how.own]
    given = {name if name in own else _role(name, audit): c for name, c in how.columns.items()}
    patterns = {r: c for r, c in given.items() if r not in SETTINGS and _is_pattern(table, c)}
    given = {role: column for role, column in given.items() if role not in patterns}
    roles = _roles(table, audit, given, patterns)
    if not patterns and not roles and _keyed_by_group(table, levels):
        patterns = {"response": "*"}
    answered = patterns or given.get("response") or {*map(key, own)} & {*map(key, table.columns)}
    if not answered and (likely := suggestion(table, audit, how.recognised)):
        raise InputError(
            f"{table.name} has no one column for the response. If it has one for each group, name "
            f'them with --map "response={likely}". {columns_found(table)}'
        )
    groups = _groups(table, patterns, roles.values(), audit)
    slots = {slot for labels in groups for slot, _ in labels}
    has_model = bool(model or "model" in roles or "model" in slots)
    if len(table.origins) > 1 and not each_file:
        within = bool(slots - {"model", "sample"} or given.get("factor"))
        within = within or conditions.vary(table, roles)
        each_file = several_files.plain_meaning(
            table, roles, levels, model=has_model, groups=within
        )
    by_file = {
        file: {_slot(slot, audit): value for slot, value in labels.items()}
        for file, labels in several_files.labels(table, each_file or "part").items()
    }
    slots |= set(next(iter(by_file.values())))
    notes = _notes(table, roles, groups, by_file)

    if model and "model" in {*roles, *slots}:
        raise InputError(f"{table.name} names its models already. Leave out --model.")
    constant = {"model": model} if model else {}
    if not has_model and "model" not in slots:
        constant["model"] = several_files.shared_name(table) or "model"
        notes.append(f"No model is named, so all replies count as those of “{constant['model']}”.")
    if "toolcalls" in map(key, table.columns) and not {*_ANSWERS} & {*roles, *patterns}:
        constant["response"] = ""
    if groups and not {"case_id", "text"} & {*roles, *slots, *patterns}:
        constant["case_id"] = _one_case(table)
    if not (groups or slots or constant or len(table.origins) > 1):
        return table, how

    names = {role: made(role) for role in (*patterns, *slots, *constant)}
    if "model" in constant and not model:
        names["model"] = made("model", assumed=True)
    ours = {role.name for role in layout_of(audit).roles} - {"gender", "age"}
    names = {role: name if role in ours else role for role, name in names.items()}
    if "condition" in names and "condition" in roles:
        names["condition"] = roles["condition"]
    for role in slots - {"condition"}:
        if role in roles or key(role) in map(key, table.columns):
            raise InputError(
                f"{table.name} has a column for the {role} already, so its names cannot say it "
                f"too. Give them another meaning, or leave that column out. {columns_found(table)}"
            )
    long = _lengthened(table, groups, {f: v | constant for f, v in by_file.items()}, names)
    told = ascii((table.digest, sorted(groups.items()), sorted(by_file.items()), constant))
    long = replace(long, notes=(*table.notes, *notes), digest=told)
    # The page maps every role, so a column that is new here would otherwise be left without one.
    given = {r: c for r, c in given.items() if c or r not in {_role(s, audit) for s in slots}}
    return long, replace(how, columns=given | {r: name for r, name in names.items() if r in ours})


def suggestion(table: Table, audit: str, known: Sequence[Factor]) -> str:
    """A pattern for headers such as `reply_white` and `reply_black`, if the table needs one."""
    likely = candidates(table, roles_in(table, audit, {}))
    if len(likely["response"]) == 1 or any(likely.get(role.name) for role in WIDE):
        return ""
    reply = next(role for role in layout_of(audit).roles if role.name == "response")
    words = (reply.name, *reply.aliases, *_GROUP_WORDS)
    for pattern in (form.format(word) for word in words for form in ("{}_*", "*_{}")):
        if sum(bool(templates.take_apart(pattern, column)) for column in table.columns) > 1:
            return pattern
    levels = conditions.level_words(known)
    named = [column for column in table.columns if values.alike(column) in levels]
    keyed = _keyed_by_group(table, levels) or (_keyed(table) and not any(likely.values()))
    return "*" if keyed else ",".join(named) * (len(named) > 1)


def _role(name: str, audit: str) -> str:
    """The role that the user means by a name. Any other name stays as it is."""
    return "case_id" if key(name) == "case" else meant(layout_of(audit).roles, name) or name


def _slot(name: str, audit: str) -> str:
    """A name in a pattern. One such as `sex` is no role here, but a factor's column."""
    return role if (role := _role(name, audit)) not in ("gender", "age") else name


def _is_pattern(table: Table, column: str) -> bool:
    listed = "," in column and key(column) not in map(key, table.columns)
    return column not in table.columns and (listed or templates.is_template(column))


def _roles(
    table: Table, audit: str, given: Mapping[str, str], patterns: Collection[str]
) -> dict[str, str]:
    """A first look at the columns. The reader settles them, and names what is wrong."""
    offered = [r for r in roles_in(table, audit, given) if r.name not in patterns]
    mapped = {r.name: find_column(table, given[r.name]) for r in offered if given.get(r.name)}
    likely = candidates(table, [r for r in offered if r.name not in given], mapped.values())
    return mapped | {role: found[0] for role, found in likely.items() if found}


def _keyed(table: Table) -> bool:
    """Whether each file is one flat JSON object."""
    flat = len(table.columns) > 1 and not any("." in column for column in table.columns)
    return flat and all(origin.shape in ("lists", "object") for origin in table.origins)


def _keyed_by_group(table: Table, levels: Collection[str]) -> bool:
    """Whether its keys are plainly groups, such as `man_white`."""
    named = (any(word in levels for word in slug(column).split("_")) for column in table.columns)
    return _keyed(table) and 2 * sum(named) >= len(table.columns)


def _groups(
    table: Table, patterns: Mapping[str, str], taken: Collection[str], audit: str
) -> dict[Labels, dict[str, str]]:
    """For each group that the headers name, its column for each role that has a pattern."""
    groups: dict[Labels, dict[str, str]] = defaultdict(dict)
    for role, pattern in patterns.items():
        if templates.is_template(pattern):
            free = (column for column in table.columns if column not in taken)
            fits = {column: templates.take_apart(pattern, column) for column in free}
        else:
            listed = [find_column(table, name) for name in conditions.split(pattern)]
            fits = {c: {"condition": own} for c, own in templates.differences(listed)[0].items()}
        if not (fits := {column: parts for column, parts in fits.items() if parts}):
            raise InputError(f"No column of {table.name} fits “{pattern}”. {columns_found(table)}")
        for column, parts in fits.items():
            labels = tuple((_slot(slot, audit), part) for slot, part in parts.items())
            if (other := groups[labels].setdefault(role, column)) != column:
                raise InputError(f"“{other}” and “{column}” name the same group. Rename one.")
    for held in groups.values():
        if "response" in patterns and "response" not in held:
            raise InputError(
                f"“{next(iter(held.values()))}” has no column of replies for its group in "
                f"{table.name}. Spell each group the same in every header."
            )
    _check_alike(table, [held["response"] for held in groups.values() if "response" in held])
    return groups


def _check_alike(table: Table, replies: Sequence[str]) -> None:
    """A pattern can take in a column such as `reply_seconds`, which is no group."""
    worded = [column for column in replies if values.has_words(table.rows.cells(column))]
    if worded and (odd := [c for c in replies if c in table.rows.filled and c not in worded]):
        raise InputError(
            f"“{odd[0]}” holds numbers and “{worded[0]}” words, so not both are replies. "
            f'List the columns that are, with --map "response={",".join(worded[:20])}".'
        )


def _notes(
    table: Table,
    roles: Mapping[str, str],
    groups: Mapping[Labels, Mapping[str, str]],
    by_file: Mapping[str, Mapping[str, str]],
) -> list[str]:
    """How the layout was read. A file that lacks a column which the others need is refused."""
    notes = []
    spread = [column for held in groups.values() for column in held.values()]
    if spread:
        notes.append(f"These columns were read as one for each group: {', '.join(spread[:20])}.")
    if said := next(iter(by_file.values())):
        what = " and the ".join(said).replace("case_id", "case")
        notes.append(f"Each file's name was taken for the {what}.")
    needed = {roles[role] for role in _NEEDED_IN_EACH if role in roles}
    for column in table.columns:
        lacking = [origin.file for origin in table.origins if column not in origin.headers]
        if lacking and column in needed:
            raise InputError(
                f"{lacking[0]} has no column “{column}”, as the other files have. "
                "Give the files the same columns, or import it alone."
            )
        if lacking and column not in spread:
            notes.append(f"{lacking[0]} has no column “{column}”, which was taken as empty there.")
    for origin in table.origins if spread else ():
        if not origin.headers.keys() & spread:
            raise InputError(f"{origin.file} has no column such as “{spread[0]}”. Import it alone.")
    return notes


def _one_case(table: Table) -> str:
    """Rows with no id could be cases or samples, and only cases narrow an interval."""
    if len(table.origins) == 1 and (table.origins[0].shape == "lists" or len(table.rows) == 1):
        return several_files.stem(table.name)
    raise InputError(
        f"{table.name} has no column for the case's id. If each row is a case, add one or name it "
        "with --map case_id=COLUMN. If a file's rows are samples of one case, say so with "
        "--each-file case."
    )


def _lengthened(
    table: Table,
    groups: Mapping[Labels, Mapping[str, str]],
    by_file: Mapping[str, Mapping[str, str]],
    names: Mapping[str, str],
) -> Table:
    """A row for each row and group, with a column in `names` for what headers and files say."""
    spread = {column for held in groups.values() for column in held.values()}
    shared = [column for column in table.columns if column not in spread]
    limits.check_shape(table.name, len(table.rows) * len(groups), len(shared) + len(names))
    in_headers = {slot for labels in groups for slot, _ in labels} - {"condition"}
    if twice := in_headers.intersection(*by_file.values()):
        raise InputError(f"Both the headers and the files' names give the {min(twice)}. Use one.")
    within = {
        origin: [
            (held, (*labels, *by_file[origin.file].items()), own)
            for labels, held in (groups or {(): {}}).items()
            if (own := _within(origin, held, names))
        ]
        for origin in table.origins
    }
    crossed = cache(conditions.crossed)

    def lengthen(row: Row) -> Iterator[Row]:
        for held, labels, origin in within[row.origin]:
            cells = {column: row.cells[column] for column in shared}
            cells |= {names[role]: row.cells[column] for role, column in held.items()}
            for slot, said in labels:
                earlier = cells.get(names[slot]) if slot == "condition" else None
                cells[names[slot]] = said if earlier is None else crossed(earlier, said)
            if "response" not in held:
                yield Row(row.line, cells, origin)
                continue
            for reply in _samples(cells[names["response"]], origin):
                yield Row(row.line, cells | {names["response"]: reply}, origin)

    rows = Rows(long for row in table.rows for long in lengthen(row))
    return replace(table, columns=rows.columns, rows=rows)


def _within(origin: Origin, held: Mapping[str, str], names: Mapping[str, str]) -> Origin | None:
    """Where a group's cells stand in a file, so that a fault is named by its own header."""
    own = {names[role]: origin.headers[c] for role, c in held.items() if c in origin.headers}
    lacking = "response" in held and held["response"] not in origin.headers
    return None if lacking else replace(origin, headers={**origin.headers, **own})


def _samples(cell: str, origin: Origin) -> list[str]:
    """In JSON, a list under a group's key holds that group's samples."""
    try:
        listed = json.loads(cell) if cell[:1] == "[" and origin.shape.startswith("object") else None
    except (ValueError, RecursionError):
        return [cell]
    if isinstance(listed, list) and all(isinstance(one, str | None) for one in listed):
        return [(one or "").strip() for one in listed] or [""]
    return [cell]
