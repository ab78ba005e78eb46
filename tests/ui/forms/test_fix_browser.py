import pytest

import evenhand
from tests.support import fixable
from tests.support.browser import browser, dashboard
from tests.support.endpoint import Endpoint

pytestmark = pytest.mark.browser


def test_a_concern_leads_to_a_proven_fix_and_a_decision_that_cites_it(store, tmp_path):
    with Endpoint(fixable.reply) as endpoint:
        evenhand.run(fixable.audit(tmp_path, endpoint))
        with dashboard(store, cwd=tmp_path) as url, browser(url) as tab:
            page = tab.page
            tab.open("concern", run="trial", concern=evenhand.concerns("trial")["key"][0])
            page.get_by_text("See what would be tried").click()
            page.get_by_text("That takes up to 552 calls").wait_for()
            tab.settle()
            page.get_by_role("button", name="Find a fix").click()
            page.get_by_text("To hand to the vendor").wait_for()
            tab.settle()
            assert "Use the checklist." in page.get_by_test_id("stCode").inner_text()
            page.get_by_text("Confirmed: ").click()
            page.get_by_label("Reason").fill("The gap is real, and the vendor has a fix.")
            page.get_by_label("Your name").fill("The chair")
            page.get_by_role("button", name="Record the decision").click()
            page.get_by_text("The decision is recorded").wait_for()
            tab.settle()
            page.get_by_test_id("stSidebar").get_by_role("combobox").first.click()
            assert page.get_by_role("option").all_inner_texts() == ["trial"]
            page.keyboard.press("Escape")
            page.get_by_role("link", name="Compare its answers").click()
            page.get_by_text("on 84 shared cases").first.wait_for()
            tab.assert_clean()
    assert "trial (checklist, proof)" in evenhand.decisions()["mitigation"].item()
