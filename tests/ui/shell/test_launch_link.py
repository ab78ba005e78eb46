"""The default dashboard opens only from the link that it prints."""

import http.client
import os
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from evenhand.paths import app_folder
from evenhand.ui.parts import launch_link
from tests.support.browser import browser, dashboard, printed_link
from tests.support.endpoint import free_port

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def ask(link, path, method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(link).netloc, timeout=120)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read().decode()


def cookie_of(link):
    return ask(link, f"/?{urlsplit(link).query}")[1]["set-cookie"].split(";")[0]


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    with dashboard(tmp_path_factory.mktemp("link") / "store.duckdb") as printed:
        yield printed


@pytest.mark.parametrize(
    "request_line",
    [
        "GET /",
        "GET /cases?run=example-qa",
        "GET /?token=",
        "GET /?token=0123",
        "GET /?token=%C3%A9",
        "GET /media/0123.csv",
        "GET /media/_stcore/health",
        "GET /_stcore/metrics",
        "PUT /_stcore/upload_file/a/b",
    ],
)
def test_without_the_link_every_address_says_where_it_is(link, request_line):
    method, path = request_line.split()
    status, headers, page = ask(link, path, method)
    assert status == 403
    assert "in the terminal" in page and "--no-login" in page
    assert link.partition("=")[2] not in f"{headers}{page}"


def test_the_websocket_needs_the_cookie_and_health_checks_do_not(link):
    cookie = cookie_of(link)
    assert ask(link, "/_stcore/stream", **UPGRADE)[0] == 403
    assert ask(link, "/_stcore/stream", Cookie=cookie[:-1], **UPGRADE)[0] == 403
    assert ask(link, "/_stcore/stream", Cookie=cookie, **UPGRADE)[0] == 101
    assert ask(link, "/_stcore/health")[0] == 200


def test_the_token_leaves_the_address_and_the_rest_stays(link):
    status, headers, _ = ask(link, f"/cases?run=a&{urlsplit(link).query}&model=b&model=c")
    assert (status, headers["location"]) == (303, "/cases?run=a&model=b&model=c")
    assert "HttpOnly" in headers["set-cookie"]
    assert ask(link, "/?token=old", Cookie=cookie_of(link))[1]["location"] == "/"


def test_streamlit_run_prints_a_link_of_its_own(link, store, tmp_path):
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={free_port()}"]
    env = os.environ | {"EVENHAND_STORE": str(store.path)}
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(command, cwd=app_folder(), env=env, stdout=log) as process,
    ):
        try:
            other = printed_link(process, tmp_path / "log")
            assert ask(other, f"/?{urlsplit(link).query}")[0] == 403
            assert ask(other, "/", Cookie=cookie_of(link))[0] == 403
            # A browser keeps one cookie of a name, whatever the port.
            jar = dict(cookie_of(one).split("=") for one in (link, other))
            both = "; ".join(map("=".join, jar.items()))
            assert [ask(one, "/", Cookie=both)[0] for one in (link, other)] == [200, 200]
        finally:
            process.terminate()


def test_the_browser_is_started_on_a_private_file_and_not_on_the_token(tmp_path, monkeypatch):
    link, seen = launch_link.to("http://127.0.0.1:8501"), []

    def opened(argument):
        page = Path(url2pathname(urlsplit(argument).path))
        seen.extend([argument, page.read_text(), stat.S_IMODE(page.parent.stat().st_mode)])

    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(launch_link.webbrowser, "open", opened)
    monkeypatch.setattr(launch_link, "_BROWSER_SECONDS", 0)
    launch_link.open_in_browser(link)
    argument, page, mode = seen
    assert link.partition("=")[2] not in argument
    assert link in page and mode == 0o700
    assert not list(tmp_path.glob("evenhand-*"))


@pytest.mark.browser
def test_one_visit_serves_reloads_new_tabs_and_links(link, tmp_path, monkeypatch):
    with browser(link.partition("/?")[0]) as tab:
        tab.page.goto(tab.url)
        assert "Open Evenhand from its link" in tab.page.inner_text("body")

        def opened(file):
            tab.page.goto(file, wait_until="commit")
            tab.page.wait_for_url(f"{tab.url}/**")

        monkeypatch.setattr(Path, "home", lambda: tmp_path)
        monkeypatch.setattr(launch_link.webbrowser, "open", opened)
        monkeypatch.setattr(launch_link, "_BROWSER_SECONDS", 0)
        launch_link.open_in_browser(link)
        tab.settle()
        tab.menu("Cases")
        sent = tab.page.url
        assert "/cases" in sent and "token" not in sent
        assert tab.page.reload().ok
        assert tab.page.context.new_page().goto(sent).ok
        tab.assert_clean()
