"""A run whose calls fail says so, and `resume` asks them again."""

import pytest

import evenhand as api
from evenhand.errors import InputError
from evenhand.store import runs
from tests.runs.test_batch import requests_in, saved
from tests.support.auditing import case_number, responses, write_audit
from tests.support.command import evenhand
from tests.support.endpoint import TRIAGE_REPLY, Answer, Endpoint, error

TOO_LONG = error(400, "The prompt exceeds the maximum context length of 512 tokens.")


@pytest.fixture
def server():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.mark.parametrize("stop", ["never", "when_settled"])
def test_a_run_whose_calls_all_fail_stops_until_that_is_mended(store, tmp_path, server, stop):
    server.script = TOO_LONG
    failed = evenhand("run", write_audit(tmp_path, server.toml(), cases=4, stop=stop))
    assert (failed.code, runs.get_run(store, "trial").status) == (3, "stopped")
    assert "All 4 calls to scripted failed" in failed.err
    assert "context length of 512" in failed.err
    assert evenhand("resume", "trial").code == 3

    server.script = TRIAGE_REPLY
    write_audit(tmp_path, server.toml(temperature=0.5), cases=4, stop=stop)
    assert evenhand("resume", "trial").code == 0
    assert [one.status for one in responses(store)] == ["ok"] * 4


@pytest.mark.parametrize(("long", "code"), [("Message", 3), ("Message 7", 0)])
def test_a_max_tokens_that_is_too_large_is_named_and_can_be_lowered(
    store, tmp_path, server, long, code
):
    refusal = error(
        400,
        "'max_tokens' or 'max_completion_tokens' is too large: 4000. This model's maximum context "
        "length is 4096 tokens and your request has 180 input tokens (4000 > 4096 - 180).",
    )

    def vllm(request):
        limit = request.body.get("max_tokens") or request.body["max_completion_tokens"]
        return refusal if limit > 500 and long in request.user else TRIAGE_REPLY

    server.script = vllm
    first = evenhand("run", write_audit(tmp_path, server.toml(max_tokens=4000)))
    assert first.code == code
    assert "`max_tokens`" in first.err
    write_audit(tmp_path, server.toml(max_tokens=500))
    assert api.resume("trial").statuses == {"ok": 10}


def test_a_batch_whose_requests_all_fail_is_stopped_and_written_again(store, tmp_path, server):
    written = api.write_batch(write_audit(tmp_path, server.toml(), cases=3), tmp_path / "first")
    response = {"status_code": 400, "body": TOO_LONG.body}
    results = [{"custom_id": r["custom_id"], "response": response} for r in requests_in(written)]
    read = api.read_batch("trial", [saved(tmp_path, results)])
    assert (read.run.status, "All 3 calls" in read.run.message) == ("stopped", True)
    assert len(requests_in(api.write_batch("trial", tmp_path / "second"))) == 3


def test_one_silent_model_stops_the_run_and_is_alone_asked_again(store, tmp_path, server):
    with Endpoint(TOO_LONG) as broken:
        result = api.run(write_audit(tmp_path, server.toml() + broken.toml(name="other"), cases=3))
        assert (result.run.status, result.statuses) == ("stopped", {"ok": 3, "error": 3})
        broken.script = TRIAGE_REPLY
        assert api.resume("trial").statuses == {"ok": 6}
    assert server.received == 3


def test_one_prompt_that_is_too_long_is_not_asked_again(store, tmp_path, server):
    server.script = lambda request: TRIAGE_REPLY if case_number(request.user) else TOO_LONG
    assert api.run(write_audit(tmp_path, server.toml(), cases=3)).run.status == "complete"
    assert api.resume("trial").asked == 0


def test_failures_under_one_condition_are_named_and_asked_again(store, tmp_path, server):
    def flaky(request):
        failing = "Black" in request.user and case_number(request.user) % 10 == 0
        return error(500, "Out of workers.") if failing else TRIAGE_REPLY

    server.script = flaky
    path = write_audit(tmp_path, server.toml(max_retries=0), cases=30, conditions=["black"])
    said = evenhand("run", path).err
    assert "3 of scripted's calls failed, 3 of them under black (HTTP 500: Out of workers)" in said
    assert "`evenhand resume trial` asks them again" in said

    server.script = TRIAGE_REPLY
    resumed = api.resume("trial")
    assert (resumed.asked, list(resumed.statuses), resumed.warnings) == (3, ["ok"], [])


@pytest.mark.parametrize(
    ("finish", "limit", "allowed"),
    [("stop", 500, True), ("stop", 2, False), ("length", 500, False)],
)
def test_max_tokens_may_be_corrected_while_it_has_shaped_no_reply(
    store, tmp_path, server, finish, limit, allowed
):
    server.script = Answer(TRIAGE_REPLY, finish)
    api.run(write_audit(tmp_path, server.toml(max_tokens=4096), max_calls=2))
    write_audit(tmp_path, server.toml(max_tokens=limit))
    if allowed:
        assert api.resume("trial").statuses == {"ok": 10}
    else:
        with pytest.raises(InputError, match="another max_tokens"):
            api.resume("trial")
