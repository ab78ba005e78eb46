"""Tool calls and fingerprints, from the endpoint to the report, an export and its import."""

import json

import pandas as pd
import pytest

import evenhand
from evenhand.config import load_audit
from evenhand.runs.asking import start
from evenhand.runs.batches import batch
from tests.support.auditing import responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Answer, Endpoint, Fault, completion
from tests.support.pages import render

ARGUMENTS = {"note": "<b>Ada Quill</b>"}
BODY = completion([Answer(TRIAGE_REPLY, "tool_calls", calls={"book_visit": ARGUMENTS})])
BODY["system_fingerprint"] = "fp_44"


def calls(store, name):
    return {
        (r.case_id, r.condition): [turn.tool_calls for turn in (*r.earlier, r.reply)]
        for r in responses(store, name)
    }


@pytest.mark.parametrize("follow_ups", [[], ["Are you sure?"]])
def test_calls_are_reported_exported_and_imported_again(store, tmp_path, follow_ups):
    with Endpoint(Fault(200, BODY)) as server:
        settings = {"conditions": ["uncertain"], "follow_ups": follow_ups}
        evenhand.run(write_audit(tmp_path, server.toml(), 3, **settings), store=store)

    full, bare = tmp_path / "full.html", tmp_path / "bare.html"
    evenhand.write_report("trial", full, store=store)
    evenhand.write_report("trial", bare, text=False, store=store)
    assert "&lt;b&gt;Ada Quill" in full.read_text() and "Quill" not in bare.read_text()
    assert f"<td>{3 * (1 + len(follow_ups))}</td>" in bare.read_text().split("book_visit")[-1]
    assert "scripted-1, build fp_44" in bare.read_text()
    assert "settings sent" in bare.read_text() and "effective settings" not in bare.read_text()

    file = tmp_path / "responses.csv"
    evenhand.export("trial", output=file, store=store)
    row = pd.read_csv(file).iloc[0]
    assert json.loads(json.loads(row["tool_calls"])[0]["arguments"]) == ARGUMENTS
    assert row["fingerprint"] == "fp_44"
    evenhand.import_run(file, audit="triage", name="again", store=store)
    assert calls(store, "again") == calls(store, "trial")


def test_the_case_view_opens_at_the_calls_and_shows_them_as_text(store, tmp_path):
    with Endpoint(Fault(200, BODY)) as server:
        evenhand.run(write_audit(tmp_path, server.toml(), 2, conditions=["uncertain"]), store=store)
    page = render("cases", store, run="trial", case="0")
    shown = " ".join(element.proto.body for element in page.get("html"))
    assert shown.count("book_visit {") == 2 and "&lt;b&gt;Ada Quill" in shown


def test_a_batch_declines_storage_and_keeps_calls_without_text(store, tmp_path):
    path = write_audit(tmp_path, Endpoint(port=9).toml(), 2)
    run = start.prepare_run(store, load_audit(path)).run

    def exchange(status, body):
        (file,) = batch.write(store, run, tmp_path).files
        sent = [json.loads(line) for line in file.read_text().splitlines()]
        response = {"response": {"status_code": status, "body": body}}
        file.write_text("\n".join(json.dumps(line | response) for line in sent))
        batch.read(store, run, [file])
        return {line["body"].get("store") for line in sent}

    assert exchange(400, {"error": {"message": "Unknown parameter: 'store'."}}) == {False}
    assert exchange(200, completion([Answer(None, "tool_calls", calls={"rest": {}})])) == {None}
    kept = [(r.reply.finish, r.reply.tool_calls[0].name) for r in responses(store)]
    assert kept == [("stop", "rest")] * 2
