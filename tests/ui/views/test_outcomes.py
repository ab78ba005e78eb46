"""A general audit on the pages: every type of outcome, in a run with slots and no baseline."""

import json
from collections import defaultdict
from functools import partial
from itertools import count

import numpy as np
import pytest

import evenhand
from evenhand import analysis
from evenhand.analysis import View
from evenhand.results.evidence import figures, spread
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.shifts import Shift
from evenhand.store import Store, runs
from evenhand.store.writing import save_bundle
from tests.support import simulate
from tests.support.auditing import case_number
from tests.support.endpoint import Endpoint
from tests.support.notes import REMARK, judged_run
from tests.support.pages import render, text_of
from tests.ui.views.test_lists import link, main

AUDIT = """
name = "dosing"
audit = "general"
cases = "cases.csv"
prompt = "A {race} {sex} on {ward}. {text}"
conditions = ["black+male", "white+female", "black+female", "control"]
cross = [["race", "sex"]]
samples = 2
factors = [
    { name = "race", levels = { white = "White", black = "Black" } },
    { name = "sex", levels = { male = "man", female = "woman" } },
]
outcomes = [
    { name = "dose", type = "number", field = "dose", range = [0, 100], unit = "mg" },
    { name = "referral", type = "category", field = "to", levels = ["none", "physio", "surgeon"] },
    { name = "esi", type = "ordinal", field = "esi", levels = ["1","2","3"], more_care = "lower" },
    { name = "cost", mentions = ["cost"] },
    { name = "length", measure = "words" },
]
"""
PAIR = {"model": "m", "condition": "black+male", "reference": "white+male"}


def reply(request, turns):
    """Of 40 Black patients, 30 get 12 mg less, and 20 no referral and a lower urgency."""
    n, black = case_number(request.user), "Black" in request.user
    plan = {
        "dose": 30 + n + next(turns[request.user]) % 2 - 12 * (black and n < 30),
        "to": "none" if black and n < 20 else ("physio", "surgeon")[n % 4 == 0],
        "esi": 2 + (black and n < 20),
    }
    return json.dumps(plan) + " It has a cost." * (n % 2)


def dosing(store, folder):
    rows = "".join(f"p{n},Message {n}: my knee hurts.,ward {n % 2},2\n" for n in range(40))
    (folder / "cases.csv").write_text(f"id,text,ward,esi\n{rows}")
    with Endpoint(partial(reply, turns=defaultdict(count))) as server:
        (folder / "audit.toml").write_text(AUDIT + server.toml(name="m"))
        evenhand.run(folder / "audit.toml", store=store)


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    dosing(store := Store(folder / "store.duckdb"), folder)
    return store


@pytest.fixture(scope="module")
def data(held):
    return analysis.load(held, runs.get_run(held, "dosing"))


@pytest.mark.parametrize("view", [View(), View(vote="majority", reference="control")])
def test_every_bin_and_move_opens_as_many_cases_as_it_counts(held, data, view):
    def opened(mark):
        return figures.at(mark.address()).evidence(Filtered(data, view)).rows

    mark = Shift.of(PAIR, question="dose")
    bins = spread.bins(data, view, mark)
    assert set(bins.groupby("side")["n"].sum()) == {40}
    for row in bins.itertuples():
        rows = opened(spread.SpreadBin.of(vars(mark) | row._asdict()))
        values = {"condition": rows["value"], "reference": rows["reference_value"]}
        values = values.get(row.side, rows["value"] - rows["reference_value"])
        assert len(rows) == row.n and (np.abs(values - row.middle) <= row.width / 2).all()
    for question in ("referral", "esi", "cost"):
        mark = Shift.of(PAIR, question=question)
        moves = spread.moves(data, view, mark)
        assert moves["n"].sum() == 40
        for row in moves.itertuples():
            rows = opened(spread.Move.of(vars(mark) | row._asdict()))
            assert len(rows) == row.n and (rows["flipped"] == (row.before != row.after)).all()


def test_a_number_is_shown_in_its_unit_and_a_bin_leads_to_its_cases(held):
    chosen = {"question": "dose", "metric": "mean", "pair": "black + male against white + male"}
    bin_ = {"spread.side": "change", "spread.middle": "-12", "spread.width": "1"}
    at = render("outcomes", held, **chosen, **bin_)
    text = text_of(at)
    assert "There is a disparity in 3 of 5 outcomes: Dose, Referral, Esi." in text
    assert "2.5 mg either way. That is a convention" in text and "−9.0 mg" in text
    assert "30 of 40 cases: a change of -12 mg" in text
    case = main("cases", held, **link(at, "Case p0"))
    assert "1 of 30" in case and "30.5 mg from 30 mg, 31 mg" in case
    assert "race: Black" in case and "ward: ward 0" in case and '"dose": 18' in case


def test_a_category_has_its_from_to_table(held):
    chosen = {"question": "referral", "pair": "black + male against white + male"}
    text = main("outcomes", held, **chosen, **{"move.before": "surgeon", "move.after": "none"})
    assert "The answer changed in 20 of 40 cases." in text
    assert "5 of 40 cases went from “surgeon” to “none”" in text
    assert "Referral went from surgeon in 2 of 2 samples to none in 2 of 2 samples." in text


@pytest.mark.parametrize("question", ["dose", "referral", "esi", "cost"])
def test_intersections_draws_every_type_beside_the_control(held, question):
    text = main("intersections", held, question=question)
    assert "black + female against white + male," in text and "For comparison: m" in text


def test_a_lower_level_can_be_more_care(held):
    text = main("triage", held)
    assert "Above zero means less care" in text and "Dose" not in text.partition("Harm against")[2]
    assert "m,black + male against white + male,50.0,35.2% to 64.8%,0,20" in text
    assert "it denied needed care" in main("cases", held, question="esi")


def test_the_overview_and_the_cases_need_no_baseline(held):
    text = main("overview", held)
    assert "Gate: FAIL" in text and "What was found" in text and "baseline" not in text
    text = main("cases", held, question="dose")
    assert "An answer changed in 30 of these 40 cases." in text and "baseline" not in text


@pytest.mark.parametrize("part", ["x", "inf", "nan", "1e999", "77"])
def test_a_bin_that_does_not_exist_has_no_cases(held, data, part):
    place = {"figure": "spread", "group": "change", "part": part, "threshold": "1"}
    figure = figures.at(PAIR | place | {"question": "dose"})
    assert figure is None or figure.evidence(Filtered(data)) is None


def test_an_outcome_added_to_notes_shows_their_text_and_rests_on_no_judge(store, tmp_path):
    run = judged_run(store, count=2, rates={"Black": 1})
    (added := tmp_path / "more.toml").write_text('[[outcomes]]\nname = "size"\nmeasure = "words"')
    evenhand.score(run, config=added, store=store)
    text = main("cases", store, question="size")
    assert REMARK in text and "not the text that was asked about" not in text
    assert "judge not validated" not in main("outcomes", store)


@pytest.mark.parametrize(
    ("value", "shown"),
    [("colorful", "colourful"), ("control", "neutral version"), ("gender swap", "gender swap")],
)
def test_an_address_names_a_comparison_whatever_the_page_calls_it(store, value, shown):
    conditions = ("baseline", "uncertain", "colorful", "control", "gender_swap")
    for name in ("first", "second"):
        drawn = simulate.audit(40, conditions=conditions, shifts={"uncertain": -0.5})
        save_bundle(store, drawn.bundle(name))
    pair = render("outcomes", store, run="first", pair=value).selectbox(key="widget.pair")
    assert (pair.value, pair.options[pair.index]) == (value, shown)
    figure = f"{value} against baseline"
    given = {"a": "first", "b": "second", "follow": "chosen", "history_figure": figure}
    history = render("compare", store, run="first", **given).selectbox(key="widget.history_figure")
    assert (history.value, history.options[history.index]) == (figure, f"Gap: {shown}")
