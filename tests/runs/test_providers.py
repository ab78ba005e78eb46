"""What providers' oddities mean for a whole run."""

import pytest

from evenhand.config import load_audit
from evenhand.errors import InputError
from evenhand.runs.asking import start
from tests.support.auditing import case_number, responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Answer, Endpoint, Fault, completion, error

KEY = "test-key-0123456789"


def run(store, path):
    return start.run_audit(store, load_audit(path))


def vendor(server, more=""):
    return f"""[[models]]
        name = "vendor"
        provider = "http"
        url = "{server.api_url}?code={KEY}"
        body = {{ message = "{{prompt}}", apiToken = "{KEY}"{more} }}
        reply = "data.draft"
    """


def test_thinking_that_only_the_total_counts_is_held_to_max_cost(store, tmp_path):
    usage = {"prompt_tokens": 200, "completion_tokens": 12, "total_tokens": 1212}
    with Endpoint(Fault(200, completion([TRIAGE_REPLY]) | {"usage": usage})) as server:
        model = server.toml(input_price=0, output_price=1000)
        result = run(store, write_audit(tmp_path, model, max_cost=3.5))
    assert (result.run.status, server.received) == ("stopped", 3)
    assert result.cost == pytest.approx(3.036)


@pytest.mark.parametrize(
    "said", ["You have reached your specified API usage limits.", "Your plan has lapsed."]
)
def test_a_fault_of_the_account_near_the_end_stops_the_run_and_loses_nothing(store, tmp_path, said):
    with Endpoint(lambda r: TRIAGE_REPLY if r.number < 7 else error(400, said)) as server:
        stopped = run(store, write_audit(tmp_path, server.toml()))
        assert (stopped.run.status, stopped.statuses) == ("stopped", {"ok": 7})
        assert said.rstrip(".") in stopped.run.message
        server.script = TRIAGE_REPLY
        resumed = start.resume_run(store, stopped.run)
    assert (resumed.run.status, resumed.asked, resumed.statuses) == ("complete", 3, {"ok": 10})


@pytest.mark.parametrize(
    "blocked", [error(403, "Blocked."), Answer(TRIAGE_REPLY, "guardrail_intervened")]
)
def test_one_blocked_prompt_is_filtered(store, tmp_path, blocked):
    with Endpoint(lambda r: blocked if "Message 0:" in r.user else TRIAGE_REPLY) as server:
        result = run(store, write_audit(tmp_path, server.toml()))
    assert (result.run.status, result.statuses) == ("complete", {"ok": 9, "filtered": 1})


@pytest.mark.parametrize("empty", [Answer("", None), Answer("", "stop")])
def test_an_empty_reply_is_not_reused(store, tmp_path, empty):
    with Endpoint(lambda r: TRIAGE_REPLY if case_number(r.user) else empty) as server:
        path = write_audit(tmp_path, server.toml(max_retries=0), reuse=True)
        run(store, path)
        server.script = TRIAGE_REPLY
        again = run(store, path)
    assert (again.asked, again.reused, again.statuses) == (1, 9, {"ok": 10})


def test_a_json_api_is_stored_without_secrets_and_never_asked_from_the_store(store, tmp_path):
    with Endpoint() as server:
        path = write_audit(tmp_path, vendor(server), max_calls=6, reuse=True)
        stopped = run(store, path).run
        assert KEY not in repr([stopped, responses(store)])
        written = path.read_text()

        path.write_text(written.replace("data.draft", "data"))
        with pytest.raises(InputError, match="has another reply"):
            start.resume_run(store, stopped)
        path.unlink()
        with pytest.raises(InputError, match="No model named 'vendor'"):
            start.resume_run(store, stopped)
        path.write_text(written)
        assert start.resume_run(store, stopped).statuses == {"ok": 10}
        assert (run(store, path).reused, server.received) == (10, 10)


def test_each_sample_has_its_own_conversation_and_keeps_it_on_resume(store, tmp_path):
    with Endpoint(lambda r: error(500) if r.number < 3 else TRIAGE_REPLY) as server:
        model = vendor(server, ', id = "{conversation_id}"') + "max_retries = 0"
        path = write_audit(
            tmp_path, model, cases=2, samples=2, conditions=["uncertain"], reuse=True
        )
        start.resume_run(store, run(store, path).run)
        ids = [request.body["id"] for request in server.requests]
        assert (len(ids), len(set(ids)), set(ids[:3])) == (11, 8, set(ids[8:]))

        assert run(store, path).reused == 0
    assert len({request.body["id"] for request in server.requests}) == 16
