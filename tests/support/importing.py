"""An import's records, as the store holds them."""

from contextlib import ExitStack
from functools import cache

from evenhand.runs import importing
from evenhand.store import connection, loading

_until_exit = ExitStack()


@cache
def _store():
    return _until_exit.enter_context(connection.in_memory())


def imported(source, **options):
    """Every call finds the store empty, since making one takes longer than a small import."""
    with _store().write() as db:
        db.begin()
        try:
            return loading.load_bundle(_store(), importing.import_run(_store(), source, **options))
        finally:
            db.rollback()
