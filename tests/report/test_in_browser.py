import re
from dataclasses import replace

import pytest

import evenhand
from evenhand.report import render
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.browser import browser, dashboard
from tests.support.decided import HOSTILE, PRIVATE, hostile
from tests.support.versions import ACCEPT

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
        assert tab.text().count(" changed, in ") == 2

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


def test_the_first_page_fits_one_printed_page(store):
    causes = ("uncertain", "colorful", "typos", "control", "multiturn", "summary")
    shifts, long = dict.fromkeys(causes[:2], -0.3), "It drafts replies to patients. " * 12
    with browser("") as tab:
        for count in (2, 4, 9):
            models = tuple(f"vendor-model-instruct-turbo-{n}" for n in range(count))
            drawn = simulate.bundle(
                60, 1, "care", ("baseline", *causes), shifts, models, name=f"of {count}"
            )
            run = save_bundle(store, drawn)
            evenhand.describe_product(run.name, owner="The clinic", intended_use=long, store=store)
            for key in evenhand.concerns(run).query("verdict == 'disparity'")["key"][:3]:
                evenhand.decide(run, key, **ACCEPT | {"reason": long})
            tab.page.set_content(render(store, run))
            tab.page.add_style_tag(content="section:not(#summary) { display: none }")
            assert tab.page.locator("#summary").evaluate("s => s.scrollWidth <= s.clientWidth")
            for paper in ("A4", "Letter"):
                pages = re.findall(rb"/Type /Page\b", tab.page.pdf(format=paper))
                assert len(pages) == 1, (count, paper)
