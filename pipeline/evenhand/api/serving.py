"""What the dashboard needs before it listens. It loads no analysis, so that it listens soon."""

from evenhand.api.places import StoreLike, open_store
from evenhand.models.address import is_loopback
from evenhand.runs.planning.operator import load as operator
from evenhand.store import runs

__all__ = ["is_loopback", "operator", "seed"]


def seed(store: StoreLike) -> None:
    """Give a new store the example runs, and refuse now one that cannot be opened."""
    opened = open_store(store)
    if not opened.exists:
        from evenhand.runs.examples import load_examples

        load_examples(opened)
    runs.list_runs(opened)
