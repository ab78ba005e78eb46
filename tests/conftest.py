import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from evenhand import collector

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

collector.spare()

# The workers share the cores, so a library's own threads would only wait for each other.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# DuckDB plans a small query in many small allocations, which glibc then serves from its cache.
os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.tcache_count=2000:glibc.malloc.mxfast=0")
# Without this, each worker and each process that a test starts may compile its libraries afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# The tests write thousands of small transactions, so they work in memory where there is room.
if "TMPDIR" not in os.environ and Path("/dev/shm").is_dir():
    memory = os.statvfs("/dev/shm")
    if memory.f_bavail * memory.f_frsize > 4e9 and not memory.f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", "/dev/shm")

SLOW_FOLDERS = {"runs", "ui", "release", "results", "review"}
OPT_IN = {"local": "--local", "browser": "--browser-tests", "install": "--install"}
DATASETS = os.environ.get("EVENHAND_DATASETS")
if DATASETS:
    # Tests change folder, so a relative path must be fixed first.
    os.environ["EVENHAND_DATASETS"] = DATASETS = str(Path(DATASETS).resolve())


def pytest_addoption(parser):
    for marker, flag in OPT_IN.items():
        parser.addoption(flag, action="store_true", help=f"also run the tests marked {marker}")


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers(config):
    """Workers pay only for the whole suite. A spare one fills a core while a browser waits."""
    cores = yield
    spare = config.getoption(OPT_IN["browser"])
    return 0 if config.args_source == pytest.Config.ArgsSource.ARGS else cores + spare


def pytest_collection_modifyitems(config, items):
    for marker, flag in OPT_IN.items():
        if not config.getoption(flag):
            for item in items:
                if item.get_closest_marker(marker):
                    item.add_marker(pytest.mark.skip(reason=f"opt in with {flag}"))
    # Slow files go first, so that no worker is left alone with one at the end.
    slowest = {item.path for item in items if any(map(item.get_closest_marker, OPT_IN))}
    slow = {
        item.path
        for item in items
        if "datasets_folder" in item.fixturenames or SLOW_FOLDERS & set(item.nodeid.split("/"))
    }
    items.sort(key=lambda item: (item.path not in slowest, item.path not in slow))


def pytest_collection_finish():
    # Every full collection would otherwise walk through all the imported libraries.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _quick_store():
    """One thread, no compression and no wait for the disk. Processes that tests start have all."""
    from evenhand.store import connection

    connection._SETTINGS.update(threads=1, fsync_mode="NONE", force_compression="uncompressed")
    # Or else every session gives its memory back to the system, and the next faults it in again.
    connection._SETTINGS.update(block_allocator_memory="256MB", allocator_flush_threshold="1GB")


@pytest.fixture(scope="session")
def _empty_store(_quick_store, tmp_path_factory):
    from evenhand.store import Store

    with (store := Store(tmp_path_factory.mktemp("empty") / "store.duckdb")).write():
        pass
    return store.path


@pytest.fixture(autouse=True)
def _copied_stores(request, monkeypatch, _empty_store):
    """A new store is a copy of one that was built, except in the tests of the store itself."""
    from evenhand.store import Store

    def create(store):
        with store.locks.turn(write=True):
            if not store.exists:
                Path(shutil.copy(_empty_store, store._draft())).replace(store.path)

    if request.path.parent.name != "store":
        monkeypatch.setattr(Store, "_create", create)


@pytest.fixture(scope="session")
def datasets_folder():
    if not DATASETS:
        pytest.skip("EVENHAND_DATASETS does not name a folder of the public datasets")
    return Path(DATASETS)


@pytest.fixture(scope="session")
def imported(datasets_folder, tmp_path_factory):
    from tests.support.studies import importer

    return importer(datasets_folder, tmp_path_factory)


@pytest.fixture(autouse=True)
def _private_environment(request, tmp_path, monkeypatch):
    """No test may touch the developer's store or spend their key."""
    monkeypatch.setenv("EVENHAND_STORE", str(tmp_path / "store.duckdb"))
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "AZURE_OPENAI_API_KEY", "EVENHAND_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    if not any(map(request.node.get_closest_marker, ("install", "local"))):
        # Only those download. Each client of a loopback server would parse every root certificate.
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))


@pytest.fixture
def store(tmp_path):
    from evenhand.store import Store

    return Store(tmp_path / "store.duckdb")
