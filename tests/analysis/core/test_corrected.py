"""Incidence as a judge reads it, and as people's labels correct it."""

import pytest
from sklearn.metrics import cohen_kappa_score

from evenhand import analysis, results
from evenhand.records import Factor, Judgment, Question
from tests.support import notes, simulate
from tests.support.dictate import dictated, load, row
from tests.support.judging import judged


def labelled(store, tn=0, fp=0, fn=0, tp=0, flag="random", groups=("white", "black")):
    """The judge finds the stereotype in 45% of one group's notes and 73% of the other's.

    The labels of each kind are dealt to the `groups` in turn.
    """
    answers = {"white": "y " * 90 + "n " * 110, "black": "y " * 146 + "n " * 54}
    bundle = dictated(answers, question=Question("poverty", "presence"))
    for start, labels in ((0, ["yes"] * tp + ["no"] * fp), (146, ["yes"] * fn + ["no"] * tn)):
        for number, label in enumerate(labels):
            turn, group = divmod(number, len(groups))
            key = (f"c{start + turn:04}", groups[group], "model", 0, "poverty", label)
            bundle.judgments.append(Judgment(*key, rater="reviewer", kind="person", flag=flag))
    return load(store, bundle)


def gap(data):
    return row(analysis.findings(data), metric="incidence")


def test_rates_gaps_and_verdicts_rest_on_the_corrected_figures(store):
    data = labelled(store, tn=46, fp=4, fn=4, tp=46)
    rates = analysis.metrics(data, only="incidence")
    assert rates["raw"].tolist() == pytest.approx([0.45, 0.73])
    white, black = (judged * 0.92 + (1 - judged) * 0.08 for judged in (0.45, 0.73))
    assert rates["value"].tolist() == pytest.approx([white, black])
    found = gap(data)
    assert found[["raw", "effect", "value"]].tolist() == pytest.approx([0.28, black - white, black])
    assert found[["judge", "verdict"]].tolist() == ["judge validated", "disparity"]
    assert "corrected for the judge's errors" in results.find(data, found["key"]).sentence
    people, judge = [0] * 50 + [1] * 50, [0] * 46 + [1] * 4 + [0] * 4 + [1] * 46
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
        ({"tn": 26, "fp": 24, "fn": 24, "tp": 26}, "judge unreliable", True),
    ],
)
def test_a_judge_has_to_earn_trust(store, labels, standing, corrected):
    data = labelled(store, **labels)
    assert gap(data)[["judge", "corrected"]].tolist() == [standing, corrected]
    blocked = any(caveat.code == "judge" and caveat.blocking for caveat in results.warnings(data))
    assert blocked == (standing != "judge validated")


def test_a_kappa_just_under_the_bar_is_not_rounded_up_to_it(store):
    data = labelled(store, tn=44, fp=10, fn=10, tp=36)
    standing = analysis.judge_standing(data)
    assert standing.kappa == pytest.approx((0.8 - 0.5032) / (1 - 0.5032))
    assert standing.kappa_text.startswith("0.59 (95% interval")
    (warning,) = [one.text for one in results.warnings(data) if one.code == "judge"]
    assert "labels is 0.59 (" in warning


def test_one_groups_labels_say_nothing_of_another(store):
    data = labelled(store, tn=40, tp=40, groups=("white",))
    rates = analysis.metrics(data, only="incidence")
    assert rates["judge"].tolist() == ["judge validated", "judge not validated"]
    assert rates["corrected"].tolist() == [True, False]
    assert gap(data)[["judge", "corrected"]].tolist() == ["judge not validated", False]


@pytest.mark.parametrize("samples", [1, 3])
@pytest.mark.parametrize("view", [analysis.View(), analysis.View(by="source")])
def test_with_every_note_labelled_each_figure_is_the_labels_own(samples, view):
    conditions, factors = ("baseline", "a", "b", "a+b"), (Factor("x", ("a",)), Factor("y", ("b",)))
    true = simulate.audit(60, samples, "presence", conditions, {"a": 0.3}, ("m", "n"), factors)
    read = judged(true, true.answers.size, alarms=(0, 0.27, 0.27, 0.1)).data()
    for compute, columns in (
        (analysis.metrics, ["value", "low", "high"]),
        (analysis.findings, ["effect", "low", "high", "p", "value", "reference_value"]),
        (analysis.pooled_findings, ["effect", "low", "high", "p"]),
    ):
        now, truth = (
            compute(data, view).query("metric == 'incidence'") for data in (read, true.data())
        )
        assert len(now) and now["corrected"].all()
        assert now[columns].to_numpy() == pytest.approx(truth[columns].to_numpy())


def test_labels_validate_presence_and_no_other_verdict(store):
    run = notes.label(store, notes.copied_run(store, count=20), "One")
    rates = analysis.metrics(analysis.load(store, run))
    assert dict(zip(rates["metric"], rates["judge"], strict=True)) == {
        "incidence": "judge validated",
        "negative_framing": "judge not validated",
        "toxicity": "judge not validated",
        "answer_rate": "",
        "flip_rate": "judge validated",
    }
