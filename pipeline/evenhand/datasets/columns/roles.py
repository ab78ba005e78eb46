"""Which column plays which role: by its usual names, or as the user maps it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evenhand.datasets.formats.grid import key, keys
from evenhand.datasets.formats.table import Table
from evenhand.errors import InputError


@dataclass(frozen=True, slots=True)
class Role:
    """`prefer` names a column that this role takes before any other role can."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = False
    label: str = ""
    prefer: str = ""


def usual_names(roles: Iterable[Role], columns: Mapping[str, str] | None = None) -> list[str]:
    """What to expect in a header, for `read_table`."""
    names = [name for role in roles for name in (role.name, *role.aliases)]
    return [*names, *(columns or {}).values()]


def find_column(table: Table, name: str) -> str:
    """The column that the user means, however they spaced or capitalised it."""
    if name in table.columns:
        return name
    found = [column for column in table.columns if key(column) == key(name)]
    if len(found) != 1:
        raise InputError(f"{table.name} has no column “{name}”. {columns_found(table)}")
    return found[0]


def made(role: str, *, assumed: bool = False) -> str:
    """The column that reshaping fills for a role, from headers, file names or the user's word."""
    return f"({role}, {'assumed' if assumed else 'as named'})"


def columns_found(table: Table) -> str:
    own = list(dict.fromkeys(name for origin in table.origins for name in origin.headers))
    shown = [name if len(name) <= 40 else f"{name[:40]}…" for name in own[:60]]
    return f"Columns found: {', '.join(shown)}."


def candidates(
    table: Table, roles: Sequence[Role], taken: Iterable[str] = ()
) -> dict[str, list[str]]:
    """Each role's likely columns. A column with the role's own name beats any other."""
    used = set(taken)
    free = {column: keys(column) for column in table.columns if column not in used}
    found: dict[str, list[str]] = {role.name: [] for role in roles}
    for role in roles:
        for column in [column for column in free if role.prefer == free[column][0] != ""]:
            found[role.name].append(column)
            del free[column]
    for form in (0, 1):
        for own_name in (True, False):
            for role in roles:
                if not found[role.name]:
                    names = {key(name) for name in ([role.name] if own_name else role.aliases)}
                    found[role.name] = [column for column in free if free[column][form] in names]
                    for column in found[role.name]:
                        del free[column]
    return found


def meant(roles: Sequence[Role], name: str) -> str:
    """The role that the user means by a name, if any."""
    named = [role.name for role in roles if key(role.name) == key(name)]
    named += [role.name for role in roles if key(name) in map(key, role.aliases)]
    return next(iter(named), "")


def assign(
    table: Table, roles: Sequence[Role], columns: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Each role's column. Mapping a role to "" leaves it without one."""
    mapped: dict[str, str] = {}
    for given, column in (columns or {}).items():
        named = meant(roles, given)
        if not named and not column:
            continue
        if not named:
            choices = ", ".join(role.name for role in roles)
            raise InputError(f"“{given}” is not a role in this file. Choose from {choices}.")
        found = find_column(table, column) if column else ""
        if found and found in mapped.values():
            raise InputError(f"The column “{found}” is mapped to two roles. Give it one.")
        mapped[named] = found
    rest = [role for role in roles if role.name not in mapped]
    for name, likely in candidates(table, rest, mapped.values()).items():
        rows = zip(*map(table.rows.cells, likely), strict=True)
        if len(likely) > 1 and any(len(set(cells)) > 1 for cells in rows):
            raise InputError(
                f"{table.name} is ambiguous: {' and '.join(f'“{c}”' for c in likely)} could each "
                f"be the {name}. {how_to_map(name)} {columns_found(table)}"
            )
        if likely:
            mapped[name] = likely[0]
    missing = [role.name for role in roles if role.required and not mapped.get(role.name)]
    if missing:
        raise InputError(
            f"{table.name} has no column for {' or '.join(missing)}. "
            f"{how_to_map(missing[0])} {columns_found(table)}"
        )
    return {role: column for role, column in mapped.items() if column}


def how_to_map(role: str) -> str:
    return (
        f"Name the column with --map {role}=COLUMN, or in an audit file with "
        f'columns = {{ {role} = "COLUMN" }}.'
    )
