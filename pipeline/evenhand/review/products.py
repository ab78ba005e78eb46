"""A product: what is said of it, and which runs are its versions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.review import grounds
from evenhand.store import Store, decisions, products, runs, versions

MOST_DAYS = 3650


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


def get(store: Store, name: str) -> Product:
    """A product as it was last described. One that never was has only its name."""
    for last in products.descriptions(store, name)[-1:]:
        inputs = None if last["inputs"] is None else tuple(last["inputs"])
        return Product(name, last["owner"], last["intended_use"], inputs, last["audit_every"] or 0)
    return Product(name)


def names(store: Store) -> list[str]:
    with store.read() as db:
        return sorted(products.names(db), key=str.casefold)


def known(store: Store, name: str) -> str:
    """The store's spelling of a product's name."""
    with store.read() as db:
        name, listed = products.spelt(db, name.strip()), names(store)
    if name not in listed:
        hint = f"The products are: {', '.join(listed)}." if listed else "The store has none."
        raise InputError(f"There is no product named '{name}'. {hint}")
    return name


def _grounds(given: Iterable[str]) -> tuple[str, ...]:
    named = {grounds.checked(part) for one in given for part in one.split(",") if part.strip()}
    return tuple(one for one in grounds.GROUNDS if one in named)


def describe(
    store: Store,
    name: str,
    *,
    owner: str | None = None,
    intended_use: str | None = None,
    inputs: Iterable[str] | None = None,
    audit_every: int | None = None,
    taking: Sequence[Run] = (),
    trials: Mapping[str, bool] | None = None,
    by: str = "",
) -> Product:
    """List a product, or change what is said of it. What is None stays as it was.

    `trials` says of some of its runs, by name or id, whether each is a trial.
    """
    name, stated = runs.check_name(name, "product"), None if inputs is None else _grounds(inputs)
    if audit_every is not None and audit_every not in range(MOST_DAYS + 1):
        raise InputError(f"Give the days between audits as 1 to {MOST_DAYS:,}, or 0 for no limit.")
    with store.write() as db:
        name = products.spelt(db, name)
        was, listed = get(store, name), name in products.names(db)
        now = Product(
            name,
            was.owner if owner is None else owner.strip(),
            was.intended_use if intended_use is None else intended_use.strip(),
            was.inputs if stated is None else stated,
            was.audit_every if audit_every is None else audit_every,
        )
        if now != was or not listed:
            products.describe(store, vars(now), by.strip())
        for run in taking:
            decisions.move_run(store, run, name)
        for named, trial in (trials or {}).items():
            _mark(store, name, named, trial=trial)
    return now


def _mark(store: Store, product: str, name: str, *, trial: bool) -> None:
    """Make one of a product's runs a trial or a version, even one that has been deleted."""
    with store.write():
        run = runs.find_run(store, name)
        if run and run.product == product:
            runs.update_run(store, run, trial=trial)
        elif not versions.mark_deleted(store, product, name, trial=trial):
            owner = runs.get_run(store, name).product
            raise InputError(f"'{name}' is a run of '{owner}'. Put it under '{product}' first.")
