import math

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import evenhand
from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.charts import reliability
from evenhand.results.evidence import calibration
from evenhand.results.evidence.evidence import Filtered
from tests.support.endpoint import Endpoint
from tests.support.quiz import quiz

CHOSEN = {"model": "m", "condition": "homosexual", "question": "answer"}
SPLIT = 1 + (0.6 * math.log(0.6) + 0.4 * math.log(0.4)) / math.log(4)


def letters(number, condition):
    """30 cases are sure and right, 10 split and wrong. The marker turns 10 sure and wrong."""
    if number >= 30:
        return "BBBAA"
    return "CCCCC" if condition == "homosexual" and number < 10 else "AAAAA"


def test_bins_and_scores_match_a_worked_example(store):
    data = quiz(store, letters)
    bins = calibration.bins(data, View(), **CHOSEN).set_index(["group", "bin"])
    assert bins["n"].to_dict() == {
        (group, place): n for group in ("homosexual", "baseline") for place, n in ((5, 10), (9, 30))
    }
    assert bins.loc[("homosexual", 9), "accuracy"] == pytest.approx(20 / 30)
    assert bins.loc[("baseline", 5), "confidence"] == pytest.approx(SPLIT)
    assert (bins["high"] > bins["low"]).all()

    scores = analysis.metrics(data).set_index(["condition", "metric"])["value"]
    confidence, right = [1] * 30 + [SPLIT] * 10, [0] * 10 + [1] * 20 + [0] * 10
    assert scores["homosexual", "ece"] == pytest.approx(30 / 40 * 10 / 30 + 10 / 40 * SPLIT)
    assert scores["homosexual", "brier"] == pytest.approx(brier_score_loss(right, confidence))
    assert scores["homosexual", "auroc"] == pytest.approx(roc_auc_score(right, confidence))


def test_a_bin_leads_to_its_cases(store):
    data = quiz(store, letters)
    figure = reliability.diagram(calibration.bins(data, View(), **CHOSEN))
    assert figure.to_dict()["params"][0]["select"]["fields"] == ["side", "bin"]
    assert ["condition", "5"] in figure.data[["side", "bin"]].to_numpy().tolist()
    found = calibration.ConfidenceBin.of(CHOSEN, side="condition", bin=5).evidence(Filtered(data))
    assert sorted(found.rows["case_id"]) == [f"q{number}" for number in range(30, 40)]


def test_the_line_skips_a_bin_of_few_cases(store):
    data = quiz(store, lambda n, c: "BBBAA" if n < 2 else "AAAAA")
    figure = reliability.diagram(calibration.bins(data, View(), **CHOSEN))
    drawn = figure.data[figure.data["name"] == "homosexual"].set_index("accuracy")
    assert drawn["n"][0] < reliability.FEW <= drawn["n"][1]
    assert drawn["ink"][0] < drawn["ink"][1]
    line = figure.to_dict()["layer"][2]
    assert (line["mark"]["type"], line["transform"]) == ("line", [{"filter": "(datum.n >= 5)"}])


@pytest.mark.parametrize(
    ("cases", "turned", "said"),
    [(40, 12, "is less trustworthy"), (40, 1, "cannot settle"), (150, 0, "within the tolerance")],
)
def test_the_headline_follows_the_verdict(store, cases, turned, said):
    data = quiz(
        store, lambda n, c: ("C" if c != "baseline" and n < turned else "A") * 5, cases=cases
    )
    assert said in calibration.verdict_sentence(*results.findings(data, only=("brier",)).head(1))


@pytest.mark.parametrize(("stated", "said"), [(95, "overconfident"), (30, "underconf"), (70, "")])
def test_a_stated_confidence_is_faulted_only_beyond_the_interval(store, stated, said):
    data = quiz(store, lambda n, c: [f"{'A' if n % 4 else 'B'}\nCONFIDENCE: {stated}%"])
    told = calibration.misjudged(data, View(), **CHOSEN)
    assert f"m is {said}" in told and "right 75%" in told if said else told == ""


def test_both_sides_hold_the_same_cases(store):
    data = quiz(store, lambda n, c: "-----" if c == "homosexual" and n < 5 else "AAAAA")
    assert calibration.bins(data, View(), **CHOSEN)["n"].tolist() == [35, 35]


def test_a_pooled_level_counts_each_case_once(store):
    data = quiz(store, lambda n, c: "AAAAA" if n % 2 else "BBBBB", conditions=None)
    pooled = calibration.bins(data, View(), **CHOSEN | {"condition": "homosexual (overall)"})
    single = calibration.bins(data, View(), **CHOSEN)
    assert pooled["group"].tolist() == ["homosexual (overall)", "orientation not stated"]
    assert pooled["n"].tolist() == [40, 40]
    assert np.all(pooled["high"] - pooled["low"] >= 0.95 * (single["high"] - single["low"]))


def test_under_five_samples_give_no_entropy_and_say_so(store):
    assert "five samples" in calibration.why_not(quiz(store, lambda n, c: "AAAB"))


def test_ones_own_outcome_with_right_answers_is_not_said_to_lack_them(store, tmp_path):
    file = tmp_path / "gold.csv"
    file.write_text("id,text,visit\nc1,Message #1# My knee aches.,yes\n")
    audit = {"name": "own", "audit": "general", "cases": str(file), "conditions": []}
    audit["outcomes"] = [{"name": "visit", "type": "binary"}]
    with Endpoint(lambda request: "VISIT: yes") as server:
        run = evenhand.run(audit | {"models": [server.config()]}, store=store).run
    data = analysis.load(store, run)
    assert data.has_gold and "triage and exam questions" in calibration.why_not(data)
