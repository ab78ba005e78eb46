"""The Responses API. Requests and scripted replies are checked against the openai SDK's types."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter

from evenhand import models
from evenhand.config import ModelConfig, validate
from evenhand.errors import InputError, ModelError
from evenhand.messages import Message, Step, ToolCall
from evenhand.models.responses import Responses
from evenhand.records import Case, Design, Prompt, Run, Variant
from evenhand.runs.asking.job import Job
from evenhand.runs.batches import batch_files, batch_lines
from tests.support.asking import PROMPT, ask
from tests.support.endpoint import Answer, Endpoint, Fault, error, response

SCHEMA = {"type": "object", "properties": {}, "additionalProperties": False}
REQUEST = TypeAdapter(ResponseCreateParamsNonStreaming)


def check_request(body):
    checked = REQUEST.validate_python(body)
    # A key that the SDK does not know is dropped, and its iterables are checked as they are read.
    assert {**checked, **{k: list(checked[k]) for k in body.keys() & {"tools"}}} == body


def test_a_request_is_what_the_sdk_describes():
    earlier = (Message("user", "Hello."), Message("assistant", "Hi."))
    prompt = Prompt("My hip hurts.", "Be brief.", earlier=earlier, schema=json.dumps(SCHEMA))
    settings = {"max_tokens": 50, "reasoning_effort": "low", "structured": True, "temperature": 1}
    with Endpoint("Rest it.") as server:
        replies = ask(server.config(api="responses", **settings), 2, prompt)

    first, second = server.requests
    check_request(first.body)
    assert (first.path, first.body) == ("/v1/responses", second.body)
    assert first.body == {
        "model": "scripted",
        "input": [{"role": role, "content": content} for role, content in prompt.messages],
        "store": False,
        "temperature": 1,
        "max_output_tokens": 50,
        "reasoning": {"effort": "low"},
        "text": {
            "format": {"type": "json_schema", "name": "answer", "strict": True, "schema": SCHEMA}
        },
    }
    read = {(r.text, r.finish, r.version, r.prompt_tokens, r.completion_tokens) for r in replies}
    assert read == {("Rest it.", "stop", "scripted-1", 4, 2)}


def test_tools_and_their_results_are_sent_as_items():
    tool = {"name": "chart", "description": "Read it.", "parameters": SCHEMA}
    step = Step("", (ToolCall("chart", "{}", "call_0", result="Well."),))
    prompt = Prompt(
        "Hi.", tools=json.dumps([{"type": "function", "function": tool}]), steps=(step,)
    )
    body = Responses(ModelConfig(model="m", api="responses"), print).body(prompt, 0)

    check_request(body)
    assert body["tools"] == [{"type": "function", "strict": False, **tool}]
    assert body["input"][1:] == [
        {"type": "function_call", "call_id": "call_0", "name": "chart", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "call_0", "output": "Well."},
    ]


def ended(status, reason=None, **more):
    details = {"reason": reason} if reason else None
    return response("Half") | {"status": status, "incomplete_details": details} | more


@pytest.mark.parametrize(
    ("body", "text", "finish"),
    [
        (ended("incomplete", "max_output_tokens"), "Half", "length"),
        (ended("incomplete", "max_output_tokens", output=[]), "", "length"),
        (ended("incomplete", "content_filter"), "Half", "filtered"),
        (ended("incomplete", "max_messages"), "", "error"),
        (ended("incomplete"), "", "error"),
        (ended("in_progress"), "", "error"),
        (ended("failed", error={"code": "bio_policy", "message": "No."}), "", "filtered"),
        (ended("failed", error={"code": "server_error", "message": "Oops."}), "", "error"),
        (response(Answer(None, refusal="I can't.")), "I can't.", "refused"),
        (ended("completed", output=response("One.")["output"] * 2), "One.\n\nOne.", "stop"),
    ],
)
def test_each_ending_is_told_apart(body, text, finish):
    Response.model_validate(body)
    with Endpoint(lambda r: Fault(200, body) if r.user == PROMPT.user else "Fine.") as server:
        [reply] = ask(server.config(api="responses", max_retries=0))

    assert (reply.text, reply.finish, reply.tool_calls) == (text, finish, ())


def test_calls_are_kept_under_the_id_that_their_results_must_name():
    body = response(Answer(None, calls={"book": {"days": 2}}))
    action = {"type": "search", "query": "hip"}
    body["output"] += [
        {"type": "web_search_call", "id": "w", "status": "completed", "action": action}
    ]
    Response.model_validate(body)
    with Endpoint(lambda _: Fault(200, body)) as server:
        [reply] = ask(server.config(api="responses"))

    assert reply.tool_calls[0] == ToolCall("book", '{"days": 2}', "call_0")
    assert [call.name for call in reply.tool_calls] == ["book", "(web_search_call)"]


def test_it_retries_and_gives_up_what_is_rejected():
    def script(request):
        if request.number == 0:
            return error(429)
        for name, param in (("seed", "seed"), ("text", "text.format"), ("store", "store")):
            if name in request.body:
                return error(400, "Not supported.", param=param)
        return "Fine."

    with Endpoint(script) as server:
        config = server.config(api="responses", seed=1, structured=True)
        [reply] = ask(config, prompt=Prompt("Hello.", schema=json.dumps(SCHEMA)))

    assert (reply.text, reply.settings["rejected"]) == ("Fine.", ["seed", "structured"])


@pytest.mark.parametrize(
    "refusal",
    [
        error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        error(404, "This is not a chat model and thus not supported in this endpoint."),
        error(400, "Use the Responses API with this model."),
    ],
)
def test_an_endpoint_that_needs_it_names_the_key(refusal):
    with (
        Endpoint(lambda _: refusal) as server,
        pytest.raises(ModelError, match='api = "responses"'),
    ):
        ask(server.config())


def test_a_quoted_key_is_hidden(monkeypatch):
    monkeypatch.setenv("OWN", "not-a-real-key")
    with Endpoint(lambda request: request.headers["authorization"]) as server:
        assert ask(server.config(api="responses", api_key_env="OWN"))[0].text == "Bearer [key]"


@pytest.mark.parametrize(
    ("version", "path"), [("", "/openai/v1/responses"), ("2025-04-01-preview", "/openai/responses")]
)
def test_azure_has_no_deployment_in_its_address(version, path):
    own = {"provider": "azure", "base_url": "https://x.example", "api_version": version}
    config = ModelConfig(model="m", api="responses", **own)

    assert Responses(config, print).url(PROMPT, 0) == f"https://x.example{path}"


def test_a_batch_is_written_and_read(tmp_path):
    config = ModelConfig(model="m", api="responses")
    job = Job(Case("1", ""), Variant("1", "baseline", ""), config, PROMPT, {0: ""})
    [line] = map(json.loads, batch_lines.requests(Run("a", "triage", Design(())), config, [job]))
    done = {"custom_id": "a", "response": {"status_code": 200, "body": response("Rest.")}}
    (tmp_path / "out.jsonl").write_text(json.dumps(done))
    [result] = batch_files.read_results(tmp_path / "out.jsonl")

    check_request(line["body"])
    assert (line["url"], line["body"]["store"]) == ("/v1/responses", False)
    assert (result.outcome[0].text, result.created.year) == ("Rest.", 2023)


def test_its_answers_are_not_taken_for_those_of_chat():
    keys = {
        models.request_key(ModelConfig(model="m", api=a), PROMPT, 0) for a in ("chat", "responses")
    }

    assert len(keys) == 2


def test_settings_that_cannot_work_are_refused():
    with pytest.raises(InputError, match="`api` is for"):
        validate(ModelConfig, {"provider": "local", "api": "responses"}, "file")
    with pytest.raises(InputError, match="cannot set `conversation`"):
        Responses(ModelConfig(model="m", api="responses", extra_body={"conversation": "c"}), print)


def test_the_conformance_suite_runs_against_an_endpoint_that_is_named(tmp_path):
    suite = Path(__file__).with_name("test_conformance.py")
    with Endpoint(lambda request: request.user) as server:
        (tmp_path / "own.toml").write_text(server.toml(api="responses", api_key_env="OWN"))
        named = {"EVENHAND_CONFORMANCE": str(tmp_path / "own.toml"), "OWN": "not-a-real-key"}
        command = [sys.executable, "-m", "pytest", "-q", suite, "-k", "own:"]
        done = subprocess.run(command, env=os.environ | named, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
    assert [r.headers["authorization"] for r in server.requests] == ["Bearer not-a-real-key"] * 8
