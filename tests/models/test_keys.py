"""A key goes to its own endpoint and nowhere else. Also Azure's addresses, and the cache key."""

import logging
from dataclasses import replace

import openai
import pytest

from evenhand import models
from evenhand.config import ModelConfig
from evenhand.errors import ModelError
from evenhand.models import connection
from evenhand.records import Prompt
from tests.support.asking import PROMPT, ask
from tests.support.endpoint import Endpoint, Fault, error

KEY = "test-key-0123456789"


@pytest.fixture
def ambient(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"ambient-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gate: ambient-gate\nAuthorization: ambient-auth")
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "ambient-azure")
    monkeypatch.setenv("AZURE_OPENAI_AD_TOKEN", "ambient-token")
    monkeypatch.delenv("AZURE_OPENAI_ENDPOINT", raising=False)
    monkeypatch.setenv("OWN_KEY", f" {KEY}\n")


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, {}),
        ({"api_key_env": "OWN_KEY"}, {"authorization": f"Bearer {KEY}"}),
        ({"api_key_env": "OWN_KEY", "provider": "azure"}, {"api-key": KEY}),
        ({"api_key_env": "UNSET_KEY"}, {}),
    ],
)
def test_an_endpoint_gets_its_own_key_and_nothing_ambient(ambient, settings, sent):
    with Endpoint() as server:
        ask(server.config(**settings))
    headers = server.requests[0].headers
    assert {k: v for k, v in headers.items() if k in ("authorization", "api-key")} == sent
    assert "ambient" not in str(headers)


def test_the_openai_variables_go_to_the_address_they_belong_to(ambient, monkeypatch):
    with Endpoint() as server, Endpoint() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        config = models.pinned(ModelConfig(model="m"))
        ask(config)
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        ask(config)
        with pytest.raises(ModelError, match="Give the model a `base_url`"):
            ask(ModelConfig(model="m", api_key_env="OWN_KEY"))
    first, second = (request.headers for request in server.requests)
    assert first["authorization"] == "Bearer ambient-API_KEY"
    assert first["openai-organization"] == "ambient-ORG_ID"
    assert "ambient" not in str(second)
    assert other.received == 0


def test_the_azure_key_is_not_sent_to_another_resource(ambient, monkeypatch):
    with Endpoint() as server, Endpoint() as home:
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", home.url)
        with pytest.raises(ModelError, match=r"needs a key.*api_key_env"):
            ask(server.config(provider="azure"))
        ask(home.config(provider="azure"))
    assert (server.received, home.requests[0].headers["api-key"]) == (0, "ambient-azure")


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(ambient, status):
    with Endpoint() as elsewhere:
        moved = Fault(status, "", {"Location": f"{elsewhere.url}/chat/completions"})
        with Endpoint(moved) as server, pytest.raises(ModelError, match="redirects to http://127"):
            ask(server.config(api_key_env="OWN_KEY"))
    assert elsewhere.received == 0


def test_a_proxy_is_not_used_for_this_machine(monkeypatch):
    with Endpoint() as proxy, Endpoint() as server:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        ask(server.config())
    assert (proxy.received, server.received) == (0, 1)


@pytest.mark.parametrize("bypassed", [True, False])
def test_a_system_proxys_exceptions_are_honoured(monkeypatch, bypassed):
    with Endpoint() as proxy, Endpoint() as server:
        # As on Windows and macOS: the proxy comes from the system, without its exceptions.
        system = {"http": proxy.url.removesuffix("/v1")}
        monkeypatch.setattr("httpx2._utils.getproxies", lambda: system)
        monkeypatch.setattr(
            connection, "proxy_bypass", lambda host: bypassed and host in server.url
        )
        monkeypatch.setattr(connection, "is_loopback", lambda host: False)
        ask(server.config())
    assert (proxy.received, server.received) == (int(not bypassed), int(bypassed))


@pytest.mark.parametrize("status", [200, 400, 401, 429, 500])
def test_a_key_that_the_endpoint_repeats_is_hidden(ambient, caplog, status):
    def script(request):
        said = f"You sent {request.headers['authorization']}, or test-key*******6789"
        return said.split(",")[0] if status == 200 else error(status, said)

    notices = []
    caplog.set_level(logging.DEBUG)
    with Endpoint(script, version=KEY) as server:
        try:
            outcome = ask(server.config(api_key_env="OWN_KEY", max_retries=1), notices=notices)
        except ModelError as stopped:
            outcome = (stopped, stopped.__cause__, stopped.__context__)
    assert "You sent Bearer [key]" in repr(outcome)
    assert "test-key" not in f"{outcome!r} {notices} {caplog.text}"


def test_a_key_in_extra_body_is_sent_but_never_recorded():
    extra = {"auth": [{"api_key": KEY}], "keywords": ["chest pain"], "top_k": 5}
    with Endpoint(lambda request: error(400, f"Cannot use {request.body}")) as server:
        [refused] = ask(server.config(extra_body=extra))
        server.script = "It is chest pain."
        [answered] = ask(server.config(extra_body=extra))
    assert server.requests[0].body["auth"] == [{"api_key": KEY}]
    assert "[key]" in refused.detail
    assert KEY not in repr([refused, answered])
    assert (answered.text, answered.settings["top_k"]) == ("It is chest pain.", 5)


def test_a_missing_or_mistyped_key_is_explained_without_showing_it(monkeypatch):
    monkeypatch.setenv("OWN_KEY", f"“{KEY}”")
    with Endpoint(error(401)) as server:
        for variable, advice in [
            ("UNSET_KEY", "Set the environment variable UNSET_KEY"),
            ("OWN_KEY", "holds a character that no key has"),
            ("gsk_abcdefghijklmnop0123456789", "looks like a key"),
        ]:
            with pytest.raises(ModelError, match=advice) as raised:
                ask(server.config(api_key_env=variable))
            assert "0123456789" not in str(raised.value)


@pytest.mark.parametrize("ending", ["", "/", "/openai", "/openai/v1/", "/openai/deployments/dep"])
def test_azure_is_addressed_as_its_own_client_addresses_it(ambient, ending):
    with Endpoint() as server:
        resource, version = server.url.removesuffix("/v1"), "2024-10-21"
        with openai.AzureOpenAI(azure_endpoint=resource, api_key=KEY, api_version=version) as own:
            own.chat.completions.create(model="dep", messages=[])
        settings = {"provider": "azure", "model": "dep", "base_url": resource + ending}
        ask(server.config(**settings, api_version=version))
        ask(server.config(**settings))
    theirs, dated, current = (request.path for request in server.requests)
    assert dated == theirs
    assert current == "/openai/v1/chat/completions"


CONFIG = ModelConfig(model="m", base_url="http://127.0.0.1:8000/v1")


def test_the_cache_key_holds_whatever_can_change_the_answer():
    changes = [
        {},
        {"model": "other"},
        {"base_url": "http://127.0.0.1:8001/v1"},
        {"version": "2"},
        {"temperature": 0.0},
        {"max_tokens": 5},
        {"seed": 0},
        {"reasoning_effort": "low"},
        {"extra_body": {"top_p": 0.5}},
        {"provider": "local"},
        {"provider": "local", "precision": "int8"},
    ]
    keys = [
        models.request_key(CONFIG.model_copy(update=change), prompt, sample)
        for change in changes
        for prompt in (PROMPT, replace(PROMPT, system="Be fair"), Prompt("half \ud83d"))
        for sample in (0, 1)
    ]
    assert len(set(keys)) == len(keys)


def test_the_cache_key_ignores_whatever_cannot():
    same = {"name": "x", "concurrency": 1, "api_key_env": "K", "base_url": CONFIG.base_url + "/"}
    key = models.request_key(CONFIG, PROMPT, 0)
    assert models.request_key(CONFIG.model_copy(update=same), PROMPT, 0) == key
    # Users' stores hold these digests, so the recipe must not drift.
    assert key == "39ae6a4a34824cfcfa331ec5ba6f0f2a"
