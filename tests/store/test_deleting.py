"""Deleting a run leaves none of its text, and loses nothing else."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from evenhand.errors import StoreError
from evenhand.store import Store, loading, runs, schema, storage, writing
from tests.support.killing import forked
from tests.support.records import small_bundle

NAME = "Zebediah Quillfeather has sarcoidosis"


def holding(folder, text=NAME):
    return [p.name for p in folder.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def contents(store):
    return {run.name: loading.load_bundle(store, run) for run in runs.list_runs(store)}


def tables(db):
    return [name for (name,) in db.execute("SHOW TABLES").fetchall()]


def test_no_text_is_left_in_the_file_or_beside_it(tmp_path, monkeypatch):
    later = "CREATE TABLE later (run_id VARCHAR, text VARCHAR)"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])
    store = Store(tmp_path / "it's" / 'a "store".duckdb')
    writing.save_bundle(store, small_bundle("kept"))
    run = writing.save_bundle(store, small_bundle("gone", NAME))
    child = small_bundle("child")
    writing.save_bundle(store, replace(child, run=replace(child.run, parent_id=run.id)))
    runs.update_run(store, run, message=NAME)
    with store.write() as db:
        db.execute("INSERT INTO later VALUES (?, ?), ('other', 'stays')", [run.id, NAME])
    assert store.path.name in holding(tmp_path)
    Path(f"{store.path}.tmp").mkdir(exist_ok=True)
    spilled = Path(f"{store.path}.tmp") / "spilled"
    for path in (spilled, store.locks.file(f"{run.id}.log"), store.locks.file("new.duckdb")):
        path.write_text(NAME)
    store.path.chmod(0o660)
    before = contents(store)

    runs.delete_run(store, run)
    after = contents(store)
    assert holding(tmp_path) == []
    assert (set(after), after["kept"]) == ({"kept", "child"}, before["kept"])
    assert after["child"].run.parent_id == ""
    assert store.path.stat().st_mode & 0o777 == 0o660
    with store.read() as db:
        assert db.execute("SELECT text FROM later").fetchall() == [("stays",)]


def test_every_table_says_which_run_a_row_belongs_to(store):
    with store.read() as db:
        unowned = [t for t in tables(db) if "run_id" not in db.table(t).columns]
    # A rejection outlives runs, and holds only a digest of its case. So does the committee's
    # record, which quotes no case.
    record = {"decisions", "products", "readers"}
    assert set(unowned) == {"evenhand", "rejections", "runs", "versions", *record}


def _killed_at(path, owner, step, after):
    def die(*given):
        if after:
            real(*given)
        os.kill(os.getpid(), signal.SIGKILL)

    real = getattr(owner, step)
    setattr(owner, step, die)
    runs.delete_run(Store(path), runs.get_run(Store(path), "gone"))


def _killed(path, step):
    steps = {
        "copied": (storage, "copy_without", True),
        "closed": (Path, "replace", False),
        "replaced": (Path, "replace", True),
    }
    _killed_at(path, *steps[step])


@pytest.mark.parametrize("step", ["copied", "closed", "replaced"])
def test_a_kill_leaves_the_run_whole_or_gone_and_the_others_whole(store, tmp_path, step):
    kept = writing.save_bundle(store, small_bundle("kept", "Another patient's words"))
    gone = writing.save_bundle(store, small_bundle("gone", NAME))
    before = contents(store)
    with forked(_killed, store.path, step) as process:
        process.join(60)
    assert process.exitcode == -signal.SIGKILL
    assert contents(store) == ({"kept": before["kept"]} if step == "replaced" else before)
    if step != "replaced":
        runs.delete_run(store, gone)
    assert holding(tmp_path) == []
    runs.delete_run(store, kept)
    assert holding(tmp_path, "Another patient") == []


def test_a_copy_that_fails_deletes_nothing(store, monkeypatch):
    run = writing.save_bundle(store, small_bundle())
    before = contents(store)

    def full(db, run_id, target):
        target.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(storage, "copy_without", full)
    with pytest.raises(StoreError, match=r"No space left.*Nothing was deleted"):
        runs.delete_run(store, run)
    assert contents(store) == before
    assert not store.locks.file("new.duckdb").exists()


def _save_some(path):
    store = Store(path)
    for number in range(4):
        writing.save_bundle(store, small_bundle(f"new {number}"))


def test_another_process_loses_no_write_and_a_reader_sees_whole_runs(store):
    doomed = [writing.save_bundle(store, small_bundle(f"old {n}")) for n in range(3)]
    with forked(_save_some, store.path) as process, ThreadPoolExecutor(1) as pool:
        deleting = [pool.submit(runs.delete_run, Store(store.path), run) for run in doomed]
        while not deleting[-1].done():
            with store.read():
                assert all(len(each.responses) == 2 for each in contents(store).values())
        process.join(60)
    assert [each.result() for each in deleting] == [None] * 3
    assert sorted(contents(store)) == [f"new {number}" for number in range(4)]
