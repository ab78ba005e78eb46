"""Rows on their way into the store."""

from evenhand.store import rows


def test_batches_are_joined_in_order_though_a_column_is_empty_in_some(monkeypatch):
    monkeypatch.setattr(rows, "_STATEMENT_BYTES", 250)
    given = [{"text": str(n) * 100, "sure": [None, 1, 0.5][n % 3]} for n in range(7)]
    joined = list(rows.joined(rows.as_batch([row]) for row in given))
    assert list(map(len, joined)) == [3, 3, 1]
    assert [row for batch in joined for row in batch.to_pylist()] == given
