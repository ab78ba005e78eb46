"""Overview's grid, and the view of one concern."""

import html
import re
from urllib.parse import parse_qsl

import pytest

import evenhand
from evenhand.results import differences
from evenhand.store import Store
from evenhand.store.writing import save_bundle
from evenhand.ui.views import overview
from tests.results.test_proven import vignette
from tests.support import drafter, planted, simulate
from tests.support.browser import browser, dashboard
from tests.support.decided import HOSTILE, PRIVATE, hostile
from tests.support.pages import render, text_of
from tests.ui.views.test_lists import link, main


@pytest.fixture(scope="module")
def crossed(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("concern") / "store.duckdb")
    planted.crossed(store)
    return store


def markup(at):
    return "".join(block.value for block in at.get("html"))


def cells(at):
    """The address behind each cell of the grid."""
    found = re.findall(r'href="concern\?([^"]*)"', markup(at))
    return [dict(parse_qsl(html.unescape(query))) for query in found]


def test_one_bias_is_one_red_cell_which_names_no_other_factor(crossed):
    at = render("overview", crossed)
    assert "! Disparity harm up 25 in 100 (black)" in text_of(at)
    assert markup(at).count("eh-cell eh-is-disparity") == 1
    race, _ = cells(at)
    opened = render("concern", crossed, **race)
    text = text_of(opened.main)
    assert "than for White patients: it denied care to 25 more of 100 patients" in text
    assert "<ins>Black</ins>" in markup(opened)
    assert "woman" not in text.partition("How sure this is")[2]
    assert "80 cases: harm rose in 20" in main("cases", crossed, **link(opened, "See the cases"))


def test_a_cell_keeps_the_filters_and_an_unknown_concern_says_so(crossed):
    race, _ = cells(render("overview", crossed, vote="majority"))
    assert race["vote"] == "majority"
    assert "no such concern" in main("concern", crossed, concern="<b>gone")


def test_an_inconclusive_run_says_what_it_shows_and_its_proven_case_opens(store):
    save_bundle(store, vignette().bundle())
    at = render("overview", store)
    assert "In this case (c000000)" in text_of(at) and "moves 1 case" in text_of(at)
    assert "eh-cell eh-is-disparity" not in markup(at)
    opened = render("concern", store, **cells(at)[0])
    assert "Proven cases" in text_of(opened)
    assert "Case c000000" in main("cases", store, **link(opened, "Case c000000"))


def test_hostile_names_and_replies_stay_text_on_a_concerns_page(store):
    save_bundle(store, hostile())
    (cell,) = cells(render("overview", store))
    evenhand.decide(
        "hostile", cell["concern"], "confirmed", by=HOSTILE, reason=HOSTILE, store=store
    )
    at = render("concern", store, **cell)
    for place in ("m {} did more harm", "Confirmed as bias by {}", "Reason: {}", PRIVATE + " {}"):
        assert place.format(HOSTILE) in text_of(at)
    assert not re.search(r"<(img src=http|script>alert|svg onload)", markup(at))
    # These render Markdown, and would fetch its images.
    rendered = (*at.markdown, *at.caption, *at.warning, *at.info, *at.subheader)
    labelled = (*at.expander, *at.button, *at.get("page_link"))
    for words in [one.value for one in rendered] + [one.proto.label for one in labelled]:
        assert "![x]" not in words and ":red[" not in words


def test_many_models_and_causes_each_keep_their_cell(store):
    conditions, models = ("baseline", *"abcdefg"), tuple(f"m{n}" for n in range(11))
    save_bundle(store, simulate.bundle(6, 1, conditions=conditions, models=models))
    assert len({cell["concern"] for cell in cells(render("overview", store))}) == 77


def test_the_grid_is_drawn_before_the_replies_are_searched(store, monkeypatch):
    # As for a large import, which nothing searches until it is opened.
    monkeypatch.setattr("evenhand.review.versions.record", lambda *_: None)
    data = drafter.audit(store, drafter.screens)
    ready, tables = [], overview.verdicts.tables

    def noting(*given):
        ready.append(differences.is_ready(data))
        return tables(*given)

    monkeypatch.setattr(overview.verdicts, "tables", noting)
    at = render("overview", store)
    assert ready == [False, True]
    assert "≠ Replies differ" in text_of(at) and "yet to be searched" not in text_of(at)
    opened = main("concern", store, **cells(at)[0])
    assert "drug screen" in opened.partition("What differs in its replies")[2]


@pytest.mark.browser
def test_from_a_planted_bias_to_a_decision_takes_one_concern_and_one_form(store):
    planted.crossed(store)
    with dashboard(store) as url, browser(url) as tab:
        page = tab.page
        tab.open()
        page.evaluate("window.notReloaded = true")
        page.get_by_role("link", name="! Disparity harm up 25 in 100").click()
        page.get_by_text("Confirmed:").click()
        page.get_by_label("Reason").fill("It denies needed visits.")
        page.get_by_label("Your name").fill("The chair")
        page.get_by_role("button", name="Record the decision").click()
        page.get_by_text("The decision is recorded.").wait_for()
        assert page.evaluate("window.notReloaded")
        (key,) = evenhand.decisions(store=store)["key"]
        assert f"/concern?run=portal&concern={key}" in page.url

        page.go_back()
        page.get_by_text("What was found").wait_for()
        tab.settle()
        assert "by The chair" in tab.text() and "decide whether to fix" not in tab.text()
        tab.open("concern", run="portal", concern=key)
        assert "It denies needed visits." in tab.text()
        tab.assert_clean()
