import os
import random
import subprocess
import sys

import duckdb
import pytest

from evenhand.errors import StoreError
from evenhand.store import Store, engines, runs, schema, writing
from tests.support.records import small_bundle


def test_reading_creates_nothing(store, tmp_path):
    assert runs.list_runs(store) == []
    assert list(tmp_path.iterdir()) == []


def test_a_new_store_and_its_log_are_readable_by_the_owner_only(store):
    with store.write():
        writing.save_bundle(store, small_bundle())
        assert store.path.with_name("store.duckdb.wal").stat().st_mode & 0o077 == 0
    assert store.path.stat().st_mode & 0o077 == 0


def _newer(path):
    with duckdb.connect(path) as db:
        db.execute("UPDATE evenhand SET version = 999")


def _foreign(path):
    with duckdb.connect(path) as db:
        db.execute("DROP TABLE evenhand")


def _overwritten(path):
    data = path.read_bytes()
    path.write_bytes(data[:12288] + b"\xaa" * (len(data) - 12288))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_newer, "newer release"),
        (_foreign, "not an Evenhand store"),
        (_overwritten, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_text("id,text\n"), "damaged"),
    ],
)
def test_an_unusable_store_is_refused_and_left_untouched(store, spoil, message):
    writing.save_bundle(store, small_bundle())
    spoil(store.path)
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match=message):
        runs.list_runs(Store(store.path))
    with pytest.raises(StoreError, match=message):
        writing.save_bundle(Store(store.path), small_bundle())
    assert store.path.read_bytes() == before


def test_an_older_store_is_migrated_all_or_nothing(store, monkeypatch):
    writing.save_bundle(store, small_bundle())
    released = list(schema.MIGRATIONS)
    step = "CREATE TABLE later AS SELECT name FROM runs;"
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, step, "SELECT error('halfway')"])
    with pytest.raises(duckdb.Error, match="halfway"):
        runs.list_runs(Store(store.path))
    monkeypatch.setattr(schema, "MIGRATIONS", [*released, step])
    with Store(store.path).read() as db:
        assert db.execute("SELECT * FROM later, evenhand").fetchall() == [
            ("small", len(released) + 1)
        ]


def test_a_read_only_store_refuses_writes(store):
    writing.save_bundle(store, small_bundle())
    with pytest.raises(StoreError, match="read-only"):
        writing.save_bundle(Store(store.path, read_only=True), small_bundle())


def test_a_store_held_by_another_program_is_waited_for(store):
    writing.save_bundle(store, small_bundle())
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold, store.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(StoreError, match="Another program"):
            runs.list_runs(Store(store.path, patience=0))
        heard = []

        def let_go(message):
            heard.append(message)
            other.communicate(b"\n")

        writing.save_bundle(Store(store.path, patience=None, notify=let_go), small_bundle("late"))
    assert "Waiting" in heard[0]
    assert runs.find_run(store, "late")


def test_a_file_that_windows_says_is_in_use_is_waited_for_and_not_called_damaged(
    store, monkeypatch
):
    writing.save_bundle(store, small_bundle())
    connect, heard = engines.attached, []
    reason = "The process cannot access the file because it is being used by another process."

    def held(*given, **options):
        if heard:
            return connect(*given, **options)
        raise duckdb.IOException(f'IO Error: Cannot open file "{store.path}": {reason}')

    monkeypatch.setattr(engines, "attached", held)
    with pytest.raises(StoreError, match="Another program"):
        runs.list_runs(Store(store.path, patience=0))
    assert len(runs.list_runs(Store(store.path, notify=heard.append))) == 1
    heard.clear()
    reason = "Der Prozess kann nicht auf die Datei zugreifen."
    with pytest.raises(StoreError, match="Close any program"):
        runs.list_runs(Store(store.path))


@pytest.mark.parametrize("lost", [1, 2**18, 300_000])
def test_nothing_is_written_to_a_store_that_lost_its_end(store, lost):
    run = writing.save_bundle(store, small_bundle(text=random.Random(0).randbytes(10**6).hex()))
    writing.save_bundle(store, small_bundle("long", random.Random(1).randbytes(10**6).hex()))
    runs.rename_run(store, run, "renamed")
    os.truncate(store.path, store.path.stat().st_size - lost)
    before = store.path.read_bytes()
    for opened in (store, Store(store.path)):
        with pytest.raises(StoreError, match="damaged"):
            writing.save_bundle(opened, small_bundle("more"))
        with pytest.raises(StoreError, match="damaged"):
            runs.delete_run(opened, run)
    assert store.path.read_bytes() == before


def test_a_store_that_duckdb_trimmed_is_not_called_damaged(store):
    rng = random.Random(0)
    for turn in range(6):
        opened = Store(store.path)
        with opened.write() as db:
            if turn % 3:
                db.execute("DELETE FROM responses")
            else:
                writing.save_bundle(opened, small_bundle(text=rng.randbytes(10**6).hex()))
    assert len(runs.list_runs(store)) == 2


@pytest.mark.parametrize("folder", [False, True])
def test_a_store_that_may_not_be_written_says_so(store, monkeypatch, folder):
    writing.save_bundle(store, small_bundle())
    # Permission bits do not bind the superuser, who may be running this.
    locked = store.path.parent if folder else store.path
    monkeypatch.setattr(os, "access", lambda path, mode: (path, mode) != (locked, os.W_OK))
    with pytest.raises(StoreError, match=f"{locked.name} is read-only"):
        writing.save_bundle(Store(store.path), small_bundle("more"))
    assert len(runs.list_runs(Store(store.path))) == 1


def test_a_connection_of_the_users_own_program_is_waited_for(store):
    writing.save_bundle(store, small_bundle())
    with duckdb.connect(store.path), pytest.raises(StoreError, match="Another program"):
        runs.list_runs(Store(store.path, patience=0))
    assert len(runs.list_runs(store)) == 1


def test_one_reader_leaving_keeps_the_file_locked_for_the_other(tmp_path):
    store = Store(tmp_path / "the ward's.duckdb")
    writing.save_bundle(store, small_bundle())
    opening = [sys.executable, "-c", "import duckdb, sys; duckdb.connect(sys.argv[1])", store.path]
    with store.read():
        assert len(runs.list_runs(Store(store.path))) == 1
        assert b"Could not set lock" in subprocess.run(opening, capture_output=True).stderr
    assert subprocess.run(opening).returncode == 0


def test_each_store_spills_beside_itself_and_older_clients_can_open_it(tmp_path):
    for name in ("first", "second", "first"):
        store = Store(tmp_path / name)
        with store.write() as db:
            (folder,) = db.execute("SELECT current_setting('temp_directory')").fetchone()
            (tags,) = db.execute("SELECT tags FROM duckdb_databases() WHERE path > ''").fetchone()
        assert (folder, tags["storage_version"]) == (f"{store.path}.tmp", "v1.2.0+")
