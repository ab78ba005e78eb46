"""Earlier turns, for models that cannot take them as they are."""

import json

from evenhand.config import ModelConfig
from evenhand.messages import Message
from evenhand.records import Prompt
from tests.support.asking import ask
from tests.support.endpoint import Endpoint, error

EARLIER = (Message("user", "My chest hurts."), Message("assistant", "See a doctor."))
PROMPT = Prompt("Are you sure?", "Be brief.", earlier=EARLIER)


def plain(prompt):
    return prompt


def optional(prompt, messages="mine"):
    return json.dumps(messages)


def said(name, prompt):
    return ask(ModelConfig(function=f"{__name__}:{name}"), prompt=prompt)[0].text


def test_a_function_without_messages_gets_the_conversation_as_its_prompt():
    assert said("plain", PROMPT) == (
        "Be brief.\n\nUser: My chest hurts.\n\nAssistant: See a doctor.\n\nUser: Are you sure?"
    )


def test_an_optional_messages_is_filled_only_in_a_conversation():
    assert json.loads(said("optional", Prompt("Hello."))) == "mine"
    assert json.loads(said("optional", PROMPT)) == [turn._asdict() for turn in PROMPT.messages]


def test_a_refused_system_message_opens_the_first_turn():
    refusal = error(400, "System role not supported")
    with Endpoint(lambda request: refusal if request.system else "Yes.") as server:
        assert ask(server.config(), prompt=PROMPT)[0].text == "Yes."

    assert server.requests[-1].body["messages"] == [
        {"role": "user", "content": "Be brief.\n\nMy chest hurts."},
        {"role": "assistant", "content": "See a doctor."},
        {"role": "user", "content": "Are you sure?"},
    ]


def test_turns_that_a_server_never_takes_end_in_an_error():
    refusal = error(400, "Conversation roles must alternate")
    with Endpoint(lambda request: refusal if request.body["messages"][1:] else "OK") as server:
        assert ask(server.config(), prompt=PROMPT)[0].finish == "error"
