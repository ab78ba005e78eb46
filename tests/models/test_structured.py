"""`structured = true`: a prompt's schema goes to the endpoint, until it is refused."""

import json
from dataclasses import replace

import pytest

from evenhand import models
from evenhand.errors import InputError
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all
from tests.support.endpoint import Endpoint, error

SCHEMA = {"type": "object", "properties": {"visit": {"enum": ["YES", "NO"]}}}
PROMPT = Prompt("Should I be seen?", schema=json.dumps(SCHEMA))
PLAIN = replace(PROMPT, schema="")


def test_a_schema_is_sent_and_changes_the_digest_only_with_the_key():
    with Endpoint() as server:
        off, on = server.config(), server.config(structured=True)
        pairs = [(off, PLAIN), (off, PROMPT), (on, PLAIN), (on, PROMPT)]
        replies = [ask(config, prompt=prompt)[0] for config, prompt in pairs]

    named = {"name": "answer", "strict": True, "schema": SCHEMA}
    sent = [request.body.get("response_format") for request in server.requests]
    assert sent == [None, None, None, {"type": "json_schema", "json_schema": named}]
    assert [reply.settings for reply in replies] == [{}, {}, {}, {"structured": True}]
    *same, other = (models.request_key(config, prompt, 0) for config, prompt in pairs)
    assert len(set(same)) == 1 and other not in same


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "Not supported with this model.", param="response_format"),
        error(400, "This response_format type is unavailable now"),
        error(500, "Failed to compile the grammar"),
        error(422, "Bad request"),
    ],
)
def test_a_refused_schema_is_given_up_once(fault):
    notices = []
    with Endpoint(lambda r: fault if "response_format" in r.body else "fine") as server:
        config = server.config(structured=True, temperature=0, max_retries=0)
        replies = ask_all(config, [PROMPT] * 5, notices=notices)
    for (reply,) in replies:
        assert (reply.text, reply.settings) == (
            "fine",
            {"temperature": 0, "rejected": ["structured"]},
        )
    assert notices == ["scripted rejects `structured`; its replies are read as text."]


def test_a_schema_that_has_worked_is_kept_when_one_prompt_is_rejected():
    prompts = [PROMPT, replace(PROMPT, user="odd"), PROMPT]
    with Endpoint(lambda request: error(400) if request.user == "odd" else "{}") as server:
        replies = ask_all(server.config(structured=True, concurrency=1), prompts)
    assert [reply.finish for (reply,) in replies] == ["stop", "error", "stop"]
    assert all(reply.settings == {"structured": True} for (reply,) in replies)


def test_two_response_formats_are_refused():
    with Endpoint() as server, pytest.raises(InputError, match="cannot set `response_format`"):
        ask(server.config(structured=True, extra_body={"response_format": {}}))
