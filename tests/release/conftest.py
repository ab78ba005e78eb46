import gzip
from functools import cache

import pytest

from evenhand.store import Store
from tests.support.examples import copy_examples
from tests.support.release import FOLDER


@pytest.fixture(params=sorted(file.parent.name for file in FOLDER.glob("*/interface.json")))
def recorded(request, monkeypatch):
    """The folder of what one release gave."""
    monkeypatch.syspath_prepend(FOLDER / request.param / "audits")
    return FOLDER / request.param


@pytest.fixture(scope="module")
def of_examples(tmp_path_factory):
    """Calls a function with a store of today's examples. Every release is held to one result."""
    store = Store(tmp_path_factory.mktemp("examples") / "store.duckdb")
    copy_examples(store)
    return cache(lambda function, name: function(store, name))


@pytest.fixture
def old_store(recorded, store):
    store.path.write_bytes(gzip.decompress((recorded / "store.duckdb.gz").read_bytes()))
    return store
