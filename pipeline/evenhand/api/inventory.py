"""The products that are audited, or will be."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand.api.places import RunLike, StoreLike, open_run, open_store
from evenhand.errors import InputError
from evenhand.review import grounds, timeline
from evenhand.store import decisions, products
from evenhand.store.runs import check_name
from evenhand.store.versions import mark


def list_products(*, store: StoreLike = None) -> pd.DataFrame:
    """A row for each product: its verdict and `why`, its decisions, and the grounds ever tested."""
    opened = open_store(store)
    found = timeline.rows(opened, products.names(opened))
    return pd.DataFrame(found, columns=timeline.COLUMNS.split(), dtype=object)


def _named(runs: str | Sequence[RunLike], store: StoreLike) -> list[str]:
    given = [runs] if isinstance(runs, str) else runs
    return [one if isinstance(one, str) else open_run(one, store)[1].id for one in given]


def _grounds(inputs: str | Sequence[str]) -> tuple[str, ...]:
    given = inputs if isinstance(inputs, str) else ",".join(inputs)
    named = {grounds.checked(one) for one in given.split(",") if one.strip()}
    return tuple(one for one in grounds.GROUNDS if one in named)


def describe_product(
    name: str,
    *,
    owner: str | None = None,
    intended_use: str | None = None,
    inputs: str | Sequence[str] | None = None,
    runs: str | Sequence[RunLike] = (),
    by: str = "",
    store: StoreLike = None,
    versions: str | Sequence[RunLike] = (),
    trials: str | Sequence[RunLike] = (),
    audit_every: int | None = None,
) -> products.Product:
    """List a product, audited or not, or change what is said of it. What is left out stays.

    Args:
        name: as an audit file's `product` gives it.
        owner: who answers for it.
        intended_use: what it is for.
        inputs: the protected grounds that it takes as inputs. An empty list says none.
        runs: stored runs to put under it, with what was decided on them.
        by: who says so.
        versions: runs of it that are versions, and so make its verdict.
        trials: runs of it that only tried something out, and change nothing in its record.
        audit_every: after so many days without a finished version it is overdue. 0 is never.
    """
    opened, name = open_store(store), check_name(name, "product")
    taken = [open_run(run, opened)[1] for run in _named(runs, opened)]
    versions, trials = _named(versions, opened), _named(trials, opened)
    if both := set(versions) & set(trials):
        raise InputError(f"'{min(both)}' is either a version or a trial. Name it once.")
    if audit_every is not None and audit_every not in range((most := products.MOST_DAYS) + 1):
        raise InputError(f"Give the days between audits as 1 to {most:,}, or 0 for no limit.")
    said: dict[str, Any] = {
        "owner": owner and owner.strip(),
        "intended_use": intended_use and intended_use.strip(),
        "inputs": None if inputs is None else _grounds(inputs),
        "audit_every": audit_every,
    }
    with opened.write():
        was = products.get(opened, products.spelt(opened, name))
        now = replace(was, **{field: one for field, one in said.items() if one is not None})
        if now != was or now.name not in products.names(opened):
            products.describe(opened, now, by.strip())
        for run in taken:
            decisions.move_run(opened, run, now.name)
        for named in (*versions, *trials):
            mark(opened, now.name, named, trial=named in trials)
    return now


def product_timeline(name: str, *, store: StoreLike = None) -> pd.DataFrame:
    """A product's runs, changes and decisions, latest first.

    Args:
        name: the product's.
    """
    opened = open_store(store)
    found = timeline.events(opened, products.known(opened, name))
    return pd.DataFrame(found, columns=list(timeline.Event._fields))
