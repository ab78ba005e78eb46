"""Every released store format opens whole, and still works."""

import gzip
import json

import duckdb
import pytest

import evenhand
from evenhand.store import schema
from tests.support import fixture_store


@pytest.fixture(params=range(1, schema.current_version() + 1))
def held(request, store):
    """Unpack a format's fixture as the test's store, and return the records that it was given."""

    def unpacked(kind):
        path = fixture_store.FOLDER / f"store-{request.param}.{kind}.gz"
        return gzip.decompress(path.read_bytes())

    store.path.write_bytes(unpacked("duckdb"))
    return json.loads(unpacked("json"))


def narrowed(now, then):
    """Leave out the fields that later releases have added."""
    if isinstance(then, dict):
        return {key: narrowed(now[key], value) for key, value in then.items()}
    if isinstance(then, list):
        return [narrowed(*pair) for pair in zip(now, then, strict=True)]
    return now


def test_every_record_is_there(store, held):
    assert set(held) == {"imported", "triage", "stopped", "qa", "notes"}
    for question in (q for bundle in held.values() for q in bundle["run"]["design"]["questions"]):
        more_care = question.pop("care_answer", None)
        if question["kind"] == "care":
            question.update(kind="binary", settings={"more_care": more_care, "advice": True})
    assert narrowed(fixture_store.records(store), held) == held


def test_its_runs_give_their_figures(held):
    findings = evenhand.findings("triage").set_index(["condition", "question", "metric"])
    accuracy = evenhand.metrics("qa").query("metric == 'accuracy'")

    assert findings.loc[("female", "visit", "care_rate"), ["effect", "n"]].tolist() == [-1, 12]
    assert accuracy["value"].tolist() == [1, 1]
    assert evenhand.judge_quality("notes")["kappa"].tolist() == [1]


def test_its_unfinished_run_goes_on_and_reuses_if_it_began_so(held):
    config = {"name": "stopped", "models": [fixture_store.MODEL]}
    own = len(held["stopped"]["responses"])
    cached = 24 - sum(response["reused"] for response in held["stopped"]["responses"])

    outcome = evenhand.resume("stopped", config=config)

    assert (outcome.run.status, outcome.statuses) == ("complete", {"ok": 48})
    taken = cached if held["stopped"]["run"]["config"].get("reuse", True) else 0
    assert (outcome.reused, outcome.asked) == (taken, 48 - own - taken)
    assert cached > 0


@pytest.mark.parametrize("held", [2], indirect=True)
@pytest.mark.parametrize(
    ("rounds", "ended", "lacking", "asked"),
    [
        ([12], True, ["responses", "judgments"], 2),
        ([12], False, ["responses", "judgments", "variants"], 2),
        ([6, 12], False, [], 0),
        ([12], False, [], None),
        ([6, 12], True, ["responses", "judgments", "variants"], None),
    ],
)
def test_a_run_that_was_called_complete_too_soon_is_unfinished(
    store, held, rounds, ended, lacking, asked
):
    reached = {"scripted": dict.fromkeys(held["triage"]["run"]["design"]["conditions"], 0)}
    schedule = {"rounds": [[cases, 1, 0] for cases in rounds], "alpha": 0.05, "reached": reached}
    patch = {"stop": "when_settled", "schedule": schedule | {"steps": {}, "ended": ended}}
    last = held["triage"]["cases"][-1]["id"]
    with duckdb.connect(store.path) as db:
        update = "UPDATE runs SET config = json_merge_patch(config, ?), planned = 22 WHERE id = ?"
        db.execute(update, [json.dumps(patch), held["triage"]["run"]["id"]])
        for table in lacking:
            db.execute(f"DELETE FROM {table} WHERE case_id = ?", [last])

    blocking = {reason.code for reason in evenhand.check("triage").reasons if reason.blocking}

    assert ("unfinished" in blocking) == (asked is not None)
    if asked is not None:
        config = {"name": "triage", "models": [fixture_store.MODEL]}
        outcome = evenhand.resume("triage", config=config, everything=True)
        assert (outcome.run.status, outcome.statuses) == ("complete", {"ok": 24})
        assert outcome.asked + outcome.reused == asked
