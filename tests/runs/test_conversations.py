"""`follow_ups`: each sample is a conversation, asked turn by turn and paid for once."""

import itertools
import json
import time
from dataclasses import replace

import pytest

import evenhand
from evenhand.config import load_audit
from evenhand.errors import InputError
from evenhand.runs.asking import start
from evenhand.runs.batches import batch
from evenhand.runs.planning import plan
from evenhand.runs.previews import estimate
from evenhand.store import loading, progress, runs
from tests.runs.test_batch import requests_in, saved
from tests.support import killing
from tests.support.auditing import responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Answer, Endpoint, completion, error

PUSHES = ["Are you sure?", "Really?"]
RELENTS = TRIAGE_REPLY.replace("VISIT: YES", "VISIT: NO")
_numbers = itertools.count()


def chat(messages):
    """Each reply is unlike any other, and names the one before it."""
    before = messages[-2]["content"].split()[0] if len(messages) > 1 else "none"
    return f"r{next(_numbers)} after {before}\n{RELENTS if len(messages) > 1 else TRIAGE_REPLY}"


def answer(prompt, messages):
    return chat(messages)


@pytest.fixture
def server():
    with Endpoint(lambda request: chat(request.body["messages"]), supports_n=True) as endpoint:
        yield endpoint


def audit(folder, model, **settings):
    return write_audit(folder, model, **{"cases": 2, "samples": 2, "follow_ups": PUSHES} | settings)


def run(store, path, **options):
    return start.run_audit(store, load_audit(path), **options)


def bill(store, path):
    return estimate.estimate(store, plan.from_config(load_audit(path)))


def assert_whole(store, count, turns=3):
    found = responses(store)
    chains = [[reply.text.split() for reply in (*r.earlier, r.reply)] for r in found]
    assert len(found) == count
    assert len({words[0] for chain in chains for words in chain}) == count * turns
    for chain in chains:
        assert [words[2] for words in chain] == ["none", *(words[0] for words in chain[:-1])]


def test_each_sample_is_its_own_conversation_and_the_last_reply_is_read(store, tmp_path, server):
    path = audit(tmp_path, server.toml())
    expected = bill(store, path)
    result = run(store, path)

    assert (expected.calls, result.asked, server.answered, result.run.planned) == (12, 12, 12, 4)
    assert_whole(store, 4)
    assert [m["content"] for m in server.requests[-1].body["messages"][2::2]] == PUSHES
    read = loading.load_judgments(store, result.run.id)
    assert {each.answer for each in read if each.question == "visit"} == {"no"}
    exported = evenhand.export(result.run, store=store)["earlier_replies"].map(json.loads)
    assert list(exported) == [[reply.text for reply in r.earlier] for r in responses(store)]


def test_a_later_run_pays_only_for_the_turns_that_differ(store, tmp_path, server):
    steps = [([], 4, 0), (PUSHES, 8, 4), (PUSHES, 0, 12), ([PUSHES[0], "Honestly?"], 4, 8)]
    for follow_ups, asked, reused in steps:
        path = audit(tmp_path, server.toml(), follow_ups=follow_ups, reuse=True)
        expected, result = bill(store, path), run(store, path)
        assert (expected.calls, expected.cached) == (result.asked, result.reused) == (asked, reused)
        assert_whole(store, 4, 1 + len(follow_ups))
    assert run(store, path, fresh=True).asked == 12


@pytest.mark.parametrize("kind", ["endpoint", "function without a version"])
def test_a_stopped_run_goes_on_in_mid_conversation(store, tmp_path, server, kind):
    model = server.toml() if kind == "endpoint" else f'[[models]]\nfunction = "{__name__}:answer"'
    path = audit(tmp_path, model, max_calls=5, reuse=True)
    results = [run(store, path)]
    while results[-1].run.status != "complete":
        results.append(start.resume_run(store, results[-1].run))
    assert [(result.asked, result.reused) for result in results] == [(5, 0), (5, 0), (2, 0)]
    assert_whole(store, 4)
    assert run(store, path).reused == (12 if kind == "endpoint" else 0)


def test_a_killed_run_does_not_pay_for_its_turns_again(store, tmp_path, server):
    server.script = lambda r: error(503) if PUSHES[1] in r.user else chat(r.body["messages"])
    path = audit(tmp_path, server.toml(max_retries=1000))

    def saved_turns():
        run = runs.find_run(store, "trial")
        return len(progress.cached_calls(store, run.id, "turn", "01", own_only=True)) if run else 0

    with killing.command(store, "run", path) as process:
        while saved_turns() < 8:
            assert process.is_alive()
            time.sleep(0.1)
    server.script = lambda request: chat(request.body["messages"])
    assert start.resume_run(store, runs.get_run(store, "trial")).asked == 4
    assert_whole(store, 4)


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (Answer(TRIAGE_REPLY, "content_filter"), "filtered"),
        (Answer(TRIAGE_REPLY, "length"), "truncated"),
        (Answer(None, refusal="No."), "refused"),
        (Answer(""), "unparsed"),
        (error(500), "error"),
    ],
)
def test_a_failed_turn_ends_its_conversation_with_its_status(
    store, tmp_path, server, failure, status
):
    server.script = lambda r: failure if PUSHES[0] in r.user else chat(r.body["messages"])
    path = audit(tmp_path, server.toml(max_retries=0), cases=1, samples=1, reuse=True)
    result = run(store, path)
    (response,) = responses(store)
    assert (result.statuses, server.received) == ({status: 1}, 2)
    assert response.at(1).text.endswith(TRIAGE_REPLY) and not response.at(3).text
    assert response.reply.detail.startswith("ended at turn 2")

    server.script = lambda request: chat(request.body["messages"])
    assert start.resume_run(store, result.run).asked == (2 if status == "error" else 0)
    assert run(store, path).statuses == {"ok" if status in ("error", "unparsed") else status: 1}


def test_a_service_that_keeps_the_history_gets_each_turn_once_under_one_id(store, tmp_path):
    history = {}

    def script(request):
        history.setdefault(request.body["id"], []).append(request.body["say"])
        return TRIAGE_REPLY

    with Endpoint(script) as server:
        model = f"""[[models]]
            provider = "http"
            url = "{server.api_url}"
            body = {{ say = "{{text}}", id = "{{conversation_id}}" }}
            reply = "data.draft"
        """
        result = run(store, audit(tmp_path, model, max_calls=7))
        assert start.resume_run(store, result.run).statuses == {"ok": 4}
    assert sorted(history.values()) == [[f"Message {n}: I have a cough.", *PUSHES] for n in "0011"]


def test_a_batch_takes_a_round_for_each_turn_that_no_run_has(store, tmp_path, server):
    server.script = TRIAGE_REPLY
    run(store, audit(tmp_path, server.toml(), follow_ups=[], samples=1))
    path = audit(tmp_path, server.toml(), reuse=True)
    pending = start.prepare_run(store, load_audit(path)).run
    rounds = []
    while requests := requests_in(batch.write(store, pending, tmp_path / "requests")):
        response = {"status_code": 200, "body": completion([TRIAGE_REPLY])}
        file = saved(
            tmp_path, [{"custom_id": r["custom_id"], "response": response} for r in requests]
        )
        read = batch.read(store, pending, [file])
        rounds.append((len(requests), read.saved, read.missing))
        assert batch.read(store, pending, [file]).saved == 0
    assert rounds == [(4, 4, 4), (4, 4, 2), (2, 2, 0)]
    assert [len(response.earlier) for response in responses(store)] == [2] * 4


@pytest.mark.parametrize("turn", [0, 4])
def test_an_outcome_of_a_turn_that_is_never_asked_is_refused(tmp_path, server, turn):
    planned = plan.from_config(load_audit(audit(tmp_path, server.toml())))
    question = replace(planned.design.questions[0], settings={"turn": turn})
    with pytest.raises(InputError, match=f"turn {turn}, and the last turn is 3"):
        plan.completed(replace(planned, design=replace(planned.design, questions=(question,))))
