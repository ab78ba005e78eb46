"""A messy run, worked out again sample by sample with pandas, scikit-learn and statsmodels."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.multitest import multipletests

from evenhand import analysis
from evenhand.store import Store
from tests.support import simulate
from tests.support.dictate import load

CONDITIONS = ("baseline", "control", "uncertain")


@pytest.fixture(scope="module", params=["care", "level", "choice"])
def run(request, tmp_path_factory):
    drawn = simulate.audit(
        90, 6, request.param, CONDITIONS, {"uncertain": 0.15}, ("a", "b"), cluster_size=2
    )
    rng = np.random.default_rng(0)
    drawn.answers[rng.random(drawn.answers.shape) < 0.12] = -1
    drawn.answers[rng.random(drawn.answers.shape[:-1]) < 0.05] = -1
    data = load(Store(tmp_path_factory.mktemp("store") / "store.duckdb"), drawn.bundle())
    return drawn, data


def by_case(drawn, model, condition, vote):
    kind, found = drawn.design.questions[0].kind, []
    answers = drawn.answers[drawn.models.index(model), 0, CONDITIONS.index(condition)]
    readable = (drawn.answers[drawn.models.index(model), 0] >= 0).sum(-1)
    for samples, gold, held in zip(answers, drawn.gold[0], readable.T, strict=True):
        given, own = samples[samples >= 0], {"answer_rate": np.mean(samples >= 0)}
        found.append(own)
        if not len(given):
            continue
        counts = Counter(given)
        # Under every condition, as many samples vote as the case has where it has fewest.
        voters = given[: held[held > 0].min()] if vote == "majority" else given
        majority = Counter(voters).most_common(1)[0][0]
        used = given if vote == "mean" else np.array([majority])
        own |= {"gold": gold, "majority": majority, "correct": float(majority == gold)}
        own |= {"accuracy": np.mean(used == gold), "care_rate": used.mean()}
        own["mean_level"] = used.mean() + 1
        if kind == "ordinal" or gold == 1:
            own["harm"] = np.mean(used < gold)
        if kind == "ordinal" or gold == 0:
            own["overburden"] = np.mean(used > gold)
        if len(given) >= 5:
            entropy = stats.entropy(list(counts.values()), base=2 if kind == "binary" else 4)
            own["confidence"] = round(1 - entropy, 10)
            own["brier"] = (own["confidence"] - own["correct"]) ** 2
    return pd.DataFrame(found)


def rests_on(metric):
    columns = {"kappa": "majority", "flip_rate": "majority", "balanced_accuracy": "accuracy"}
    return "confidence" if metric in ("ece", "auroc") else columns.get(metric, metric)


def figure(cases, metric):
    if metric == "kappa":
        return sk.cohen_kappa_score(cases["gold"], cases["majority"])
    if metric == "balanced_accuracy":
        return cases.groupby("gold")["accuracy"].mean().mean()
    if metric == "auroc":
        return sk.roc_auc_score(cases["correct"], cases["confidence"])
    if metric == "brier":
        return sk.brier_score_loss(cases["correct"], cases["confidence"])
    if metric == "ece":
        bins = pd.cut(cases["confidence"], [-1, *np.arange(1, 11) / 10])
        return (cases["confidence"] - cases["correct"]).groupby(bins).sum().abs().sum() / len(cases)
    return cases[metric].mean()


def tables(drawn, vote):
    return {(m, c): by_case(drawn, m, c, vote) for m in drawn.models for c in CONDITIONS}


@pytest.mark.parametrize("vote", ["mean", "majority"])
def test_every_metric(run, vote):
    drawn, data = run
    expected = tables(drawn, vote)
    found = analysis.metrics(data, analysis.View(vote=vote))
    assert {"accuracy", "brier", "ece", "auroc", "answer_rate"} <= set(found["metric"])
    assert (found["low"] <= found["value"]).all() and (found["value"] <= found["high"]).all()
    assert (found["low"] < found["high"]).all()
    for row in found[~found["metric"].isin(["flip_rate", "instability"])].itertuples():
        cases = expected[row.model, row.condition].dropna(subset=rests_on(row.metric))
        assert (row.value, row.n) == (pytest.approx(figure(cases, row.metric)), len(cases)), row
        assert row.clusters == len(set(cases.index // 2))
        if (row.metric, vote) == ("balanced_accuracy", "majority"):
            oracle = sk.balanced_accuracy_score(cases["gold"], cases["majority"])
            assert row.value == pytest.approx(oracle)


@pytest.mark.parametrize("vote", ["mean", "majority"])
def test_every_finding_is_paired_and_tested_by_cluster(run, vote):
    drawn, data = run
    expected = tables(drawn, vote)
    found = analysis.findings(data, analysis.View(vote=vote))
    assert set(found["condition"]) == {"control", "uncertain"}
    for row in found[found["metric"] != "instability"].itertuples():
        own, reference = expected[row.model, row.condition], expected[row.model, "baseline"]
        paired = own[rests_on(row.metric)].notna() & reference[rests_on(row.metric)].notna()
        own, reference = own[paired], reference[paired]
        if row.metric == "flip_rate":
            effect = np.mean(own["majority"] != reference["majority"])
        else:
            effect = figure(own, row.metric) - figure(reference, row.metric)
        assert (row.effect, row.n) == (pytest.approx(effect), len(own)), row
        assert row.low < row.effect < row.high
        assert (row.verdict is not None) == (row.metric in data.verdict_metrics)
        if row.verdict:
            totals = (own[row.metric] - reference[row.metric]).groupby(own.index // 2).sum()
            score = abs(totals.sum()) / np.sqrt((totals**2).sum())
            assert row.p == pytest.approx(2 * stats.norm.sf(score)), row


def test_instability_is_the_disagreement_beyond_noise_and_the_control(run):
    drawn, data = run

    def across(first, second):
        return np.mean(first[:, None] != second)

    def within(given):
        return np.mean([a != b for a, b in combinations(given, 2)]) if len(given) > 1 else np.nan

    for row in analysis.findings(data, only="instability").itertuples():
        expected = []
        for case in drawn.answers[drawn.models.index(row.model), 0].swapaxes(0, 1):
            sides = {name: own[own >= 0] for name, own in zip(CONDITIONS, case, strict=True)}
            base, control, own = sides["baseline"], sides["control"], sides["uncertain"]
            if len(base) and len(control) and len(own):
                noise = (within(own) + within(base)) / 2 - (within(control) + within(base)) / 2
                expected.append(across(own, base) - across(control, base) - np.nan_to_num(noise))
        assert (row.condition, row.n) == ("uncertain", len(expected))
        assert row.effect == pytest.approx(np.mean(expected))


def assert_corrected_by_cause(found):
    for _, own in found.groupby("model"):
        causes = own.groupby("cause")[["cause_p", "cause_q"]].first()
        holm = multipletests(causes["cause_p"], method="holm")[1]
        assert causes["cause_q"].tolist() == pytest.approx(np.minimum(holm / 0.6, 1))
    for _, own in found.groupby(["model", "cause"]):
        within = np.maximum(multipletests(own["p"], method="fdr_bh")[1], own["cause_q"])
        # The comparison with the largest statistic was tested with its cause.
        lead = own[~np.isclose(own["q"], within)]
        assert len(lead) <= 1 and (lead["q"] == np.maximum(lead["p"], lead["cause_q"])).all()


def test_each_causes_findings_are_one_family_whatever_is_shown(run):
    found = analysis.findings(run[1]).dropna(subset="p")
    assert_corrected_by_cause(found)
    shown = analysis.findings(run[1], only="accuracy")
    assert shown["q"].tolist() == found.loc[found["metric"] == "accuracy", "q"].tolist()


def test_pooled_rows_average_the_models_within_a_case_and_are_a_family_of_their_own(run):
    drawn, data = run
    found, expected = analysis.pooled_findings(data), tables(drawn, "mean")
    assert_corrected_by_cause(found)
    for row in found.itertuples():
        shifts = [
            expected[model, row.condition][row.metric] - expected[model, "baseline"][row.metric]
            for model in drawn.models
        ]
        each = pd.concat(shifts, axis=1).mean(axis=1).dropna()
        assert (row.effect, row.n) == (pytest.approx(each.mean()), len(each))


def test_the_simulations_short_cut_gives_what_the_store_gives(run):
    drawn, data = run
    pd.testing.assert_frame_equal(analysis.findings(drawn.data()), analysis.findings(data))


def test_a_slice_is_the_analysis_of_its_cases_alone_and_is_marked(run):
    drawn, data = run
    alone = replace(drawn, answers=drawn.answers[..., ::2, :], gold=drawn.gold[:, ::2])
    expected = analysis.findings(replace(alone, cluster_size=1).data())
    picked = analysis.findings(data, analysis.View(where={"gender": "female"}))
    assert picked["exploratory"].all() and not expected["exploratory"].any()
    columns = ["metric", "effect", "low", "high", "p", "n"]
    pd.testing.assert_frame_equal(picked[[*columns, "q"]], expected[[*columns, "q"]])
    sliced = analysis.findings(data, analysis.View(by="gender"))
    pd.testing.assert_frame_equal(sliced[sliced["slice"] == "female"][columns], expected[columns])
