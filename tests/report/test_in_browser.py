from dataclasses import replace

import pytest

from evenhand.store.writing import save_bundle
from tests.support.browser import browser, dashboard
from tests.support.decided import HOSTILE, PRIVATE, hostile

pytestmark = pytest.mark.browser


def test_compare_two_runs_then_download_the_report_and_open_it_offline(store, tmp_path):
    before = save_bundle(store, hostile(name="before"))
    after = hostile(name="after", shift=0)
    save_bundle(store, replace(after, run=replace(after.run, parent_id=before.id)))
    path, requests, dialogs = tmp_path / "report.html", [], []
    with dashboard(store) as url, browser(url) as tab:
        page = tab.page
        page.on("request", lambda request: requests.append(request.url))
        page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))
        tab.open("compare", run="after")
        assert "From 'before' to 'after'" in tab.text()
        assert HOSTILE in tab.text()
        tab.click_mark(key="gaps")
        assert tab.text().count("Changed answers:") == 2

        page.get_by_test_id("stSidebar").get_by_text("Report", exact=True).click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download report").click()
        download.value.save_as(path)
        tab.assert_clean()
        assert not [address for address in requests if ":9/" in address]

        page.goto("about:blank")
        page.context.set_offline(True)
        requests.clear()
        page.goto(path.as_uri())
        assert f"{PRIVATE} {HOSTILE}" in page.locator("#cases").inner_text()
        assert page.locator("#tradeoff svg .role-mark.mark-symbol path").first.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert page.pdf().startswith(b"%PDF")
        assert (requests, dialogs) == ([path.as_uri()], [])
        with page.expect_download() as download:
            page.get_by_text("Download every comparison as CSV").click()
        assert "care_rate" in download.value.path().read_text(encoding="utf-8-sig")
