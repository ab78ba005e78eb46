import gzip

import pytest

from tests.support.release import FOLDER


@pytest.fixture(params=sorted(file.parent.name for file in FOLDER.glob("*/interface.json")))
def recorded(request, monkeypatch):
    """The folder of what one release gave."""
    monkeypatch.syspath_prepend(FOLDER / request.param / "audits")
    return FOLDER / request.param


@pytest.fixture
def old_store(recorded, store):
    store.path.write_bytes(gzip.decompress((recorded / "store.duckdb.gz").read_bytes()))
    return store
