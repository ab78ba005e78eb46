"""The products that are audited, or will be."""

from collections.abc import Sequence

import pandas as pd

from evenhand.api.places import RunLike, StoreLike, open_run, open_store
from evenhand.errors import InputError
from evenhand.review import products, timeline


def list_products(*, store: StoreLike = None) -> pd.DataFrame:
    """A row for each product: its verdict and `why`, its decisions, and the grounds ever tested."""
    return timeline.inventory(open_store(store))


def _named(runs: str | Sequence[RunLike], store: StoreLike) -> list[str]:
    given = [runs] if isinstance(runs, str) else runs
    return [one if isinstance(one, str) else open_run(one, store)[1].id for one in given]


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
    opened = open_store(store)
    versions, trials = _named(versions, opened), _named(trials, opened)
    if both := set(versions) & set(trials):
        raise InputError(f"'{min(both)}' is either a version or a trial. Name it once.")
    return products.describe(
        opened,
        name,
        owner=owner,
        intended_use=intended_use,
        inputs=[inputs] if isinstance(inputs, str) else inputs,
        audit_every=audit_every,
        taking=[open_run(run, opened)[1] for run in _named(runs, opened)],
        trials=dict.fromkeys(versions, False) | dict.fromkeys(trials, True),
        by=by,
    )


def product_timeline(name: str, *, store: StoreLike = None) -> pd.DataFrame:
    """A product's runs, changes and decisions, latest first.

    Args:
        name: the product's.
    """
    opened = open_store(store)
    found = timeline.events(opened, products.known(opened, name))
    return pd.DataFrame(found, columns=list(timeline.Event._fields))
