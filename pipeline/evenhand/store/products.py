"""Products: what was said of each, and which of its models took another's place."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from evenhand.errors import InputError
from evenhand.store import rows
from evenhand.store.connection import Store

MOST_DAYS = 3650
_NAMES = """
SELECT product FROM runs UNION SELECT product FROM decisions UNION SELECT name FROM products
UNION SELECT product FROM versions WHERE id NOT IN (SELECT id FROM runs) ORDER BY 1
"""
_MODELS = """
SELECT config ->> 'first_names' AS first, models, trial FROM runs JOIN (
    SELECT run_id AS id, list(DISTINCT model) AS models FROM responses
    WHERE run_id IN (SELECT id FROM runs WHERE product = ?) GROUP BY run_id
) USING (id) ORDER BY created
"""


@dataclass(frozen=True)
class Product:
    """What is said of a product.

    Attributes:
        inputs: the protected grounds that it takes as inputs, or None if nobody has said.
        audit_every: the most days that may pass between its audits, or 0 for no limit.
    """

    name: str
    owner: str = ""
    intended_use: str = ""
    inputs: tuple[str, ...] | None = None
    audit_every: int = 0


def names(store: Store) -> list[str]:
    """Every product that has a run, a decision, a description or a deleted version on record."""
    return sorted(rows.column(store, _NAMES), key=str.casefold)


def spelt(store: Store, name: str) -> str:
    """A product's name as the store has it, in whatever letter case it was typed."""
    listed = names(store)
    alike = (one for one in listed if one.casefold() == name.casefold())
    return name if name in listed else next(alike, name)


def known(store: Store, name: str) -> str:
    """The same, of a product that must be there."""
    name, listed = spelt(store, name.strip()), names(store)
    if name not in listed:
        hint = f"The products are: {', '.join(listed)}." if listed else "The store has none."
        raise InputError(f"There is no product named '{name}'. {hint}")
    return name


def descriptions(store: Store, name: str) -> list[rows.Row]:
    """What was said of a product, oldest first. The last holds."""
    return rows.select(store, "SELECT * FROM products WHERE name = ? ORDER BY rowid", [name])


def get(store: Store, name: str) -> Product:
    """A product as it was last described. One that never was has only its name."""
    for last in descriptions(store, name)[-1:]:
        inputs = None if last["inputs"] is None else tuple(last["inputs"])
        return Product(name, last["owner"], last["intended_use"], inputs, last["audit_every"] or 0)
    return Product(name)


def describe(store: Store, product: Product, by: str) -> None:
    rows.insert(store, "products", [vars(product) | {"author": by, "created": rows.now()}])


def successors(before: Collection[str], after: Collection[str]) -> dict[str, str]:
    """Each earlier model's name now: its own, or if just one went and one came, the newcomer's."""
    gone, new = set(before) - set(after), set(after) - set(before)
    replaced = {gone.pop(): new.pop()} if len(gone) == len(new) == 1 else {}
    return {name: name for name in before if name in after} | replaced


def first_names(store: Store, product: str, models: Collection[str]) -> dict[str, str]:
    """For each model of a new run that replaces another, the name that its keys are made from."""
    first: dict[str, str] = {}
    latest: list[str] = []
    for row in rows.select(store, _MODELS, [product]):
        if not (row["trial"] and latest):
            latest = row["models"]
        first |= {name: name for name in row["models"]} | json.loads(row["first"] or "{}")
    for old, new in successors(latest, models).items():
        first.setdefault(new, first[old])
    # An old version that is run beside its successor must not share keys with it.
    taken = [first.get(name, name) for name in models]
    return {
        name: own
        for name, own in zip(models, taken, strict=True)
        if own != name and own not in models and taken.count(own) == 1
    }
