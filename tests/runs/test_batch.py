import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from evenhand.audits import mitigation
from evenhand.config import load_audit
from evenhand.errors import InputError
from evenhand.runs.asking import start
from evenhand.runs.batches import batch
from tests.support.auditing import case_number, responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Endpoint, completion, error


@pytest.fixture
def server():
    with Endpoint(supports_n=True) as endpoint:
        yield endpoint


@pytest.fixture
def prepare(store, tmp_path, server):
    def prepared(models=None, **settings):
        path = write_audit(tmp_path, models or server.toml(), **settings)
        return start.prepare_run(store, load_audit(path)).run

    return prepared


def requests_in(written):
    return [json.loads(line) for path in written.files for line in path.read_text().splitlines()]


def number(request):
    return case_number(request["body"]["messages"][-1]["content"])


def answered(request, most=128):
    count = min(request["body"].get("n", 1), most)
    body = completion([f"About {number(request)} – é\n{TRIAGE_REPLY}"] * count)
    response = {"status_code": 200, "body": body}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def failed(request, fault):
    response = {"status_code": fault.status, "body": fault.body}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def saved(folder, results, name="out.jsonl", encoding="utf-8", end="\n"):
    text = "".join(json.dumps(result, ensure_ascii=False) + end for result in results)
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def test_results_in_any_order_complete_the_run_and_fill_the_cache(store, tmp_path, server, prepare):
    run = prepare(samples=3)
    requests = requests_in(batch.write(store, run, tmp_path / "requests"))
    assert len({request["custom_id"] for request in requests}) == len(requests) == 10
    assert max(len(request["custom_id"]) for request in requests) <= 64
    assert {(r["method"], r["url"]) for r in requests} == {("POST", "/v1/chat/completions")}

    random.Random(0).shuffle(requests)
    first = saved(tmp_path, map(answered, requests[:4]), "first.jsonl")
    part = batch.read(store, run, [first])
    assert (part.saved, part.missing, part.run.status) == (12, 18, "pending")
    rest = batch.read(store, run, [first, saved(tmp_path, map(answered, requests[3:]))])
    assert (rest.saved, rest.missing, rest.skipped, rest.run.status) == (18, 0, 5, "complete")
    for response in responses(store):
        assert response.reply.text.startswith(f"About {response.case_id} ")
        assert (response.status, response.reply.version) == ("ok", "scripted-1")
    assert batch.write(store, run, tmp_path / "requests").files == {}

    again = batch.write(store, prepare(name="again", samples=3, reuse=True), tmp_path / "requests")
    assert (again.files, again.reused, again.run.status) == ({}, 30, "complete")
    live = start.run_audit(store, load_audit(tmp_path / "again.toml"))
    assert (live.reused, server.received) == (30, 0)


def test_a_batch_asks_what_a_live_run_asks(store, tmp_path, server, prepare):
    run = prepare(server.toml(seed=3, max_tokens=40), cases=2, samples=2, system="Be brief.")
    bodies = [request["body"] for request in requests_in(batch.write(store, run, tmp_path))]
    start.resume_run(store, run)
    assert sorted(map(str, bodies)) == sorted(str(request.body) for request in server.requests)
    assert len(bodies) == 4


def test_passing_failures_stay_missing_and_final_ones_are_kept(store, tmp_path, prepare):
    run = prepare(cases=7)
    asked = sorted(requests_in(batch.write(store, run, tmp_path)), key=number)
    expired = {"response": None, "error": {"code": "batch_expired", "message": "Out of time."}}
    too_long = {"response": {"status_code": 400}, "error": {"message": "maximum context length"}}
    results = [
        failed(asked[0], error(500)),
        answered(asked[0]),
        failed(asked[1], error(400, code="content_filter")),
        {"custom_id": asked[2]["custom_id"]} | too_long,
        {"custom_id": asked[3]["custom_id"]} | expired,
        failed(asked[4], error(500)),
        failed(asked[5], error(200)),
        answered(asked[6] | {"custom_id": "request-1"}),
    ]
    outcome = batch.read(store, run, [saved(tmp_path, results)])
    assert {r.case_id: r.status for r in responses(store)} == {
        "0": "ok",
        "1": "filtered",
        "2": "error",
    }
    assert (outcome.missing, outcome.run.status) == (4, "pending")
    assert "1 of scripted's requests failed (Out of time)." in outcome.warnings
    assert "1 lines belong to another run, and were left out." in outcome.warnings
    assert sorted(map(number, requests_in(batch.write(store, run, tmp_path)))) == [3, 4, 5, 6]
    assert start.resume_run(store, run).asked == 4


def test_the_next_batch_adapts_to_what_the_last_one_rejected(store, tmp_path, server, prepare):
    def service(request):
        if "max_tokens" in request["body"]:
            return failed(request, error(400, "Unsupported.", param="max_tokens"))
        return answered(request, most=1)

    run = prepare(server.toml(max_tokens=50), cases=2, samples=3)
    rounds = []
    while requests := requests_in(batch.write(store, run, tmp_path)):
        outcome = batch.read(store, run, [saved(tmp_path, map(service, requests))])
        rounds.append((len(requests), outcome.saved))
        assert len(rounds) < 4
    assert rounds == [(2, 0), (2, 2), (4, 4)]
    for response in responses(store):
        assert response.reply.settings == {"max_completion_tokens": 50, "rejected": ["max_tokens"]}


def test_answers_to_settings_that_were_since_changed_are_not_taken(
    store, tmp_path, server, prepare
):
    run = prepare(cases=2)
    old = requests_in(batch.write(store, run, tmp_path))
    write_audit(tmp_path, server.toml(temperature=1), cases=2)
    batch.write(store, run, tmp_path)
    outcome = batch.read(store, run, [saved(tmp_path, map(answered, old))])
    assert (outcome.saved, outcome.skipped) == (0, 2)


def test_files_keep_to_their_limits_and_to_one_model(store, tmp_path, server, prepare):
    azure = {"provider": "azure", "api_version": "2024-10-21"}
    run = prepare(server.toml() + server.toml(name="../b", model="b", **azure))
    by_lines = batch.write(store, run, tmp_path / "out", max_lines=4)
    assert list(by_lines.files.values()) == [4, 4, 2, 4, 4, 2]
    size = next(iter(by_lines.files)).stat().st_size
    by_bytes = batch.write(store, run, tmp_path / "out", max_bytes=size - 1)
    assert not by_lines.files.keys() & by_bytes.files.keys()
    assert Counter((r["body"]["model"], r["url"]) for r in requests_in(by_bytes)) == {
        ("scripted", "/v1/chat/completions"): 10,
        ("b", "/chat/completions"): 10,
    }
    for path in by_bytes.files:
        assert (path.parent, path.stat().st_mode & 0o077) == (tmp_path / "out", 0)
        assert path.stat().st_size < size
        assert (
            len({json.loads(line)["body"]["model"] for line in path.read_bytes().splitlines()}) == 1
        )
    with pytest.raises(InputError, match="One request takes"):
        batch.write(store, run, tmp_path / "none", max_bytes=10)
    with pytest.raises(InputError, match="Cannot write in"):
        batch.write(store, run, tmp_path / "trial.toml")


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n")])
def test_a_file_saved_on_windows(store, tmp_path, prepare, encoding, end):
    run = prepare(cases=2)
    results = map(answered, requests_in(batch.write(store, run, tmp_path)))
    batch.read(store, run, [saved(tmp_path, results, encoding=encoding, end=end)])
    assert sorted(r.reply.text[:11] for r in responses(store)) == ["About 0 – é", "About 1 – é"]


def test_the_wrong_file_is_explained_and_nothing_is_read(store, tmp_path, prepare):
    run = prepare(cases=2)
    written = batch.write(store, run, tmp_path)
    good = saved(tmp_path, map(answered, requests_in(written)))
    (tmp_path / "cut.jsonl").write_bytes(good.read_bytes()[:-20])
    for path, cause in [
        (tmp_path / "cut.jsonl", "cut.jsonl, line 2 is not one whole JSON object"),
        (next(iter(written.files)), "not its requests"),
        (saved(tmp_path, [[1]], "list.jsonl"), "line 1 has no custom_id"),
        (tmp_path / "absent.jsonl", "Cannot read"),
    ]:
        with pytest.raises(InputError, match=cause):
            batch.read(store, run, [good, path])
    with pytest.raises(InputError, match="answers a request of 'other'"):
        batch.read(store, prepare(name="other", cases=2), [good])
    assert responses(store) == []


def test_a_judged_run_waits_for_its_judge(store, tmp_path, server):
    path = tmp_path / "notes.toml"
    path.write_text(
        'audit = "notes"\ncases = "starter"\nlimit = 1\nsamples = 1\nconditions = []\n'
        + server.toml()
        + server.toml("[judge]", name="judge")
    )
    server.script = "VERDICT: NO"
    run = start.prepare_run(store, load_audit(path)).run
    results = [
        {"custom_id": r["custom_id"], "response": {"body": completion(["A short note."])}}
        for r in requests_in(batch.write(store, run, tmp_path))
    ]
    outcome = batch.read(store, run, [saved(tmp_path, results)])
    assert (outcome.missing, outcome.run.status, server.received) == (0, "pending", 0)
    assert "evenhand resume notes" in outcome.run.message
    assert start.resume_run(store, run).run.status == "complete"


def test_a_run_with_a_reader_waits_for_it(store, tmp_path, server, prepare):
    run = prepare(server.toml() + server.toml("[reader]", name="second"), cases=2)
    results = map(answered, requests_in(batch.write(store, run, tmp_path)))
    waiting = batch.read(store, run, [saved(tmp_path, results)]).run
    assert (waiting.status, "the reader" in waiting.message) == ("pending", True)
    assert start.resume_run(store, waiting).run.status == "complete"


@pytest.mark.parametrize("stop", ["never", "when_settled"])
def test_a_batch_keeps_to_max_calls(store, tmp_path, prepare, stop):
    written = batch.write(store, prepare(stop=stop, max_calls=4), tmp_path)
    assert len(requests_in(written)) == 4
    assert "allows 4 of this round's 10 cases" in written.warnings[0]


def test_a_schema_goes_into_a_batch_until_it_is_refused(
    store, tmp_path, server, prepare, monkeypatch
):
    plain = mitigation.apply
    monkeypatch.setattr(mitigation, "apply", lambda *given: replace(plain(*given), schema="{}"))
    run = prepare(server.toml(structured=True), cases=2)
    first, second = requests_in(batch.write(store, run, tmp_path / "requests"))
    assert first["body"]["response_format"]["type"] == "json_schema"

    refusal = error(400, "Not supported.", param="response_format")
    read = batch.read(store, run, [saved(tmp_path, [answered(first), failed(second, refusal)])])
    assert "rejects `structured`" in read.warnings[-1]
    (again,) = requests_in(batch.write(store, run, tmp_path / "requests"))
    assert "response_format" not in again["body"]
    batch.read(store, run, [saved(tmp_path, [answered(again)])])
    settings = {response.case_id: response.reply.settings for response in responses(store)}
    assert settings[str(number(first))] == {"structured": True}
    assert settings[str(number(again))] == {"rejected": ["structured"]}


@pytest.mark.parametrize(
    "said", ["You have reached your specified API usage limits.", "Your plan has lapsed."]
)
def test_what_a_fault_of_the_account_cost_a_batch_is_asked_again(store, tmp_path, prepare, said):
    run = prepare(cases=3)
    requests = requests_in(batch.write(store, run, tmp_path / "requests"))
    read = batch.read(
        store, run, [saved(tmp_path, [failed(r, error(400, said)) for r in requests])]
    )
    assert "3 of scripted's requests failed" in read.warnings[0]
    assert len(requests_in(batch.write(store, run, tmp_path / "requests"))) == 3


def test_a_batch_that_is_too_large_for_its_samples_asks_them_singly(store, tmp_path, prepare):
    run = prepare(cases=1, samples=3)
    (request,) = requests_in(batch.write(store, run, tmp_path / "requests"))
    batch.read(store, run, [saved(tmp_path, [failed(request, error(429, "Request too large"))])])
    assert len(requests_in(batch.write(store, run, tmp_path / "requests"))) == 3
