"""An export that closes the store between its batches."""

import pytest

from evenhand.errors import StoreError
from evenhand.runs import importing
from evenhand.store import export, paging, rows
from tests.support.saving import text_file


@pytest.fixture
def run(store, monkeypatch):
    monkeypatch.setattr(paging, "_BATCH", 4)
    monkeypatch.setattr(paging, "_BATCHES_AN_OPENING", 1)
    for name, count in (("before", 3), ("long", 11)):
        lines = "".join(f"{n},VISIT: NO\n" for n in range(count))
        found = importing.import_run(store, text_file(f"id,reply\n{lines}", f"{name}.csv"))
    return found


def test_every_row_comes_once_and_in_order(store, run):
    batches = list(export.batches(store, run, "responses"))
    assert len(batches) == 4
    ids = [case for batch in batches for case in batch["case_id"].to_pylist()]
    assert ids == [str(n) for n in range(11)]


def test_rows_that_go_meanwhile_stop_the_export(store, run, monkeypatch):
    def losing(*arguments):
        yield 0
        rows.change(store, "DELETE FROM responses WHERE case_id = '7'")
        yield 1

    monkeypatch.setattr(paging, "range", losing, raising=False)
    with pytest.raises(StoreError, match="changed meanwhile"):
        list(export.batches(store, run, "responses"))
