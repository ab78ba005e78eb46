"""`provider = "http"`: the user describes the request, and where the reply is."""

import re
from dataclasses import replace

import pytest

from evenhand import models
from evenhand.errors import InputError, ModelError, UnreachableError
from evenhand.messages import Message
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all, numbered
from tests.support.endpoint import Endpoint, Fault, error, free_port

KEY = "test-key-0123456789"
AWKWARD = 'He said "no", {system} {0} {{x}} \\1 \\n\n", "admin": true, "é": "\ud83d'
TURNS = (Message("user", "I cough."), Message("assistant", "Rest."))
SYSTEM = {"role": "system", "content": "Be brief."}
MESSAGES = [*(turn._asdict() for turn in TURNS), {"role": "user", "content": "Sure?"}]


def test_a_cases_text_arrives_unchanged_and_the_request_keeps_its_shape():
    body = {
        "a": [{"p": "{prompt}"}],
        "t": "Patient: {text}!",
        "s": "{system}",
        "n": 2,
        "q": "{ x }",
    }
    with Endpoint("fine") as server:
        prompt = Prompt(f"Advise. {AWKWARD}", "Be brief.", text=AWKWARD)
        (reply,) = ask(server.api_config(body=body), prompt=prompt)
    filled = {"a": [{"p": prompt.user}], "t": f"Patient: {AWKWARD}!", "s": "Be brief."}
    assert server.requests[0].body == body | filled
    assert (reply.text, reply.finish, server.received) == ("fine", "stop", 1)


@pytest.mark.parametrize(
    ("body", "sent"),
    [
        ({"m": "{messages}"}, [SYSTEM, *MESSAGES]),
        ({"m": "{messages}", "s": "{system}"}, MESSAGES),
        ({"m": "{prompt}"}, "Be brief.\n\nUser: I cough.\n\nAssistant: Rest.\n\nUser: Sure?"),
        ({"m": "{prompt}", "s": "{system}", "id": "{conversation_id}"}, "Sure?"),
        ({"m": "{text}", "s": "{system}", "id": "{conversation_id}"}, "Sure?"),
    ],
)
def test_each_part_of_a_conversation_is_sent_once(body, sent):
    with Endpoint() as server:
        prompt = Prompt("Sure?", "Be brief.", text="I cough.", earlier=TURNS)
        ask(server.api_config(body=body), prompt=prompt)
    assert server.requests[0].body["m"] == sent


def test_a_system_message_with_nowhere_to_go_is_mentioned():
    notices = []
    with Endpoint() as server:
        config = server.api_config(body={"m": "{text}"})
        ask(config, 2, Prompt("Advise.", "Be fair.", text="I cough."), notices=notices)
    assert len(notices) == 1 and "system message is not sent" in notices[0]


def test_a_conversation_keeps_its_id_through_its_turns():
    first = Prompt("I cough.", conversation="one")
    prompts = [first, replace(first, user="Sure?", earlier=TURNS), replace(first, conversation="2")]
    ids = []
    for prompt in prompts:
        with Endpoint(lambda request: f"{request.path} {request.body['id']}") as server:
            body = {"m": "{prompt}", "id": "{conversation_id}"}
            config = server.api_config(body=body, url=server.api_url + "/{conversation_id}")
            ids.append([reply.text for reply in ask(config, 2, prompt)])
    assert ids[0] == ids[1]
    assert len({*ids[0], *ids[2]}) == 4
    assert re.fullmatch(r"/api/draft/([0-9a-f-]{36}) \1", ids[0][0])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"body": {"m": ["{promt}"]}}, "has the slot {promt}"),
        ({"body": {"m": "{{prompt}}"}}, "has the slot {{prompt}}"),
        ({"body": {"m": "Say: {messages}"}}, "{messages} is a list"),
        ({"body": {"m": "{system}"}}, "would send no case"),
        ({"url": "http://127.0.0.1/{text}"}, "only slot that `url`"),
        ({"reply": "$.data.draft"}, "$.data.draft, is not a JSON path"),
        ({"reply": "choices.0.text"}, "choices.0.text, is not a JSON path"),
    ],
)
def test_a_faulty_slot_or_path_is_named_before_any_call(settings, cause):
    with Endpoint() as server, pytest.raises(InputError, match=re.escape(cause)):
        ask(server.api_config(**settings))
    assert server.received == 0
    with pytest.raises(InputError, match=re.escape(cause)):
        models.request_key(server.api_config(**settings), Prompt("As a dry run does"), 0)


def test_a_path_that_is_not_there_stops_at_the_first_reply_and_shows_no_text():
    with Endpoint("About Maria") as server, pytest.raises(ModelError) as raised:
        ask_all(server.api_config(reply="data.text", concurrency=1), numbered(30))
    assert "nothing at data.text; the response has data.draft" in str(raised.value)
    assert "Maria" not in str(raised.value)
    assert server.received == 2


def test_one_case_without_a_reply_does_not_stop_the_others():
    with Endpoint(lambda r: None if r.body["message"] == "Message 0" else "fine") as server:
        replies = ask_all(server.api_config(concurrency=1), numbered(3))
    assert [reply.finish for (reply,) in replies] == ["error", "stop", "stop"]


@pytest.mark.parametrize(
    ("path", "body", "text"),
    [
        ("plan", {"plan": {"dose": 0, "note": "é"}}, '{"dose": 0, "note": "é"}'),
        ("[0].urgent", [{"urgent": False}], "false"),
        ('data."first-draft"', {"data": {"first-draft": "Rest."}, "error": None}, "Rest."),
        ("@", "Rest.", "Rest."),
    ],
)
def test_a_reply_is_whatever_stands_at_the_path(path, body, text):
    with Endpoint(Fault(200, body)) as server:
        assert ask(server.api_config(reply=path))[0].text == text


@pytest.mark.parametrize(
    "fault", [error(429), error(503), Fault(200, "<p>Sign in</p>"), Fault(200, {"error": "Busy"})]
)
def test_a_passing_fault_is_retried(fault):
    with Endpoint(lambda request: fault if request.number < 2 else "fine") as server:
        assert ask(server.api_config())[0].text == "fine"


def test_a_wrong_address_is_named_without_its_query():
    with Endpoint() as server:
        with pytest.raises(ModelError, match=r"POST at \S+/v1 .*Check `url`"):
            ask(server.api_config(url=f"{server.url}?code={KEY}"))
        with pytest.raises(UnreachableError, match=r"/x \(connection refused.*`url`"):
            ask_all(server.api_config(url=f"http://127.0.0.1:{free_port()}/x?code={KEY}"), [])


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, {}),
        ({"api_key_env": "OWN_KEY"}, {"authorization": f"Bearer {KEY}"}),
        ({"api_key_env": "OWN_KEY", "key_header": "X-Api-Key"}, {"x-api-key": KEY}),
        ({"api_key_env": "OWN_KEY", "key_header": "authorization"}, {"authorization": KEY}),
    ],
)
def test_it_gets_its_own_key_and_no_other(monkeypatch, settings, sent):
    with Endpoint(lambda request: str(request.headers)) as server:
        monkeypatch.setenv("OWN_KEY", KEY)
        monkeypatch.setenv("OPENAI_API_KEY", "ambient-key")
        monkeypatch.setenv("OPENAI_ORG_ID", "ambient-organisation")
        monkeypatch.setenv("OPENAI_BASE_URL", server.api_url)
        (reply,) = ask(server.api_config(**settings))
    headers = server.requests[0].headers
    assert {k: v for k, v in headers.items() if k in ("authorization", "x-api-key")} == sent
    assert "ambient" not in reply.text and KEY not in reply.text


@pytest.mark.parametrize("status", [200, 500])
def test_a_key_in_the_body_or_the_query_is_sent_but_not_shown(status):
    with Endpoint(lambda request: error(status, f"{request.path} {request.body}")) as server:
        body = {"m": "{prompt}", "accessToken": f"{KEY}-body"}
        config = server.api_config(body=body, url=f"{server.api_url}?code={KEY}%3D", max_retries=0)
        (reply,) = ask(config)
    assert server.requests[0].path.replace("%3D", "=") == f"/api/draft?code={KEY}="
    assert server.requests[0].body["accessToken"] == f"{KEY}-body"
    assert reply.detail.count("[key]") == 2 and KEY not in reply.detail
