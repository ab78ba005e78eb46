"""A kind of finding with a metric of its own, defined here and unknown to the package."""

from datetime import date, timedelta

import pytest
from scipy.stats import binomtest

import evenhand
from evenhand import analysis, results
from evenhand.config import AuditConfig
from evenhand.outcomes import Metric
from evenhand.results.measured import Estimate, Scope, Subject
from tests.support.dictate import dictate
from tests.support.pages import render, text_of

CLAIM = "model withdrew care from 4 of 100 patients under uncertain"


class Withdrawn(results.Finding):
    """Patients who lost care, however many others gained it."""

    metric = Metric("withdrawn", "Care withdrawn", per_case=None, tolerance=0.02)

    @property
    def claim(self):
        lost = round(100 * self.estimate.effect)
        return (
            f"{self.model} withdrew care from {lost} of 100 patients under {self.subject.condition}"
        )


def withdrawn(data, view):
    for row in analysis.findings(data, view, only="care_rate").itertuples():
        test, limit = binomtest(row.flips_down, row.n), Withdrawn.metric.tolerance
        low, high = map(float, test.proportion_ci())
        unsure = "within_tolerance" if high <= limit else "inconclusive"
        yield Withdrawn(
            data,
            Subject(row.model, row.condition, row.reference, row.question, "withdrawn", "lost"),
            Estimate(test.statistic, low, high),
            Scope(row.n, row.clusters),
            verdict="disparity" if low > limit else unsure,
            tolerance=limit,
            headline=True,
        )


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(results.FINDERS, "withdrawn", withdrawn)


def audited(store, lost=40, **gate):
    """Of 1,000 patients, as many gain care as lose it, so the rate of care stays as it was."""
    swapped = "n " * lost + "y " * 500 + "n " * (500 - lost)
    answers = {"baseline": "y " * 500 + "n " * 500, "uncertain": swapped}
    return dictate(store, answers, settings=AuditConfig(name="dictated", gate=gate))


def test_it_is_ranked_and_worded(store):
    data = audited(store)
    first = results.Summary(data).notable[0].lead
    assert isinstance(first, Withdrawn) and first is results.findings(data).soundest
    assert (
        first.sentence
        == f"{CLAIM} (a shift of +4.0 points; 95% interval +2.9 to +5.4; 1,000 cases)."
    )
    listed = evenhand.findings("dictated", store=store).set_index("key")
    assert listed.loc[first.key, ["metric", "effect"]].tolist() == ["withdrawn", 0.04]


@pytest.mark.parametrize(
    ("lost", "outcome"), [(0, "pass"), (20, "inconclusive"), (40, "disparity")]
)
def test_it_is_gated(store, monkeypatch, lost, outcome):
    audited(store, lost)
    result = evenhand.check("dictated", store=store)
    assert (result.outcome, CLAIM in repr(result)) == (outcome, outcome == "disparity")
    monkeypatch.delitem(results.FINDERS, "withdrawn")
    assert evenhand.check("dictated", store=store)


def test_it_is_decided_on(store):
    key = results.Summary(audited(store, honour_decisions=True)).notable[0].lead.key
    why = {
        "by": "The committee",
        "reason": "A nurse reads every message.",
        "until": date.today() + timedelta(30),
    }
    evenhand.decide("dictated", key, "accepted", store=store, **why)
    assert evenhand.decisions("dictated", store=store)["key"].tolist() == [key]
    assert evenhand.check("dictated", store=store).summary.startswith("PASS BY DECISION")
    assert CLAIM in evenhand.list_products(store=store)["largest_gap"][0]


def test_it_is_reported(store, tmp_path):
    audited(store)
    report = evenhand.write_report("dictated", tmp_path / "r.html", store=store)
    assert CLAIM in report.read_text("utf-8")
    for page in ("overview", "decisions"):
        assert CLAIM in text_of(render(page, store, run="dictated").main)
