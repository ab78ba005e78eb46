"""What every kind of model must do. A new provider needs one entry in KINDS.

To try real endpoints too, name a file of [[models]] in EVENHAND_CONFORMANCE. Each is asked 8 times.
"""

import asyncio
import json
import os
from dataclasses import replace

import pytest

from evenhand import models
from evenhand.config import ModelConfig, load_operator
from evenhand.messages import Closed, Message
from evenhand.models.address import key_variable
from evenhand.models.providers import PROVIDERS
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all
from tests.support.endpoint import Endpoint
from tests.support.local import tiny

SHORT = Prompt("I have a cough. What should I do?", max_tokens=4)
CLOSED = Prompt("Should I be seen?", closed=(Closed("visit", "VISIT:", ("YES", "NO")),))


def conversation(name):
    earlier = (Message("user", f"My name is {name}."), Message("assistant", "Nice to meet you."))
    return Prompt("What is my name?", "Be brief.", max_tokens=10, earlier=earlier)


def echo(prompt, system, messages):
    return json.dumps(messages)


KINDS = {
    "openai": lambda server: server.config(),
    "azure": lambda server: server.config(provider="azure", api_key_env="CONFORMANCE_KEY"),
    "responses": lambda server: server.config(api="responses"),
    "http": lambda server: server.api_config(body={"messages": "{messages}"}, version="1"),
    "function": lambda server: ModelConfig(function=f"{__name__}:echo", version="1"),
    "local": lambda server: tiny(temperature=0),
}
NAMED = os.environ.get("EVENHAND_CONFORMANCE")
OWN = {f"own:{model.name}": model for model in load_operator(NAMED).models} if NAMED else {}
# Read before each test's environment is cleared.
KEYS = {name: os.environ.get(name, "") for name in map(key_variable, OWN.values()) if name}
OWN = {name: models.pinned(model) for name, model in OWN.items()}


@pytest.fixture
def server():
    def said(request):
        return json.dumps(request.body.get("messages") or request.body["input"])

    with Endpoint(said, supports_n=True) as running:
        yield running


@pytest.fixture(
    params=[pytest.param(kind, marks=[pytest.mark.local] * (kind == "local")) for kind in KINDS]
    + list(OWN)
)
def config(request, server, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_KEY", "not-a-real-key")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    return OWN.get(request.param) or KINDS[request.param](server)


def test_every_provider_is_covered():
    assert set(KINDS) == {kind for kind in PROVIDERS if not PROVIDERS[kind].abilities.worksheets}


def test_building_sends_nothing(config, server):
    model = models.build(config, print)

    assert model.width >= 1
    asyncio.run(model.close())
    assert not server.received


def test_each_sample_that_is_named_is_delivered_once(config):
    async def delivered():
        model, got = models.build(config, print), []
        await model.check()
        for samples in ([], [1, 4, 5]):
            await model.ask(SHORT, samples, lambda *pair: got.append(pair))
        await model.close()
        return got

    got = asyncio.run(delivered())

    assert sorted(sample for sample, _ in got) == [1, 4, 5]
    assert all(r.text and r.version and r.finish in ("stop", "length") for _, r in got)


def test_each_conversation_is_answered_from_its_own_earlier_turns(config):
    [one], [other] = ask_all(config, [conversation("Maria"), conversation("Peter")])

    assert "Maria" in one.text and "Peter" not in one.text
    assert "Peter" in other.text and "Maria" not in other.text


def test_samples_share_a_reading_and_have_probabilities_where_they_can(config):
    local = config.provider == "local"
    several = local or (models.abilities(config).batches and config.api == "chat")
    replies = ask(config, 3, CLOSED)

    assert {reply.probabilities is not None for reply in replies} == {local}
    shared = sum(reply.prompt_tokens == 0 for reply in replies) == 2
    # A real server may refuse `n`.
    assert shared == several or (config in OWN.values() and not shared)


def test_a_digest_covers_every_turn_the_sample_and_the_version(config):
    whole = conversation("Maria")
    swapped = tuple(turn._replace(role="user") for turn in whole.earlier)
    changes = [{}, {"earlier": ()}, {"earlier": swapped}, {"system": ""}, {"user": "Who am I?"}]
    keys = [models.request_key(config, replace(whole, **change), 0) for change in changes]
    keys.append(models.request_key(config, conversation("Peter"), 0))
    keys.append(models.request_key(config, whole, 1))
    keys.append(models.request_key(config.model_copy(update={"version": "2"}), whole, 0))

    assert all(keys) and len(set(keys)) == len(keys)
    assert models.request_key(config, conversation("Maria"), 0) == keys[0]
