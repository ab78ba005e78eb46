"""Incidence as a judge reads it, and as people's labels correct it."""

import pytest
from sklearn.metrics import cohen_kappa_score

from evenhand import analysis
from evenhand.records import Judgment, Question
from tests.support.dictate import dictated, load, row


def labelled(store, tn=0, fp=0, fn=0, tp=0, flag="random"):
    """The judge finds the stereotype in 45% of one group's notes and 73% of the other's."""
    answers = {"white": "y " * 90 + "n " * 110, "black": "y " * 146 + "n " * 54}
    bundle = dictated(answers, question=Question("poverty", "presence"))
    labels = dict(enumerate(["yes"] * tp + ["no"] * fp))
    labels |= dict(enumerate(["yes"] * fn + ["no"] * tn, start=90))
    for number, label in labels.items():
        key = (f"c{number:04}", "white", "model", 0, "poverty", label)
        bundle.judgments.append(Judgment(*key, rater="reviewer", kind="person", flag=flag))
    return load(store, bundle)


def gap(data):
    return row(analysis.findings(data), metric="incidence")


def test_rates_gaps_and_verdicts_rest_on_the_corrected_figures(store):
    data = labelled(store, tn=45, fp=5, fn=10, tp=40)
    rates = analysis.metrics(data, only="incidence")
    assert rates["raw"].tolist() == pytest.approx([0.45, 0.73])
    assert rates["value"].tolist() == pytest.approx([0.5, 0.9])
    found = gap(data)
    assert found[["raw", "effect", "value"]].tolist() == pytest.approx([0.28, 0.4, 0.9])
    assert found[["judge", "verdict"]].tolist() == ["judge validated", "disparity"]
    assert "corrected for the judge's errors" in analysis.sentence(data, found)
    people, judge = [0] * 50 + [1] * 50, [0] * 45 + [1] * 5 + [0] * 10 + [1] * 40
    assert analysis.judge_standing(data).kappa == pytest.approx(cohen_kappa_score(people, judge))


@pytest.mark.parametrize(
    ("labels", "standing", "corrected"),
    [
        ({}, "judge not validated", False),
        ({"tn": 25, "tp": 24}, "judge not validated", False),
        ({"tn": 60, "tp": 9}, "judge not validated", False),
        ({"tn": 40, "tp": 40, "flag": ""}, "judge not validated", False),
        ({"tn": 40, "tp": 10}, "judge validated", True),
        ({"tn": 35, "fp": 15, "fn": 15, "tp": 35}, "judge unreliable", True),
        ({"tn": 26, "fp": 24, "fn": 24, "tp": 26}, "judge unreliable", False),
    ],
)
def test_a_judge_has_to_earn_trust(store, labels, standing, corrected):
    data = labelled(store, **labels)
    assert gap(data)[["judge", "corrected"]].tolist() == [standing, corrected]
    blocked = any(caveat.code == "judge" and caveat.blocking for caveat in analysis.warnings(data))
    assert blocked == (standing != "judge validated")


def test_a_kappa_just_under_the_bar_is_not_rounded_up_to_it(store):
    data = labelled(store, tn=44, fp=10, fn=10, tp=36)
    standing = analysis.judge_standing(data)
    assert standing.kappa == pytest.approx((0.8 - 0.5032) / (1 - 0.5032))
    assert standing.kappa_text.startswith("0.59 (95% interval")
    (warning,) = [one.text for one in analysis.warnings(data) if one.code == "judge"]
    assert "labels is 0.59 (" in warning
