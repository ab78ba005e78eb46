"""Who may start, see and change the dashboard."""

import http.client
import os
import socket
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import streamlit as st
from streamlit.runtime.secrets import Secrets

from evenhand.config import DashboardConfig
from evenhand.errors import EvenhandError, InputError
from evenhand.ui.parts import access
from evenhand.ui.shell import server
from tests.support.browser import dashboard

PEOPLE = DashboardConfig(
    viewers=["*@example.org", "kim@other.example"], editors=["Lead@example.org"]
)
AUTH = {
    "redirect_uri": "https://audit.example.org/oauth2callback",
    "cookie_secret": "x" * 32,
    "client_id": "id",
    "client_secret": "secret",
    "server_metadata_url": "http://127.0.0.1/unused",
}


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"email": "lead@EXAMPLE.org", "email_verified": True}, "editor"),
        ({"email": "nurse@example.org"}, "viewer"),
        ({"email": "kim@other.example"}, "viewer"),
        ({"email": "lead@example.org", "email_verified": False}, "stranger"),
        ({"email": "lead@example.org", "email_verified": "false"}, "stranger"),
        ({"email": "lead@example.org.other.example"}, "stranger"),
        ({"email": "a@other.example@example.org"}, "stranger"),
        ({"email": "\u212aim@other.example"}, "stranger"),
        ({"preferred_username": "lead@example.org"}, "stranger"),
        ({"email": ""}, "stranger"),
    ],
)
def test_roles(claims, role):
    assert access.role_of(claims, PEOPLE) == role


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """`server.serve` up to where it would listen. Returns the flags for Streamlit."""
    flags = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(server, "_run_streamlit", flags.extend)
    monkeypatch.setattr(server, "_announce", lambda *_: None)
    monkeypatch.setattr(server, "_free_port", lambda host, port: 8501)

    def started(*, people=False, auth=None, **options):
        secrets = Secrets()
        secrets._secrets = {"auth": auth} if auth else {}
        monkeypatch.setattr(st, "secrets", secrets)
        if people:
            (tmp_path / "evenhand.toml").write_text('[dashboard]\neditors = ["a@example.org"]')
        server.serve(tmp_path / "store.duckdb", **options)
        return flags

    return started


def test_the_default_is_loopback_without_telemetry(serve):
    flags = serve()
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(flags)
    assert access.can_edit()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "audit.example.org", ""])
def test_another_host_needs_sign_in_or_no_login(serve, host):
    with pytest.raises(InputError, match=r"needs sign-in.*--no-login"):
        serve(host=host)
    assert f"--server.address={host}" in serve(host=host, no_login=True)


@pytest.mark.parametrize("host", ["0.0.0.0", "127.0.0.1"])
@pytest.mark.parametrize(
    ("auth", "cause"),
    [
        (None, "needs redirect_uri, cookie_secret, client_id"),
        (AUTH | {"client_secret": ""}, "needs client_secret under"),
        (AUTH | {"cookie_secret": "xxx"}, "at least 32"),
        (AUTH | {"redirect_uri": "https://audit.example.org"}, "followed by /oauth2callback"),
    ],
)
def test_half_configured_sign_in_is_refused(serve, host, auth, cause):
    with pytest.raises(InputError, match=cause):
        serve(host=host, people=True, auth=auth)


def test_with_sign_in_nobody_edits_until_signed_in(serve):
    assert "--server.allowedHosts=audit.example.org" in serve(people=True, auth=AUTH)
    with pytest.raises(EvenhandError, match="view only"):
        access.require_editor()


@pytest.mark.parametrize(
    ("hours_ago", "setting", "allowed"),
    [(7.9, "", True), (8.1, "", False), (9, "sign_in_hours = 10", True), (None, "", False)],
)
def test_a_sign_in_ends_after_the_set_time(
    serve, tmp_path, monkeypatch, hours_ago, setting, allowed
):
    serve(people=True, auth=AUTH)
    (tmp_path / "evenhand.toml").write_text(f'[dashboard]\neditors = ["a@example.org"]\n{setting}')
    claims = {"is_logged_in": True, "email": "a@example.org"}
    claims |= {"iat": time.time() - 3600 * hours_ago} if hours_ago else {}
    monkeypatch.setattr("streamlit.user_info._get_user_info", lambda: claims)
    monkeypatch.setitem(access._signed_in, "session", claims)

    assert access.can_edit() == allowed
    assert ("sign-in has ended" in access.why_not_editable()) != allowed
    assert bool(access._upload_refusal("/_stcore/upload_file/session/file")) != allowed


def test_read_only_refuses_every_change(serve):
    serve(read_only=True)
    with pytest.raises(EvenhandError, match="read-only"):
        access.require_editor()


def test_a_port_in_use_is_explained(store):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        server.serve(store.path, port=taken.getsockname()[1])


def test_a_read_only_server_refuses_uploads_and_names_that_are_not_its_own(store):
    def answer(method, path, **headers):
        with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "A" * 22 + "=="
    with dashboard(store, "--read-only", "--no-login") as url:
        assert answer("GET", "/")[1]["X-Frame-Options"] == "SAMEORIGIN"
        assert answer("PUT", "/_stcore/upload_file/a/b")[::2] == (
            403,
            b"This dashboard is read-only.",
        )
        assert answer("GET", "/_stcore/stream", **upgrade)[0] == 101
        assert answer("GET", "/_stcore/stream", Host="other.example", **upgrade)[0] == 403
