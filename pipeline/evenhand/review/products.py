"""A product: what is said of it, its runs, and what they have tested."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar, cast

from evenhand import analysis
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.review import grounds
from evenhand.store import Store, decisions, products, runs

_T = TypeVar("_T")


@dataclass(frozen=True)
class Product:
    """`inputs` are the protected grounds that it takes as inputs, or None if nobody has said."""

    name: str
    owner: str = ""
    intended_use: str = ""
    inputs: tuple[str, ...] | None = None


def get(store: Store, name: str) -> Product:
    """A product as it was last described. One that never was has only its name."""
    for last in products.descriptions(store, name)[-1:]:
        inputs = None if last["inputs"] is None else tuple(last["inputs"])
        return Product(name, last["owner"], last["intended_use"], inputs)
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
    named = {grounds.spelt(part) for one in given for part in one.split(",")} - {"", "none"}
    if unknown := named - set(grounds.GROUNDS):
        raise InputError(
            f"'{min(unknown)}' is no protected ground. Choose from {', '.join(grounds.GROUNDS)}."
        )
    return tuple(one for one in grounds.GROUNDS if one in named)


def describe(
    store: Store,
    name: str,
    *,
    owner: str | None = None,
    intended_use: str | None = None,
    inputs: Iterable[str] | None = None,
    taking: Sequence[Run] = (),
    by: str = "",
) -> Product:
    """List a product, or change what is said of it. What is None stays as it was."""
    name, stated = runs.check_name(name, "product"), None if inputs is None else _grounds(inputs)
    with store.write() as db:
        name = products.spelt(db, name)
        was, listed = get(store, name), name in products.names(db)
        now = Product(
            name,
            was.owner if owner is None else owner.strip(),
            was.intended_use if intended_use is None else intended_use.strip(),
            was.inputs if stated is None else stated,
        )
        if now != was or not listed:
            products.describe(store, name, now.owner, now.intended_use, now.inputs, by.strip())
        for run in taking:
            decisions.move_run(store, run, name)
    return now


def runs_of(store: Store, name: str) -> list[Run]:
    """A product's runs, newest first."""
    return [run for run in runs.list_runs(store) if run.product == name]


def full_runs(store: Store, name: str) -> list[Run]:
    """Those that speak for it: finished, and neither picked nor a re-run of a few of the cases."""
    with store.read():
        own, sizes = runs_of(store, name), products.sizes(store, name)
    return [
        run
        for run in own
        if run.status == "complete"
        and not run.picked
        and 2 * sizes.get(run.id, 0) > sizes.get(run.parent_id, 0)
    ]


@lru_cache(maxsize=1024)
def _shelf(*revision: Hashable) -> dict[Hashable, Any]:
    return {}


def kept(store: Store, run: Run, name: Hashable, work: Callable[[analysis.RunData], _T]) -> _T:
    """Something small that is worked out from a run, once. Only a few whole runs stay loaded."""
    shelf = _shelf(store.path, run.id, run.revision, run.status)
    if name not in shelf:
        shelf[name] = work(analysis.load(store, run))
    return cast(_T, shelf[name])


def tested_ever(store: Store, name: str) -> dict[str, str]:
    """The protected grounds that any of a product's stored runs tested, as in `tested_in`."""
    every = []
    for run in runs_of(store, name):
        with suppress(InputError):  # Its type of outcome is not installed here.
            every.append(kept(store, run, "grounds", tested_in))
    found = {one: {each[one] for each in every if one in each} for one in grounds.GROUNDS}
    return {one: "Tested" if "Tested" in own else "In part" for one, own in found.items() if own}


def tested_in(data: analysis.RunData) -> dict[str, str]:
    """The protected grounds that a run tested, each with `Tested` or `In part`."""
    found = grounds.coverage(data, analysis.findings(data, only=data.verdict_metrics))
    return {row["ground"]: row["status"] for row in found["rows"] if row["cases"]}
