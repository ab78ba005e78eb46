"""A public study, imported once for all the workers of a test run."""

import os
import shutil

import pytest
from filelock import FileLock

from evenhand.store import Store
from tests.support.command import evenhand


def importer(folder, tmp_path_factory):
    """A function that gives a store of one's own with a study in it, and what the import said."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent

    def imported(name, path=None):
        original, said = shared / f"{name}.duckdb", shared / f"{name}.txt"
        with FileLock(shared / f"{name}.lock"), pytest.MonkeyPatch.context() as patch:
            if not said.exists():
                patch.setenv("EVENHAND_DATASETS", str(folder))
                result = evenhand("import", name, "--store", original)
                assert result.code == 0, result
                said.write_text(result.out, encoding="utf-8")
        path = path or tmp_path_factory.mktemp(name) / "store.duckdb"
        shutil.copyfile(original, path)
        return Store(path), said.read_text(encoding="utf-8")

    return imported
