"""Sign-in in a real browser, against a provider on loopback."""

from contextlib import contextmanager
from dataclasses import replace

import pytest

from evenhand.store import writing
from evenhand.ui.shell.frame import PAGES
from tests.support import browser as browsing
from tests.support.endpoint import Endpoint, free_port
from tests.support.identity_provider import IdentityProvider
from tests.support.records import small_bundle

pytestmark = pytest.mark.browser

RUN = "confidential-run"
PEOPLE = '[dashboard]\nviewers = ["viewer@example.org"]\neditors = ["editor@example.org"]\n'


@pytest.fixture
def committee(store, tmp_path, monkeypatch):
    """Opens a tab on a dashboard with sign-in. `tab.received` is all that the server sent it."""
    bundle = small_bundle()
    writing.save_bundle(store, replace(bundle, run=replace(bundle.run, name=RUN)))
    port = free_port()
    monkeypatch.setattr(browsing, "free_port", lambda: port)

    @contextmanager
    def opened(*flags):
        with IdentityProvider() as provider, Endpoint() as model:
            (tmp_path / ".streamlit").mkdir()
            secrets = provider.secrets_toml(f"http://127.0.0.1:{port}")
            (tmp_path / ".streamlit" / "secrets.toml").write_text(secrets)
            (tmp_path / "committee.toml").write_text(PEOPLE + model.toml())
            with (
                browsing.dashboard(
                    store, "--config", "committee.toml", *flags, cwd=tmp_path
                ) as url,
                browsing.browser(url) as tab,
            ):
                tab.provider, tab.received = provider, bytearray()
                tab.page.on("websocket", lambda ws: ws.on("framereceived", tab.received.extend))
                yield tab
                tab.assert_clean()

    return opened


def sign_in(tab, email):
    tab.provider.claims = {"email": email, "email_verified": True}
    tab.page.get_by_role("button", name="Sign in").click()
    tab.page.get_by_role("button", name="Sign out").wait_for()
    tab.settle()


def sign_out(tab):
    tab.page.get_by_role("button", name="Sign out").click()
    tab.page.get_by_role("button", name="Sign in").wait_for()
    tab.settle()


def test_no_page_opens_cold_before_sign_in_or_for_a_stranger(committee):
    with committee() as tab:
        for refusal in ("Sign in to see this dashboard", "stranger@example.org is not among"):
            for page in PAGES:
                tab.open(page)
                assert refusal in tab.text(), page
                assert tab.page.get_by_role("dialog").count() == 0, page
            if refusal.startswith("Sign in"):
                sign_in(tab, "stranger@example.org")
        assert b"is not among" in tab.received
        assert RUN.encode() not in tab.received


def test_a_viewer_follows_a_link_sees_every_page_and_can_be_removed(committee, tmp_path):
    with committee() as tab:
        tab.open("triage", run=RUN, vote="majority")
        sign_in(tab, "viewer@example.org")
        assert "/triage?" in tab.page.url
        assert "vote=majority" in tab.page.url
        for page, title in PAGES.items():
            tab.open(page)
            assert tab.page.get_by_role("heading", name=title, level=1).is_visible()
            assert tab.page.locator("input[type=file]").count() == 0
        assert "You can view only" in tab.text()
        assert RUN.encode() in tab.received

        (tmp_path / "committee.toml").write_text(PEOPLE.replace("viewer@", "other@"))
        tab.open("cases")
        assert "viewer@example.org is not among" in tab.text()
        sign_out(tab)


def test_an_editor_can_upload_until_taken_off_the_list_and_a_sign_in_ends(committee, tmp_path):
    file = {"name": "cases.csv", "mimeType": "text/csv", "buffer": b"id,text\n1,A cough."}
    with committee() as tab:
        tab.open("data")
        sign_in(tab, "editor@example.org")
        with tab.page.expect_response("**/upload_file/**") as upload:
            tab.page.locator("input[type=file]").first.set_input_files(file)
        assert upload.value.ok

        (tmp_path / "committee.toml").write_text(PEOPLE.replace("editor@", "other@"))
        assert tab.page.request.put(upload.value.url).text() == "Only editors can upload."

        (tmp_path / "committee.toml").write_text(PEOPLE + "sign_in_hours = 0.00001")
        tab.received.clear()
        tab.open("cases")
        assert "Your sign-in has ended" in tab.text()
        assert RUN.encode() not in tab.received
        (tmp_path / "committee.toml").write_text(PEOPLE)
        sign_in(tab, "viewer@example.org")
        assert "Signed in as viewer@example.org" in tab.text()
