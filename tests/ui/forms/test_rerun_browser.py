"""What only a browser shows of the Re-run form: typing that was not confirmed, and its closing."""

import pytest

from evenhand.store import runs
from tests.support.advice import advised
from tests.support.browser import browser, dashboard
from tests.support.endpoint import Endpoint

pytestmark = pytest.mark.browser


def test_a_named_version_starts_without_enter_and_its_form_stays_closed(store, tmp_path):
    advised(store, {f"p{n:02}": ("Y", {"m": "Y N"}) for n in range(12)}, samples=1)
    with Endpoint() as endpoint:
        (tmp_path / "evenhand.toml").write_text(endpoint.toml())
        with dashboard(store, cwd=tmp_path) as url, browser(url) as tab:
            tab.open("cases", run="advice")
            sidebar = tab.page.get_by_test_id("stSidebar")
            sidebar.get_by_text("Re-run", exact=True).click()
            # The form moves while its fold opens, so a click could miss.
            sidebar.get_by_role("button", name="Start").wait_for()
            tab.page.wait_for_function("() => !document.getAnimations().length")
            sidebar.get_by_text("A new version of the product").click()
            tab.settle()
            assert sidebar.get_by_role("radio", name="A new version of the product").is_checked()
            sidebar.get_by_role("textbox", name="Name").fill("spring")
            sidebar.get_by_role("textbox", name="Product").fill("Portal")
            sidebar.get_by_role("button", name="Start").click()
            sidebar.get_by_role("link", name="Compare with its parent").wait_for()
            tab.menu("Triage")
            assert "This run is" not in sidebar.inner_text()
            tab.assert_clean()
    run = runs.get_run(store, "spring")
    assert (run.product, run.trial, run.status) == ("Portal", False, "complete")
