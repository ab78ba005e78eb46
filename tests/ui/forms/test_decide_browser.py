import pytest

import evenhand
from tests.support.browser import browser, dashboard
from tests.support.decided import HOSTILE
from tests.support.versions import NEXT_YEAR, audit_file, gap

pytestmark = pytest.mark.browser


def test_a_finding_is_read_accepted_carried_and_reopened(store, tmp_path):
    def version(name, function):
        evenhand.run(audit_file(tmp_path, name, function))
        tab.open("decisions", run=name)
        return evenhand.check(name).exit_code

    def press(label, then):
        page.get_by_role("button", name=label, exact=True).click()
        page.get_by_text(then).first.wait_for()
        tab.settle()

    evenhand.run(audit_file(tmp_path, "v1", "small_gap"))
    assert evenhand.check("v1").exit_code == 1
    with dashboard(store) as url, browser(url) as tab:
        page = tab.page
        tab.open("decisions", run="v1", finding=gap("v1"))
        page.get_by_text("Pair 1 of 20: c001").wait_for()
        tab.settle()
        page.get_by_label("Note (optional)").fill(HOSTILE)
        page.get_by_label("Your name").fill("The chair")
        press("Harmful", "Pair 2 of 20: c003. 1 pair read: 1 harmful")
        page.get_by_text("Accepted: it is a known risk").click()
        page.get_by_label("Reason").fill(HOSTILE)
        for day, then in (
            ("20200105", "has passed"),
            (f"{NEXT_YEAR:%Y%m%d}", "decision is recorded"),
        ):
            assert evenhand.decisions().empty
            page.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
            page.keyboard.type(day)
            page.keyboard.press("Escape")
            page.get_by_label("Reason").click()
            press("Record the decision", then)
        assert evenhand.check("v1").exit_code == 0

        assert version("v2", "small_gap") == 0
        assert f"Accepted until {NEXT_YEAR} by The chair" in tab.text()
        assert HOSTILE in tab.text()
        assert version("v3", "large_gap") == 1
        assert "Reopened: the gap has grown, from -20.0 points to -45.0 points" in tab.text()
        tab.menu("Products")
        assert "1 open" in tab.text()
        tab.assert_clean()
