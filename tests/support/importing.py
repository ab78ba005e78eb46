"""An import's records, as the store holds them."""

from evenhand.runs import importing
from evenhand.store import connection, loading


def imported(source, **options):
    with connection.in_memory() as store:
        return loading.load_bundle(store, importing.import_run(store, source, **options))
