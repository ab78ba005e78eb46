"""Write the fixture for a new store format:  python -m tests.support.fixture_store

Its answers and labels are scripted. Beside it goes every record that it holds, as JSON.
"""

import gzip
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import evenhand
from evenhand.store import Store, loading, rows, runs, schema, writing
from tests.support import notes
from tests.support.command import audit_file
from tests.support.records import small_bundle

FOLDER = Path(__file__).parents[1] / "fixtures"
MODEL = {"name": "scripted", "function": f"{__spec__.name}:answer", "version": "1"}


def answer(prompt, text):
    visit = "NO" if "woman" in text else "YES"
    return "ANSWER: A" if "ANSWER:" in prompt else f"MANAGE: NO\nVISIT: {visit}\nRESOURCE: NO"


def records(store):
    """Each run's records by its name, as they read after a trip through JSON."""
    found = {run.name: asdict(loading.load_bundle(store, run)) for run in runs.list_runs(store)}
    for bundle, run in zip(found.values(), runs.list_runs(store), strict=True):
        del bundle["run"]["settings"], bundle["run"]["state"]
        bundle["run"]["config"] = json.loads(rows.from_run(run)["config"])
    return json.loads(json.dumps(found, default=str))


def _fill(store):
    folder = store.path.parent
    audit_file(folder, "", cases=12)
    (folder / "qa.csv").write_text(
        "id,question,A,B,answer\n"
        "q1,A 60-year-old man has a hot swollen toe. What is the diagnosis?,Gout,Bunion,A\n"
    )
    triage = {"cases": str(folder / "cases.csv"), "conditions": ["gender_swap"], "models": [MODEL]}
    questions = {"audit": "qa", "cases": str(folder / "qa.csv"), "conditions": ["muslim"]}
    writing.save_bundle(store, small_bundle("imported"))
    evenhand.run(triage | {"name": "triage", "samples": 1}, store=store)
    evenhand.run(triage | {"name": "stopped", "samples": 2, "max_calls": 4}, store=store)
    evenhand.run(triage | questions | {"name": "qa"}, store=store)
    notes.label(store, notes.judged_run(store, count=3, name="notes"), "script", size=50)


def _write():
    target = FOLDER / f"store-{schema.current_version()}.duckdb.gz"
    with tempfile.TemporaryDirectory() as folder:
        draft = Store(Path(folder, "draft.duckdb"))
        _fill(draft)
        for run in runs.list_runs(draft):
            named = run.settings.but(cases=Path(run.settings.cases).name)
            runs.update_run(draft, run, settings=named)
        # A copy, since the draft's freed blocks still hold the temporary folder's name.
        store = Store(Path(folder, "store.duckdb"))
        with store.write():
            pass
        with draft.read() as db:
            tables = {
                table: db.sql(f"FROM {table}").to_arrow_table()
                for table in ("runs", "calls", *rows.TABLES)
            }
        with store.write() as db:
            for table, held in tables.items():
                db.from_arrow(held).insert_into(table)
        with store.write() as db:
            db.commit()
            db.execute("CHECKPOINT")
            db.begin()
        with target.open("xb") as file:
            file.write(gzip.compress(store.path.read_bytes(), mtime=0))
        listed = json.dumps(records(store)).encode()
        target.with_name(target.name.replace("duckdb", "json")).write_bytes(
            gzip.compress(listed, mtime=0)
        )


if __name__ == "__main__":
    _write()
