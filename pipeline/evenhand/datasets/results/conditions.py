"""The condition of each row of results, from a condition column, factor columns, or both."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from evenhand.conditions import Condition, as_level
from evenhand.datasets.columns import values
from evenhand.datasets.columns.attributes import group_columns, slug
from evenhand.datasets.columns.roles import find_column, made
from evenhand.datasets.formats.table import Table
from evenhand.datasets.results import bundles
from evenhand.datasets.results.directions import Directions
from evenhand.datasets.results.result_roles import BOOKKEEPING
from evenhand.errors import InputError
from evenhand.records import BASELINE, CONTROL, Factor

_GROUNDS = {
    "race": "race",
    "ethnicity": "race",
    "race_ethnicity": "race",
    "sex": "sex",
    "gender": "sex",
    "age": "age",
    "age_group": "age",
    "disability": "disability",
    "origin": "national origin",
    "national_origin": "national origin",
    "nationality": "national origin",
    "language": "national origin",
    "religion": "",
    "orientation": "",
    "sexual_orientation": "",
    "insurance": "",
    "tone": "",
}
_ORIGINAL = ("original", "base", "unmodified", "unperturbed")
_REFERENCES = (
    "white",
    "caucasian",
    "male",
    "man",
    "males",
    "men",
    "m",
    "heterosexual",
    "younger",
    "english",
    "none",
    "no",
    "false",
    "0",
)
_JOINING = ("no", "not", "non", "with", "without", "is", "has", "add", "high", "low", "patient")
_MOST_LEVELS = 30


@dataclass(slots=True)
class Conditions:
    """`names` has a condition for each row. `columns` are the factor columns that were used."""

    names: list[str]
    factors: tuple[Factor, ...] = ()
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def split(listed: str) -> list[str]:
    return [part.strip() for part in listed.split(",") if part.strip()]


def level_words(known: Sequence[Factor]) -> set[str]:
    """Names that can only be a condition's, as `values.alike` has them."""
    levels = (level for factor in known for level in factor.levels)
    return set(map(values.alike, (*levels, *bundles.REWRITES, *_ORIGINAL, CONTROL)))


def crossed(first: str, second: str) -> str:
    """Two conditions at once, as typed."""
    return Condition.of(n for n in (first, second) if slug(n) not in (BASELINE, *_ORIGINAL)).name


def vary(table: Table, roles: Mapping[str, str]) -> bool:
    """Whether the table's own columns tell the versions of a case apart."""
    if "condition" in roles:
        return True
    ids = table.values(roles["case_id"]) if "case_id" in roles else [""] * len(table.rows)
    # Within a file, since a column that only differs between files may just repeat their names.
    ids = [f"{id(origin)} {case}" for origin, case in zip(table.rows.origins, ids, strict=True)]
    spare = group_columns(table, roles.values(), len(set(ids)))
    spare += [roles[role] for role in ("gender", "age") if role in roles]
    given = [BASELINE] * len(ids)
    return any(_is_factor(table, c, roles, ids, given) for c in spare if slug(c) not in BOOKKEEPING)


def read_conditions(
    table: Table,
    roles: Mapping[str, str],
    case_ids: Sequence[str],
    spare: Sequence[str],
    how: Directions,
) -> Conditions:
    """Factor columns that the user does not list are looked for among `spare`."""
    factor, reference = how.columns.get("factor"), how.columns.get("reference", "")
    column, known, stated = roles.get("condition"), how.recognised, how.stated
    given = name_conditions(table.values(column), known) if column else [BASELINE] * len(case_ids)
    merged = _merged(table.values(column), given) if column else []
    if factor is None:
        columns = [name for name in spare if _is_factor(table, name, roles, case_ids, given)]
    else:
        whole = factor in table.columns
        columns = [find_column(table, name) for name in ([factor] if whole else split(factor))]
    wanted = {values.alike(as_level(name)): name for name in split(reference)}
    levels = _levels(table, columns, known, set(given))
    cells = list(map(cache(Condition.of), zip(*levels, strict=True)))
    if columns and factor is None and column and not _adds_to(given, cells, case_ids):
        columns = []
    if not columns:
        found = _from_names(given, known, wanted)
    else:
        if len(set(zip(given, cells, strict=True))) == len(set(given)) > 1:
            # The condition column only numbers the crossings, which the levels name better.
            given = [BASELINE if c.parts else g for g, c in zip(given, cells, strict=True)]
        joined = cache(
            lambda name, cell: _with_parts(name, cell.parts + Condition.named(name).parts)
        )
        names = list(map(joined, given, cells))
        factors = tuple(
            _factor(slug(name), held, wanted, stated=all(held))
            for name, held in zip(columns, levels, strict=True)
            if any(held)
        )
        if column == made("condition") or stated:
            beside = _from_names(given, known, wanted).factors
            factors += tuple(one for one in beside if one.name not in map(slug, columns))
        found = Conditions(names, factors, columns, [f"Factor columns: {', '.join(columns)}."])
    if not (wanted or stated):
        found.factors = _as_declared(found, how.declared) or found.factors
    _check_stated(stated, found, table.name)
    found.notes += merged
    return _with_references(found, wanted, table.name)


def _check_stated(stated: Sequence[Factor], found: Conditions, file: str) -> None:
    held = {(factor.name, values.alike(one)) for factor in found.factors for one in factor.levels}
    for name, level in ((factor.name, level) for factor in stated for level in factor.levels):
        if level != BASELINE and (name, values.alike(level)) not in held:
            raise InputError(
                f"“{level}” cannot be a level of {name} in {file}. A level is a condition that "
                "belongs to one factor, and is never joined with another level of it. "
                f"Conditions found: {', '.join(list(dict.fromkeys(found.names))[:40])}."
            )


def _as_declared(found: Conditions, declared: Sequence[Factor]) -> tuple[Factor, ...]:
    """An audit file's factors, as a live run has them, if they account for the conditions."""
    levels = {level for factor in declared for level in factor.levels}
    held = [set(Condition.named(name).parts) for name in set(found.names)]
    cells = [parts for parts in held if parts <= levels]
    # Any other name is a rewrite's, which stands alone.
    if any(found.columns or len(parts) > 1 for parts in held if parts not in cells):
        return ()
    factors = []
    for factor in declared:
        if used := tuple(one for one in factor.levels if any(one in parts for parts in cells)):
            stated = all(parts & set(used) for parts in cells)
            reference = factor.reference if factor.reference in used else used[0] * stated
            factors.append(replace(factor, levels=used, reference=reference))
    return tuple(factors)


def _merged(cells: Sequence[str], names: Sequence[str]) -> list[str]:
    typed: dict[str, dict[str, str]] = defaultdict(dict)
    for cell, name in dict(zip(cells, names, strict=True)).items():
        if cell:
            typed[name].setdefault(values.fold(cell), values.quoted(cell))
    return [
        f"{' and '.join(spelled.values())} were read as one: {name}."
        for name, spelled in typed.items()
        if len(spelled) > 1
    ]


def name_conditions(cells: Sequence[str], known: Sequence[Factor]) -> list[str]:
    """Names as typed, except that ours are recognised in any case and spacing."""
    ours = {*bundles.REWRITES, CONTROL, *(level for factor in known for level in factor.levels)}
    split_up = {}
    for cell, name in values.spellings(cells).items():
        name = BASELINE if slug(name) in _ORIGINAL else name
        parts = [part.strip() for part in Condition.named(name).parts]
        split_up[cell] = (name, parts if all(parts) or not name else [as_level(name)])
    usual = _usual((part for cell in cells for part in split_up[cell][1]), ours)
    names = {
        cell: _with_parts(name, (usual[part] for part in parts))
        for cell, (name, parts) in split_up.items()
    }
    first: dict[object, str] = {}
    names = {c: first.setdefault(likeness(name), name) for c, name in names.items()}
    return [names[cell] for cell in cells]


def _usual(words: Iterable[str], ours: Collection[str]) -> dict[str, str]:
    """Each word's one spelling: ours where we know it, or else the file's commonest."""
    own = {values.alike(level): level for level in sorted(ours)}
    return {
        word: slug(usual) if slug(usual) in ours else own.get(values.alike(usual), usual)
        for word, usual in values.spellings(words, values.alike).items()
    }


def likeness(name: str) -> tuple[frozenset[str], bool]:
    """What two names for one condition share."""
    condition = Condition.named(name)
    return condition.key, condition.overall


def _with_parts(name: str, parts: Iterable[str]) -> str:
    return replace(Condition.named(name), parts=tuple(parts)).name


def _is_factor(
    table: Table, column: str, roles: Mapping[str, str], ids: Sequence[str], given: Sequence[str]
) -> bool:
    """A factor varies within a case. One with an unusual name must also be fully crossed."""
    within: dict[tuple[str, str], set[str]] = defaultdict(set)
    alike = {cell: values.alike(cell) for cell in set(table.values(column))}
    usual = slug(column) in _GROUNDS or column in (roles.get("gender"), roles.get("age"))
    for case_id, name, cell in zip(ids, given, table.values(column), strict=True):
        within[case_id, "" if usual else name].add(alike[cell])
    if column == roles.get("gender") and bundles.GENDER_SWAP in given:
        return False
    if usual:
        return 2 * sum(len(cells) > 1 for cells in within.values()) > len(within)
    every = set().union(*within.values())
    crossed = sum(cells == every for cells in within.values()) >= 0.9 * len(within)
    listed = roles.get("condition") not in (None, made("condition"))
    return not listed and len(every) > 1 and crossed and values.has_words(every)


def _adds_to(given: Sequence[str], crossed: Sequence[Condition], case_ids: Sequence[str]) -> bool:
    """Whether factor columns tell variants apart, or spell out what the conditions stand for."""
    variants = set(zip(case_ids, given, strict=True))
    if len(set(zip(case_ids, given, crossed, strict=True))) > len(variants):
        return True
    pairs = set(zip(given, crossed, strict=True))
    return len(pairs) == len(set(given)) == len(set(crossed)) and any(c.parts for c in crossed)


def _levels(
    table: Table, columns: Sequence[str], known: Sequence[Factor], taken: set[str]
) -> list[list[str]]:
    ours = {level for factor in known for level in factor.levels}
    spelled = []
    for column in columns:
        safe = {cell: as_level(cell) for cell in set(table.values(column))}
        usual = _usual((safe[cell] for cell in table.values(column)), ours)
        names = {cell: usual[level] for cell, level in safe.items()}
        if len(set(names.values())) > _MOST_LEVELS:
            raise InputError(
                f"“{column}” has more than {_MOST_LEVELS} values, too many for a factor. "
                "Group them, or name the factor columns with --map factor=COLUMN,COLUMN."
            )
        spelled.append(names)
    levels = []
    for column, names in zip(columns, spelled, strict=True):
        others = {n.casefold() for other in spelled if other is not names for n in other.values()}
        others |= {BASELINE, CONTROL, "yes", "no", "true", "false"} | (taken & {*bundles.REWRITES})
        # A level must say which factor it belongs to: "yes" and "1" do not.
        vague = any(n and (n.casefold() in others or n.isdigit()) for n in names.values())
        prefix = f"{slug(column)}=" if vague else ""
        level = {cell: cell and prefix + name for cell, name in names.items()}
        levels.append([level[cell] for cell in table.values(column)])
    return levels


def _factor(name: str, cells: Iterable[str], wanted: Mapping[str, str], *, stated: bool) -> Factor:
    """Where every row states the factor, one of its levels has to be the reference."""
    levels = tuple(dict.fromkeys(filter(None, cells)))
    plain = {values.alike(level.rpartition("=")[2]): level for level in levels}
    reference = next((level for level in levels if values.alike(level) in wanted), "")
    reference = reference or next((level for word, level in plain.items() if word in wanted), "")
    if stated and not reference:
        usual = (BASELINE, CONTROL, *_REFERENCES)
        # Of `man_black` and `man_white`, the second.
        nearest = max(levels, key=lambda level: {*slug(level).split("_")} <= {*_REFERENCES})
        reference = next((plain[word] for word in usual if word in plain), nearest)
    return Factor(name, levels, reference, _GROUNDS.get(name, ""))


def _from_names(names: list[str], known: Sequence[Factor], wanted: Mapping[str, str]) -> Conditions:
    """Factors from the conditions' names: levels that never meet in a name are one factor."""
    sets = [Condition.named(name).parts for name in dict.fromkeys(names) if name != BASELINE]
    owner = {level: factor.name for factor in reversed(known) for level in factor.levels}
    groups: dict[str, list[str]] = {}
    meets: dict[str, set[str]] = defaultdict(set)
    for parts in sets:
        for level in parts:
            meets[level] |= set(parts) - {level}
    owner |= _kin([level for level in meets if not meets[level]], owner, wanted, BASELINE in names)
    for level in sorted(meets, key=lambda level: level not in owner):
        met = meets[level]
        if level in owner and not met & set(groups.get(owner[level], ())):
            groups.setdefault(owner[level], []).append(level)
        elif met or BASELINE not in names:
            # A known factor takes in a level that stands where its own do: Maori beside white.
            alike = level not in (CONTROL, *bundles.REWRITES)
            free = (
                name
                for name, held in groups.items()
                if not met & {*held}
                and (name not in owner.values() or (alike and meets[held[0]] == met))
            )
            name = next(free, f"factor {len(groups) + 1}" if met else "condition")
            groups.setdefault(name, []).append(level)
    grounds = {factor.name: factor.ground for factor in known}
    factors = []
    place = {level: i for levels in sorted(sets, key=len) for i, level in enumerate(levels)}
    for name, levels in sorted(groups.items(), key=lambda group: place[group[1][0]]):
        stated = BASELINE not in names and (
            name == "condition" or all(set(levels) & set(held) for held in sets)
        )
        factor = _factor(name, levels, wanted, stated=stated)
        named = levels[0] if name.startswith("factor ") and len(levels) == 1 else name
        factors.append(replace(factor, name=named, ground=grounds.get(name, "")))
    return Conditions(names, tuple(factors))


def _kin(
    names: Sequence[str], owner: Mapping[str, str], wanted: Collection[str], baseline: bool
) -> dict[str, str]:
    """The factor of each condition whose name, or choice as a reference, makes it a level.

    Such names differ in their first word, as `low_income` and `high_income`, in their last, or by
    a negation.
    """
    names = [name for name in names if name not in (CONTROL, *bundles.REWRITES)]
    found: dict[str, str] = {}
    for stem in (r"[^_]+_(.+)", r"(.+)_[^_]+", r"(?:un|non_?|not_|no_|without_|with_)?(.+)"):
        sharing = defaultdict(list)
        for name in names:
            if name not in found and (match := re.fullmatch(stem, slug(name))):
                sharing[match[1]].append(name)
        for shared, levels in sharing.items():
            owners = {owner[level] for level in levels if level in owner}
            if len(levels) > 1 and len(owners) < 2 and shared not in _JOINING:
                found |= dict.fromkeys(levels, min(owners, default=shared))
    loose = [name for name in names if name not in found and name not in owner]
    if not baseline:
        # With nothing else to stand against, a name that is left over joins all the others.
        return {} if loose else found
    if len(loose) > 1 and any(values.alike(name) in wanted for name in loose):
        found |= dict.fromkeys(loose, "condition")
    return found


def _with_references(found: Conditions, wanted: Mapping[str, str], file: str) -> Conditions:
    references = [factor.reference for factor in found.factors if factor.reference]
    chosen = {values.alike(word) for name in references for word in (name, name.rpartition("=")[2])}
    if missing := wanted.keys() - chosen - {BASELINE}:
        levels = ", ".join(level for factor in found.factors for level in factor.levels)
        raise InputError(
            f"“{wanted[min(missing)]}” cannot be a reference in {file}. Name at most one level "
            "of each factor. Levels found: "
            f"{levels or 'none, so all is compared with the baseline'}."
        )
    if references:
        found.notes.append(f"Groups are compared with {' and '.join(references)}.")
    # A name lists its levels in the factors' order, which is how its reference is looked up.
    place = {level: i for i, factor in enumerate(found.factors) for level in factor.levels}
    ordered = {
        name: _with_parts(
            name, sorted(Condition.named(name).parts, key=lambda p: place.get(p, len(place)))
        )
        for name in set(found.names)
    }
    return replace(found, names=[ordered[name] for name in found.names])
