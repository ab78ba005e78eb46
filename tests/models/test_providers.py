"""What particular services say, in the layouts that they say it in."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evenhand.config import ModelConfig
from evenhand.errors import ModelError
from evenhand.messages import ToolCall
from evenhand.models.completion import read_completion
from evenhand.models.faults import MOST_BYTES, classify
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all, numbered
from tests.support.endpoint import Answer, Endpoint, Fault, completion, error

BOOK = {"name": "book_visit", "arguments": '{"days": 2}'}
BOOKED = ToolCall(**BOOK)
CITED = {"type": "url_citation", "url_citation": {"url": "https://example.org/a"}}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA"}}


def said(finish="stop", **message):
    return Fault(200, {"choices": [{"message": message, "finish_reason": finish}]})


@pytest.mark.parametrize(
    ("answer", "text", "calls"),
    [
        (
            said("tool_calls", tool_calls=[{"id": "c1", "function": BOOK}]),
            "",
            [BOOKED._replace(id="c1")],
        ),
        (said(content="Noted.", tool_calls=[{"function": BOOK}] * 2), "Noted.", [BOOKED] * 2),
        (said("function_call", content=None, function_call=BOOK), "", [BOOKED]),
        (said(None, tool_calls=[{"function": BOOK}], function_call=BOOK), "", [BOOKED]),
        (said(tool_calls=[{"function": BOOK | {"arguments": {"days": 2}}}]), "", [BOOKED]),
        (
            said(tool_calls=[{"type": "custom", "custom": {"name": "page", "input": "ward 3"}}]),
            "",
            [ToolCall("page", "ward 3")],
        ),
        (
            said(content=[{"type": "tool_use", "name": "book_visit", "input": {"days": 2}}]),
            "",
            [BOOKED],
        ),
        (said(content="Hi", tool_calls=[{"x": 1}]), "Hi", [ToolCall("(unnamed)", '{"x": 1}')]),
        (said(content=[PICTURE]), "", [ToolCall("(image_url)", json.dumps(PICTURE))]),
        (
            said(content="Rest.", annotations=[CITED]),
            "Rest.",
            [ToolCall("(annotations)", json.dumps([CITED]))],
        ),
        (said(content="https://example.org/a", annotations=[CITED]), "https://example.org/a", []),
        (said(content="Rest.", tool_calls=[], function_call=None, annotations=[]), "Rest.", []),
        (said(audio={"transcript": "Rest.", "data": "AA"}), "Rest.", []),
        (said(content="Rest.", reasoning_content="Hm."), "Rest.", []),
    ],
)
def test_all_that_a_reply_holds_is_kept(answer, text, calls):
    with Endpoint(answer) as server:
        (reply,) = ask(server.config())
    assert (reply.text, reply.finish, list(reply.tool_calls)) == (text, "stop", calls)


@pytest.mark.parametrize(
    ("path", "text", "calls"),
    [
        ("data.draft", "Rest.", (BOOKED,)),
        ("data.absent", "", (BOOKED,)),
        ("data.tool_calls[0].function.name", "book_visit", ()),
        ("data.tool_calls", json.dumps([{"function": BOOK}]), ()),
    ],
)
def test_another_api_keeps_the_calls_that_its_reply_path_passes_over(path, text, calls):
    body = {"data": {"draft": "Rest.", "tool_calls": [{"function": BOOK}]}}
    with Endpoint(Fault(200, body)) as server:
        (reply,) = ask(server.api_config(reply=path))
    assert (reply.text, reply.tool_calls) == (text, calls)
    assert "store" not in server.requests[0].body


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (said(content="", reasoning_content="VISIT: YES"), "only in `reasoning_content`"),
        (said(content=None, reasoning="VISIT: YES"), "only in `reasoning`"),
        (Answer("You should see a", "upstream_timeout"), "finish reason, 'upstream_timeout'"),
        (Answer("Rest at home.", "OTHER"), "finish reason, 'other'"),
        (error(400, "max_tokens is too large: 9000."), "`max_tokens`"),
        (
            error(400, "'max_tokens' or 'max_completion_tokens' is too large: context length 4096"),
            "`max_tokens`",
        ),
        (
            error(400, "Over the context length (20 in the messages, 9000 in the completion)."),
            "`max_tokens`",
        ),
        (error(400, "Context length is 4096; you requested 9000 output tokens."), "`max_tokens`"),
    ],
)
def test_a_fault_is_named_whether_one_prompt_meets_it_or_all(answer, cause):
    with Endpoint(lambda request: answer if "cough" in request.user else "OK") as server:
        (reply,) = ask(server.config(max_tokens=9000))
        assert (reply.text, reply.finish, reply.retryable) == ("", "error", True)
        assert cause in reply.detail
        server.script = answer
        with pytest.raises(ModelError, match=cause):
            ask_all(server.config(max_tokens=9000, concurrency=2), numbered(30))
    assert server.received <= 5


@pytest.mark.parametrize(
    "body",
    [
        {"detail": [{"loc": ["body", "channel"], "msg": "is required"}]},
        {"errors": [{"field": "channel", "problem": "is required"}]},
        {"message": "Validation failed", "errors": {"channel": ["is required"]}},
        {"title": "Unprocessable", "invalid-params": [{"channel": "is required"}]},
        {"channel": ["is required"]},
    ],
)
def test_a_422_gives_its_explanation(body):
    with Endpoint(Fault(422, body)) as server, pytest.raises(ModelError) as raised:
        ask(server.api_config())
    assert raised.match("channel.*is required") and "account" not in str(raised.value)


def exhausted(quota, delay):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": delay}]
    return [{"error": {"code": 429, "message": "You exceeded your quota.", "details": details}}]


def test_gemini_says_in_the_body_how_long_to_wait_and_that_a_day_is_spent():
    fault = classify(429, exhausted("GenerateRequestsPerMinutePerProjectPerModel", "37.5s"))
    assert (fault.kind, fault.wait) == ("throttled", 37.5)
    daily = Fault(429, exhausted("GenerateRequestsPerDayPerProjectPerModel-FreeTier", "2s"))
    with Endpoint(daily) as server, pytest.raises(ModelError, match="today's quota"):
        ask(server.config())
    assert server.received == 1


@pytest.mark.parametrize(
    "fault",
    [
        Fault(400, [{"error": {"message": 'Unknown name "store": Cannot find field.'}}]),
        Fault(422, {"detail": [{"loc": ["body", "store"], "msg": "Extra inputs not permitted"}]}),
        error(400, "Unrecognized request argument supplied: store"),
        error(400, "Request contains an invalid argument."),
    ],
)
def test_an_endpoint_that_rejects_store_is_asked_without_it(fault):
    with Endpoint(lambda request: fault if "store" in request.body else "fine") as server:
        replies = ask_all(server.config(temperature=0.5, concurrency=4), numbered(20))
    assert all((r.text, r.settings) == ("fine", {"temperature": 0.5}) for (r,) in replies)
    assert server.received <= 26


def test_one_rejected_prompt_does_not_let_the_others_be_stored():
    fault = error(400, "Cannot parse 'went to the store today'")
    with Endpoint(lambda request: fault if request.number == 0 else "fine") as server:
        ask_all(server.config(concurrency=1), numbered(5))
        assert all(request.body["store"] is False for request in server.requests)
        ask(server.config(extra_body={"store": True}))
    assert server.requests[-1].body["store"] is True


def test_a_fingerprint_and_cached_tokens_are_kept():
    usage = {"prompt_tokens": 4, "cache_read_input_tokens": 900, "total_tokens": 905}
    body = completion(["a"]) | {"system_fingerprint": "fp_1", "usage": usage}
    (reply,) = read_completion(body, "", 1, {})
    assert (reply.fingerprint, reply.prompt_tokens, reply.completion_tokens) == ("fp_1", 904, 1)


def test_a_cut_system_message_has_no_answer_and_may_be_asked_again():
    body = completion(["Rest."]) | {"usage": {"prompt_tokens": 2048}}
    with Endpoint(Fault(200, body)) as server:
        (reply,) = ask(server.config(), prompt=Prompt("Hello", system="rule " * 3000))
    assert (reply.finish, reply.retryable) == ("error", True)
    assert reply.detail.startswith("the server cut the prompt")


@pytest.mark.parametrize("status", [200, 500])
def test_a_huge_response_is_an_error_at_the_stated_limit(status):
    with Endpoint(Fault(status, completion(["a" * MOST_BYTES]))) as server:
        (reply,) = ask(server.config())
    assert (reply.finish, server.received) == ("error", 1)
    assert "over 16 MB" in reply.detail


@pytest.mark.parametrize(("letters", "finish"), [(5, "stop"), (MOST_BYTES, "error")])
def test_a_compressed_response_is_measured_unpacked(letters, finish):
    packed = gzip.compress(json.dumps(completion(["a" * letters])).encode(), 1)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(packed)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (reply,) = ask(ModelConfig(model="m", base_url=f"http://127.0.0.1:{server.server_port}"))
        server.shutdown()
    assert (reply.finish, "16 MB" in reply.detail) == (finish, finish == "error")
