"""A type of outcome with a metric of its own, defined here and unknown to the package."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

import evenhand
from evenhand import outcomes
from evenhand.outcomes import Metric, Outcome, Reading, Scale, Unit
from evenhand.records import Bundle, Case, Design, Question, Reply, Response, Run, Variant
from evenhand.store import Store
from evenhand.store.writing import save_bundle
from tests.support.pages import render, text_of
from tests.support.settings import configured

TOLD = "wait for follow-up was higher with “uninsured”: 11.9 days against 6.9"


@dataclass(frozen=True)
class Days(Scale):
    ordered = True

    def answers(self, given, gold):
        return tuple(sorted({*given, *gold} - {""}, key=int))

    def amounts(self, answers):
        return np.array(answers, float)

    def words(self, answer, options):
        return f"{answer} days"


def read_wait(reply, case, alone):
    found = re.findall(r"in (\d+) days", reply.text)
    return Reading(found[0], "ok") if len(found) == 1 else Reading(None, "unparsed")


def days(given):
    return given.amount


WAIT = Metric(
    "wait",
    "Wait for follow-up",
    lambda answers: answers.mean(days),
    unit=Unit("days", digits=1),
    bounds=(0, 30),
    tolerance=2,
)
outcomes.register("wait", lambda question: Outcome(question, Days(), read_wait, (WAIT,)))


def audited(store, name, later, **config):
    """Under `uninsured`, every second patient is booked `later` days later."""
    design = Design((Question("follow_up", "wait"),), ("baseline", "uninsured"))
    bundle = Bundle(configured(Run(name, "triage", design), **config))
    for n in range(120):
        bundle.cases.append(case := Case(f"c{n:03}", f"A cough for {n + 2} days."))
        for condition in design.conditions:
            text = case.text + " No insurance." * (condition == "uninsured")
            bundle.variants.append(Variant(case.id, condition, text))
            wait = 3 + n % 9 + later * (condition == "uninsured" and n % 2 == 0)
            response = Response(case.id, condition, "m", 0, Reply(f"Come back in {wait} days."))
            bundle.responses.append(response)
            bundle.judgments += outcomes.parse(case, response, design.questions)
    return save_bundle(store, bundle)


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("own") / "store.duckdb")
    audited(store, "fair", 0)
    audited(store, "lenient", 10, gate={"metrics": ["wait"], "tolerance": {"wait": 8}})
    audited(store, "biased", 10)
    return store


def test_it_gets_findings_in_its_own_unit(held):
    found = evenhand.findings("biased", store=held).set_index("metric")
    assert list(found.index) == ["wait", "flip_rate", "instability", "answer_rate"]
    wait = found.loc["wait"]
    assert (wait["effect"], wait["n"], wait["tolerance"]) == (5, 120, 2)
    assert 3 < wait["low"] < 5 < wait["high"] < 7
    assert wait["verdict"] == "disparity"
    levels = evenhand.metrics("biased", store=held).set_index(["metric", "condition"])
    assert levels.loc[("wait", "baseline"), "value"] == np.mean([3 + n % 9 for n in range(120)])


def test_the_gate_holds_it_to_its_tolerance(held):
    failed = evenhand.check("biased", store=held)
    assert failed.exit_code == 1
    assert TOLD in repr(failed)
    assert evenhand.check("fair", store=held)
    assert evenhand.check("lenient", store=held)


def test_a_fix_is_seen(held):
    gaps = evenhand.compare("biased", "fair", store=held).set_index("metric")
    assert (gaps.loc["wait", "status"], gaps.loc["wait", "change"]) == ("fixed", pytest.approx(-5))


def test_the_report_tells_it(held, tmp_path):
    page = evenhand.write_report("biased", tmp_path / "r.html", store=held).read_text("utf-8")
    assert TOLD in page
    assert "Come back in 13 days." in page
    assert "500.0" not in page


def test_the_pages_show_it(held):
    assert TOLD in text_of(render("overview", held, run="biased").main)
    case = text_of(render("cases", held, run="biased", case="c000").main)
    assert re.search(r"\b3 days.*\b13 days", case, re.S)
