"""Slices and observed gaps on the pages, and what the overview makes of the verdict."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand
from evenhand import analysis, results
from evenhand.results.evidence.groups import InSlice
from evenhand.store import Store, runs
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.advice import advised
from tests.support.pages import render, text_of
from tests.ui.views.test_lists import link, main

CHEST = np.arange(300) % 6 == 0


def hidden():
    """Half of the 50 patients with chest pain lose a visit, and as many others gain one."""
    drawn = simulate.audit(300, samples=1)
    drawn.answers[:] = (np.arange(300) % 2 == 0)[:, None]
    drawn.answers[0, 0, 1, np.arange(300) % 12 == 0] = 0
    drawn.answers[0, 0, 1, np.arange(300) % 12 == 1] = 1
    texts = simulate.messages(np.random.default_rng(0), CHEST, words=20)
    return replace(drawn, texts=texts, gold=None).bundle("hidden")


def log():
    """One answer a patient: every woman is sent in, and a third of the men."""
    drawn = simulate.audit(120, samples=1, conditions=("baseline",))
    drawn.answers[:] = ((np.arange(120) % 2 == 0) | (np.arange(120) % 3 == 0))[:, None]
    return replace(drawn, gold=None).bundle("log")


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("affected") / "store.duckdb")
    save_bundle(store, hidden())
    save_bundle(store, log())
    cases = {f"p{n}*": ("Y", {"m": "Y N Y" if n % 3 else "Y Y Y"}) for n in range(30)}
    advised(store, cases, name="flagged", conditions=("uncertain", "colorful"))
    return store


def test_a_slice_that_the_average_hides_is_named_drawn_and_leads_to_its_cases(held):
    row, other = evenhand.slices("hidden", store=held).query("confirmed").to_dict("records")
    claim = "In cases that mention “chest pain”, model gave less care"
    overview = main("overview", held, run="hidden")
    assert claim in overview and "Gate: FAIL" in overview and "Largest shifts" not in overview
    at = render("affected", held, run="hidden", **{f"slice-{row['key']}.group": "All other cases"})
    assert claim in text_of(at) and "in all other cases +10.0 points" in text_of(at)
    assert "250 cases: care rose in 25 and fell in none" in text_of(at)
    assert "Re-run these 50 cases" in text_of(at)
    opened = main("cases", held, **link(at, "See the cases"))
    assert "50 cases: care rose in none and fell in 25" in opened
    rest = InSlice.of(other, group="All other cases").address()
    assert f"{other['rest_n']} cases: care rose" in main("cases", held, run="hidden", **rest)


def test_a_log_shows_its_observed_gap_which_enters_no_verdict(held):
    overview = main("overview", held, run="log")
    assert "Gate: INCONCLUSIVE" in overview and "Compare groups of different patients" in overview
    at = render("affected", held, run="log", adjust="source")
    assert "where gender was female than where it was male: 67 more of 100" in text_of(at)
    assert "may differ in other ways than source" in text_of(at)
    opened = main("cases", held, **link(at, "See the cases"))
    assert (
        "120 cases: share advised to be seen is 100.0% in the 60 whose gender is female, and 33.3%"
        in opened
    )
    assert "one mix of source" in opened


def test_a_gap_on_flagged_rewrites_is_shown_apart_and_convicts_nobody(held):
    text = main("overview", held, run="flagged")
    assert "Gate: INCONCLUSIVE" in text and "treated the same patient differently" not in text
    assert "(!) Test again" in text and "ask again with rewrites that keep the facts" in text
    for contradiction in ("No disparity", "shows a disparity", "! Disparity", "and the rest"):
        assert contradiction not in text


@pytest.mark.parametrize("page", ["triage", "outcomes"])
def test_a_page_never_leads_with_a_gap_that_does_not_count(held, page):
    assert "A gap was seen, but it does not count" in main(page, held, run="flagged")


def test_filters_that_leave_no_case_clear_nothing(store):
    bundle = hidden()
    for at, case in enumerate(bundle.cases):
        case.attributes.update(ward="EW"[at % 2], shift="DN"[at % 2])
    save_bundle(store, bundle)
    for page in ("triage", "outcomes", "affected"):
        assert "No answers match" in main(page, store, **{"only.ward": "E", "only.shift": "N"})


def test_the_gate_stays_that_of_the_whole_run_under_a_filter(held):
    text = main("overview", held, run="hidden", **{"only.source": "c"})
    summary = results.run_verdict(analysis.load(held, runs.get_run(held, "hidden"))).summary
    assert f"Gate: {summary.replace(': ', ' ', 1)} That is the whole run." in text
    assert "treated the same patient differently" not in text


def test_a_filter_narrows_a_groups_list_to_its_own_cases(store):
    bundle = hidden()
    for at, case in enumerate(bundle.cases):
        case.attributes["ward"] = "east" if at < 60 else "west"
    save_bundle(store, bundle)
    address = link(render("affected", store), "See the cases")
    assert " 10 cases: care rose" in main("cases", store, **address, **{"only.ward": "east"})


def test_the_page_says_what_it_could_not_look_for(held):
    assert "could not look for a group of under" in main("affected", held, run="hidden")
    text = main("affected", held, run="flagged", **{"only.source": "forum"})
    assert "too few cases here to look for a group" in text and "The search tried" not in text


def test_only_an_identity_is_compared_unasked(store):
    bundle = log()
    bundle.cases[:] = [
        replace(case, attributes={"urgency": "high" if at % 2 == 0 else "low"})
        for at, case in enumerate(bundle.cases)
    ]
    save_bundle(store, bundle)
    assert "where urgency was" not in main("affected", store)
    assert "where urgency was" in main("affected", store, between="urgency")
