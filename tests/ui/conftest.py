import pytest

from evenhand.runs.launching import apart
from tests.support.jobs import Job


@pytest.fixture(autouse=True)
def _quick_jobs(monkeypatch):
    monkeypatch.setattr(apart, "_start", Job)
