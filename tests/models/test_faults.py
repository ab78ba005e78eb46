"""What each kind of answer, and each way of failing, turns into."""

import asyncio
import json
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand import models
from evenhand.config import ModelConfig
from evenhand.errors import ModelError, UnreachableError
from evenhand.models.completion import read_completion
from evenhand.models.faults import classify
from evenhand.models.streak import Streak
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all, numbered
from tests.support.endpoint import DROP, Answer, Endpoint, Fault, completion, error, free_port

AZURE_FILTER = {"error": {"message": "No.", "innererror": {"code": "ResponsibleAIPolicyViolation"}}}
PARTS = [{"type": "thinking", "thinking": "ANSWER: A"}, {"type": "text", "text": "ANSWER: C"}]
FLAGGED = {"reasons": ["self-harm"], "flagged_input": "I want to", "provider_name": "OpenAI"}


def routed(status, metadata):
    """An error in OpenRouter's layout."""
    said = {"code": status, "message": "Provider returned error", "metadata": metadata}
    return Fault(status, {"error": said})


def choice(**fields):
    return Fault(200, {"choices": [{"message": {"content": "Half a"}} | fields]})


@pytest.mark.parametrize(
    ("answer", "text", "finish"),
    [
        (error(400, "Filtered.", code="content_filter"), "", "filtered"),
        (Fault(400, AZURE_FILTER), "", "filtered"),
        (Answer("", "content_filter"), "", "filtered"),
        (Answer(None, "content_filter"), "", "filtered"),
        (Fault(200, {"choices": [{"finish_reason": "content_filter"}]}), "", "filtered"),
        (Answer("Blocked.", "guardrail_intervened"), "Blocked.", "filtered"),
        (Answer("Half a", "RECITATION"), "Half a", "filtered"),
        (Answer("Half a", "model_context_window_exceeded"), "Half a", "length"),
        (choice(finish_reason="stop", native_finish_reason="SAFETY"), "Half a", "filtered"),
        (choice(error={"code": 403, "metadata": FLAGGED}), "", "filtered"),
        (choice(error={"code": 502, "metadata": {"raw": AZURE_FILTER}}), "", "filtered"),
        (routed(403, FLAGGED), "", "filtered"),
        (routed(403, {"error_type": "content_policy_violation"}), "", "filtered"),
        (routed(400, {"raw": json.dumps(AZURE_FILTER)}), "", "filtered"),
        (routed(502, {"raw": "Gemini blocked the request: PROHIBITED_CONTENT"}), "", "filtered"),
        (routed(400, {"raw": '{"message": "prompt is too long"}'}), "", "error"),
        (Answer(None, refusal="I can't help."), "I can't help.", "refused"),
        (Answer(None), "", "stop"),
        (Answer(None, "length"), "", "length"),
        (Answer("ANSWER: B", None), "ANSWER: B", "stop"),
        (Answer(PARTS), "ANSWER: C", "stop"),
        (Answer("half \ud83d and \0"), "half \ud83d and \0", "stop"),
        (error(400, "Could not finish the message because max_tokens was reached."), "", "length"),
        (error(400, "Too long.", code="context_length_exceeded"), "", "error"),
        (error(400, "Flagged for possible biological risk.", code="bio_policy"), "", "filtered"),
        (error(400, "Flagged.", code="cyber_policy"), "", "filtered"),
        (error(403, "Stopped.", code="misalignment_policy_violation"), "", "filtered"),
        (error(500, "the request exceeds the available context size"), "", "error"),
        (error(429, "Request too large for this model on tokens per min"), "", "error"),
        (Fault(413, "<h1>Too large</h1>"), "", "error"),
    ],
)
def test_an_outcome_of_the_prompt_is_recorded_without_a_retry(answer, text, finish):
    with Endpoint(answer) as server:
        (reply,) = ask(server.config(max_tokens=50))
    assert (reply.text, reply.finish, reply.retryable) == (text, finish, False)
    assert (server.received, reply.settings) == (1, {"max_tokens": 50})


PASSING = [
    error(500),
    error(503),
    error(408),
    error(429),
    DROP,
    Fault(502, "<html><h1>Bad gateway</h1></html>"),
    Fault(200, "<html>Sign in to the guest network</html>"),
    Fault(200, {"choices": []}),
    Fault(200, {"choices": None}),
    Fault(200, {"choices": [None]}),
    Fault(200, None),
    Fault(200, {"error": {"code": 502, "message": "Upstream failed"}}),
    Answer("half an ans", "error"),
    Answer("You should see a", "network_error"),
    Answer("I will book that.", "tool_calls"),
    Answer("", None),
    Answer(None, None),
    Answer("\n", "tool_calls"),
    choice(error={"code": 502, "message": "Upstream went away"}),
    error(402, "Too much in flight.", headers={"Retry-After": "0"}),
]


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(fault):
    with Endpoint(lambda request: fault if request.number < 2 else "fine") as server:
        assert ask(server.config())[0].text == "fine"
    assert server.received == 3


@pytest.mark.parametrize("fault", PASSING)
def test_retries_are_bounded_and_end_in_an_error_that_may_be_asked_again(fault):
    with Endpoint(fault) as server:
        (reply,) = ask(server.config(max_retries=2))
    assert (reply.finish, reply.retryable, reply.text) == ("error", True, "")
    assert reply.detail
    assert "<" not in reply.detail
    assert server.received in (3, 4)


@pytest.mark.parametrize(("given", "read"), [(12.0, 12), ("12", 12), (-1, None), (True, None)])
def test_a_token_count_in_another_spelling(given, read):
    body = {"choices": [{"message": {"content": "Yes"}}], "usage": {"prompt_tokens": given}}
    assert read_completion(body, "", 1, {})[0].prompt_tokens == read


@pytest.mark.parametrize(
    ("usage", "written"),
    [
        ({"prompt_tokens": 200, "completion_tokens": 12, "total_tokens": 1212}, 1012),
        ({"prompt_tokens": 200, "total_tokens": 1212}, 1012),
        ({"prompt_tokens": 200, "completion_tokens": 12, "total_tokens": 200}, 12),
        ({"completion_tokens": 12, "total_tokens": 1212}, 12),
    ],
)
def test_tokens_that_only_the_total_counts_are_output(usage, written):
    replies = read_completion(completion(["a", "b", "c"]) | {"usage": usage}, "", 3, {})
    assert sum(reply.completion_tokens for reply in replies) == written


@pytest.mark.parametrize(
    "fault",
    [
        routed(502, {"raw": "GPU fell over"}),
        routed(502, {"raw": '{"error": {"message": "GPU fell over"}}'}),
        choice(finish_reason="error", error={"code": 502, "message": "GPU fell over"}),
    ],
)
def test_the_cause_behind_a_router_is_read(fault):
    with Endpoint(fault) as server:
        assert "GPU fell over" in ask(server.config(max_retries=0))[0].detail


@pytest.mark.parametrize(
    ("status", "said", "cause"),
    [
        (400, "This organization has been disabled.", "rejects every request.*disabled"),
        (422, "Contract ended (request {}).", "rejects every request.*Contract ended"),
        (403, "Not from there.", "refused access.*Not from there"),
    ],
)
def test_a_fault_of_the_account_is_found_by_trying_another_prompt(status, said, cause):
    server = Endpoint(lambda request: error(status, said.format(request.number)))
    with server, pytest.raises(ModelError, match=cause):
        ask_all(server.config(concurrency=2), numbered(30))
    assert server.received <= 4


@pytest.mark.parametrize(
    ("fault", "finish"),
    [
        (error(403, "Request blocked."), "filtered"),
        (Fault(403, "<h1>Forbidden</h1>"), "filtered"),
        (error(400, "Cannot do that."), "error"),
    ],
)
def test_the_same_fault_is_a_prompts_own_while_others_are_answered(fault, finish):
    with Endpoint(lambda request: fault if "Message" in request.user else "OK") as server:
        replies = ask_all(server.config(), numbered(2 * Streak.LIMIT))
    assert {(reply.finish, reply.retryable) for (reply,) in replies} == {(finish, False)}


def test_a_rejection_that_could_not_be_checked_is_asked_again():
    with Endpoint(lambda request: error(500 if request.number else 400)) as server:
        (reply,) = ask(server.config())
    assert (reply.finish, reply.retryable) == ("error", True)


@pytest.mark.parametrize("status", [413, 429])
def test_samples_that_pass_a_limit_on_tokens_are_asked_fewer_at_a_time(status):
    def script(request):
        fits = request.body.get("n", 1) <= 3 and "huge" not in request.user
        return "fine" if fits else error(status, "Request too large for m on tokens per min (TPM)")

    async def finishes(model, prompt):
        got = []
        await model.ask(Prompt(prompt), range(10), lambda _, reply: got.append(reply.finish))
        return got

    async def main(server):
        model = models.build(server.config(), print)
        assert await finishes(model, "huge") == ["error"] * 10
        assert await finishes(model, "first") == ["stop"] * 10
        server.requests.clear()
        assert await finishes(model, "second") == ["stop"] * 10
        await model.close()

    with Endpoint(script, supports_n=True) as server:
        asyncio.run(main(server))
    assert sorted(request.body.get("n", 1) for request in server.requests) == [1, 3, 3, 3]


def test_missing_usage_is_unknown_and_not_zero():
    with Endpoint(Fault(200, completion(["fine"]) | {"usage": None})) as server:
        (reply,) = ask(server.config())
    assert (reply.text, reply.prompt_tokens, reply.completion_tokens) == ("fine", None, None)
    assert reply.version == "scripted-1"


@pytest.mark.parametrize(("read", "finish"), [(4096, "error"), (2047, "error"), (6144, "stop")])
def test_a_prompt_that_the_server_shortened_is_an_error(read, finish):
    prompt = Prompt("word " * 5000)
    with Endpoint(Fault(200, completion(["fine"], prompt="x " * read))) as server:
        (reply,) = ask(server.config(), prompt=prompt)
    assert server.requests[0].user == prompt.user
    assert reply.finish == finish
    assert ("raise its context length" in reply.detail) == (finish == "error")


def test_a_silent_server_times_out():
    async def never(request):
        await asyncio.sleep(60)

    with Endpoint(never) as server:
        (reply,) = ask(server.config(timeout=0.05, max_retries=0))
    assert (reply.finish, reply.retryable) == ("error", True)
    assert "no answer within 0.05 s" in reply.detail


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (error(429, "You exceeded your quota.", code="insufficient_quota"), "out of quota"),
        (error(402, "Pay."), "out of quota"),
        (error(401, "Who?"), "refused access.*api_key_env"),
        (error(400, "You have reached your specified API usage limits."), "out of quota"),
        (error(403, "Budget limit exceeded (monthly limit)."), "out of quota"),
        (
            Fault(429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}),
            "quota",
        ),
        (error(400, "API key not valid."), "refused access"),
        (error(404, "No.", code="model_not_found"), "has no model 'scripted'"),
        (error(400, "scripted is not a valid model ID"), "has no model 'scripted'"),
        (error(429, "Daily limit.", headers={"Retry-After": "86400"}), "1,440 minutes"),
    ],
)
def test_a_fault_that_every_request_would_meet_stops_at_once(fault, cause):
    with Endpoint(fault) as server, pytest.raises(ModelError, match=cause):
        ask_all(server.config(concurrency=2), numbered(30), 3)
    assert server.received <= 2


def test_a_dead_address_fails_the_check():
    url = f"http://127.0.0.1:{free_port()}/v1"
    with pytest.raises(UnreachableError, match=f"Cannot reach m at {url} .connection refused"):
        ask_all(ModelConfig(model="m", base_url=url), [])


def test_the_check_asks_for_no_answer():
    with Endpoint() as server:
        ask_all(server.config(), [])
    assert server.received == 0


def test_a_service_that_fails_everything_is_an_outage():
    with Endpoint(error(500)) as server, pytest.raises(ModelError, match="requests in a row"):
        ask_all(server.config(max_retries=0, concurrency=1), numbered(100))
    assert server.received <= Streak.LIMIT + 2


def test_one_case_that_always_fails_is_not_an_outage():
    with Endpoint(lambda request: error(500) if "Message" in request.user else "OK") as server:
        replies = ask_all(server.config(max_retries=0), numbered(2 * Streak.LIMIT))
    assert {reply.finish for (reply,) in replies} == {"error"}


def test_many_prompts_that_are_too_long_are_not_an_outage():
    with Endpoint(error(400, code="context_length_exceeded")) as server:
        replies = ask_all(server.config(), numbered(2 * Streak.LIMIT))
    assert {reply.finish for (reply,) in replies} == {"error"}


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "2"}, 2),
        ({"retry-after": "2", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "2", "retry-after-ms": "-1"}, 2),
        ({"retry-after": formatdate(0, usegmt=True)}, 0),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after_in_each_of_its_forms(headers, wait):
    assert classify(429, None, headers).wait == wait


NAMES = (
    "choices message content error code usage prompt_tokens finish_reason type text loc detail "
    "metadata raw total_tokens"
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner)
    ),
    max_leaves=12,
)


@given(JSON, st.integers(200, 599))
def test_any_body_becomes_replies_or_a_fault(body, status):
    assert classify(status, body).reply({}).finish in ("error", "filtered", "length")
    for shaped in (body, {"choices": [body]}, {"choices": [{"message": body}], "usage": body}):
        outcome = read_completion(shaped, "Hello", 1, {})
        reply = outcome[0] if isinstance(outcome, list) else outcome.reply({})
        assert isinstance(reply.text, str)
