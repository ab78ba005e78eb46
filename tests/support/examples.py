"""A store with the shipped examples, loaded once in each process."""

import tempfile
from functools import cache
from pathlib import Path

from evenhand.runs.examples import load_examples
from evenhand.store import Store


@cache
def _loaded():
    with tempfile.TemporaryDirectory() as folder:
        load_examples(store := Store(Path(folder, "examples.duckdb")))
        return store.path.read_bytes()


def copy_examples(store):
    assert not store.exists
    store.path.write_bytes(_loaded())
