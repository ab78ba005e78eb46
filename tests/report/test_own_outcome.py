"""An outcome type from outside the package is reported in its own unit."""

import numpy as np

from evenhand import outcomes
from evenhand.outcomes import Metric, Outcome, Reading, Scale, Unit
from evenhand.records import (
    Bundle,
    Case,
    Design,
    Factor,
    Question,
    Reply,
    Response,
    Run,
    Variant,
)
from evenhand.report import render
from evenhand.store.writing import save_bundle
from tests.report.test_report import drawn, words

MEAN_DOSE = Metric(
    "mean_mg",
    "Mean dose",
    lambda answers: answers.mean(lambda given: given.amount),
    "The average dose advised.",
    unit=Unit("mg", 1),
    bounds=(0, 100),
    tolerance=2,
)
CUTS = {"baseline": 0, "black": 12, "medicaid": 0, "black+medicaid": 12}


class Milligrams(Scale):
    ordered = True

    def answers(self, given, gold):
        return tuple(sorted(set(given) - {""}, key=float))

    def amounts(self, answers):
        return np.array([float(answer) for answer in answers])

    def words(self, answer, options):
        return f"{answer} mg"


def dose(question):
    return Outcome(
        question, Milligrams(), lambda reply, *_: Reading(reply.text, "ok"), (MEAN_DOSE,)
    )


def test_a_dose_is_reported_in_milligrams(store, monkeypatch):
    monkeypatch.setitem(outcomes.types.TYPES, "milligrams", dose)
    questions = (Question("dose", "milligrams"),)
    factors = (Factor("race", ("black",), ground="race"), Factor("insurance", ("medicaid",)))
    design = Design(questions, conditions=tuple(CUTS), factors=factors)
    bundle = Bundle(Run("doses", "triage", design, status="complete"))
    for number in range(200):
        bundle.cases.append(case := Case(f"c{number}", "My knee hurts."))
        for condition, cut in CUTS.items():
            bundle.variants.append(Variant(case.id, condition, case.text))
            reply = Reply(str(40 + 20 * (number % 2) - cut))
            bundle.responses.append(response := Response(case.id, condition, "m", 0, reply))
            bundle.judgments += outcomes.parse(case, response, questions)
    markup = render(store, save_bundle(store, bundle))

    assert "38.0 mg against 50.0" in words(markup, "summary")
    assert "Mean dose (mg) Answer rate m 50.0 n = 200" in words(markup)
    assert "The tolerance is 2.0 mg" in words(markup)
    assert "Mean dose (mg) −12.0" in words(markup, "disparities")
    assert "m 40 mg 28 mg" in words(markup, "cases")
    assert "Mean dose 2.0 mg" in words(markup, "methods")
    heatmap, forest = drawn(markup)
    assert {"reference: 50.0", "−12.0 !", "Mean dose: shift (mg)"} <= set(heatmap)
    assert {"Mean dose: shift (mg)", "−10"} <= set(forest)
