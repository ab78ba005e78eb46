import pytest

from tests.support import notes


@pytest.fixture
def run(store):
    return notes.copied_run(store, count=6)
