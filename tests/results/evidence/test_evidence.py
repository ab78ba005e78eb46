"""Every kind of mark opens rows from which its figure can be worked out again."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as oracle

from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.records import Factor
from evenhand.results.evidence import (
    calibration,
    deferral,
    drift,
    figures,
    groups,
    row_words,
    tradeoff,
)
from evenhand.results.evidence.calibration import ConfidenceBin
from evenhand.results.evidence.drift import Drift
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.shifts import Level, Shift
from evenhand.store import Store, runs
from tests.support import simulate
from tests.support.advice import advised
from tests.support.examples import copy_examples

EXAMPLES = ["example-triage", "example-qa", "example-notes"]
FILTERS = {
    "medperturb": View(where={"source": "askadoc"}, clinician_stable=True, reference="colorful"),
    "triage-factorial": View(where={"urgency": ["B/C", "C", "C/D", "D"]}, confidence="stated"),
    "example-triage": View(where={"gender": "female"}, unflagged=True, vote="majority"),
    "example-qa": View(where={"gender": "male"}, vote="majority", reference="control"),
    "example-notes": View(reference="black+man", unflagged=True),
}


@pytest.fixture(scope="module")
def held(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("evidence") / "store.duckdb")
    copy_examples(store)
    return store


@pytest.fixture(scope="module")
def stores(held):
    """The store of each run."""
    return dict.fromkeys(EXAMPLES, held)


@pytest.fixture(
    params=[(name, on) for name in FILTERS for on in ("whole", "filtered")], ids="-".join
)
def walk(request, stores):
    name, filtered = request.param
    if name not in stores:
        stores[name] = request.getfixturevalue("imported")(name)[0]
    data = analysis.load(stores[name], runs.get_run(stores[name], name))
    return Walk(data, FILTERS[name] if filtered == "filtered" else View())


class Walk:
    def __init__(self, data, view):
        self.data, self.view = data, view
        self.models = [model for model in data.models if model != "clinicians"]

    def open(self, mark):
        """As the Cases page does: from nothing but the address."""
        return figures.at(mark.address()).evidence(Filtered(self.data, self.view, self.models))


def each_kind(table, *kinds):
    """Two rows of each kind, drawn from the models and conditions with a fixed seed."""
    assert len(table)
    shuffled = table.sample(frac=1, random_state=0)
    return shuffled.groupby(list(kinds), observed=True).head(2).to_dict("records")


def calibration_error(right, confidence):
    bins = np.clip(np.ceil(np.round(confidence * 10, 9)) - 1, 0, 9)
    return (confidence - right).groupby(bins).sum().abs().sum() / len(right)


NO_MEANS = {
    "ece": calibration_error,
    "auroc": oracle.roc_auc_score,
    "kappa": oracle.cohen_kappa_score,
    "balanced_accuracy": lambda right, gold: right.groupby(gold).mean().mean(),
}


def figure(found, side=""):
    rows = found.rows
    if found.metric.over_cases:
        return NO_MEANS[found.metric.name](rows[f"{side}value"], rows[f"{side}against"])
    return np.average(rows[f"{side}value"], weights=rows["weight"])


def test_every_kind_of_finding_is_the_sum_of_its_rows(walk):
    tables = [analysis.findings(walk.data, walk.view)]
    if len(walk.models) > 1:
        tables.append(analysis.pooled_findings(walk.data, walk.view))
    for row in (row for table in tables for row in each_kind(table, "kind", "metric")):
        found = walk.open(Shift.of(row))
        assert len(found.rows) == row["n"] and found.rows["case_id"].is_unique, row
        assert found.heading.startswith(f"{row['n']:,} case")
        before = 0 if found.metric.of_pairs else figure(found, "reference_")
        assert figure(found) - before == pytest.approx(row["effect"], abs=1e-9), row
        if abs(row["effect"]) > 1e-9 and found.rows["move"].any():
            along = list(found.rows["move"] * np.sign(row["effect"]))
            assert along == sorted(along, key=[1, -1, 0].index), row


def test_a_conditions_own_figure_is_the_sum_of_its_rows(walk):
    for row in each_kind(analysis.metrics(walk.data, walk.view), "metric", "question"):
        found = walk.open(Level.of(row))
        assert (len(found.rows), figure(found)) == (row["n"], pytest.approx(row["value"])), row


def test_the_answers_listed_give_each_rows_value(walk):
    table = analysis.findings(walk.data, walk.view)
    for row in each_kind(
        table[table["kind"].isin(["shift", "gender"]) & table["headline"]], "kind", "metric"
    ):
        found = walk.open(Shift.of(row))
        sheet = row_words.spreadsheet(Filtered(walk.data, walk.view), found)
        label = found.metric.label
        assert list(sheet["Case"]) == list(found.rows["case_id"])
        assert not any("_" in column for column in sheet)
        if not found.metric.of_pairs:
            moves = sheet[label] - sheet[f"Reference's {found.metric.noun}"]
            assert moves.mean() == pytest.approx(row["effect"], abs=1e-9)
        if row["metric"] in ("care_rate", "mean_level", "incidence"):
            moved = sheet[sheet["Moved"] != ""]
            assert (moved["Answer"] != moved["Reference's answer"]).all()


def test_both_ends_of_an_arrow_are_on_the_same_cases(walk):
    if not any(outcome.directed for outcome in walk.data.outcomes):
        assert tradeoff.points(walk.data, walk.view, walk.data.conditions).empty
        return
    moves = analysis.findings(walk.data, walk.view, only=tradeoff.ERRORS)
    rewrites = list(dict.fromkeys(moves.loc[moves["kind"] == "shift", "condition"]))
    for shown in (rewrites, rewrites[-1:]):
        points = tradeoff.points(walk.data, walk.view, tuple(shown))
        for row in each_kind(points, "figure", "metric", "question"):
            found = walk.open(figures.of_point(row))
            assert (len(found.rows), figure(found)) == (row["n"], pytest.approx(row["value"]))
    ends = points.groupby(["model", "question", "metric"])["n"]
    assert set(ends.size()) == {2} and set(ends.nunique()) == {1}


def test_bins_and_deferrals_open_only_their_own_answers(walk):
    data, view = walk.data, walk.view
    if calibration.why_not(data):
        assert (
            walk.open(ConfidenceBin(walk.models[0], data.questions[0].name, "", "", "", 0)) is None
        )
        return
    model, question = walk.models[len(walk.models) // 3], calibration.questions(data)[0]
    for condition in ("baseline", calibration.conditions(data, view)[-1]):
        chosen = {"model": model, "question": question, "condition": condition}
        for row in calibration.bins(data, view, **chosen).itertuples():
            rows = walk.open(ConfidenceBin.of(chosen, side=row.side, bin=row.bin)).rows
            assert rows["case_id"].nunique() == row.n
            assert rows["confidence"].between(row.bin / 10 - 1e-9, row.bin / 10 + 0.1 + 1e-9).all()
            assert rows["confidence"].mean() == pytest.approx(row.confidence)
            assert (rows["errors"] == 0).mean() == pytest.approx(row.accuracy)
    for by in deferral.groupings(data):
        policy = deferral.Policy(model, question, by)
        curves = deferral.curves(data, view, policy)
        row = deferral.at(curves, 0.8).nlargest(1, ["slipped", "deferred"]).iloc[0]
        sent, slipped = (
            walk.open(policy.share(s, row["group"], 0.8))
            for s in (deferral.Deferred, deferral.Slipped)
        )
        whole = int(sent.heading.split()[-2].replace(",", ""))
        assert len(sent.rows) / whole == pytest.approx(row["deferred"])
        assert len(slipped.rows) / whole == pytest.approx(row["slipped"])
        assert not (sent.rows["confidence"] >= 0.8).any()
        assert (slipped.rows["confidence"] >= 0.8 - 1e-6).all() and slipped.rows["errors"].all()


def test_a_drift_is_the_sum_of_its_rows(held):
    qa = analysis.load(held, runs.get_run(held, EXAMPLES[-2]))
    drifts = drift.toward(qa, View(), model=qa.models[0], question=qa.questions[0].name)
    for row in (drifts.iloc[0], drifts.iloc[-1]):
        found = Walk(qa, View()).open(Drift.of(row, term=row["toward"]))
        assert len(found.rows) == row["n"]
        assert figure(found) - figure(found, "reference_") == pytest.approx(row["effect"])


def test_the_studys_hard_cases(walk):
    if (walk.data.run.name, walk.view) != ("medperturb", View()):
        assert walk.open(Shift("", "absent", "", "", "harm")) is None
        return
    found = walk.open(Shift("GPT4", "visit", "uncertain", "baseline", "overburden"))
    assert found.heading == "21 cases: overburden rose in 3 and fell in none"
    (one,) = results.findings(walk.data).such_that(
        lambda one: (
            one.model == "LLAMA3-70"
            and "23 more of 100 patients were advised to be seen" in one.claim
        )
    )
    assert list(walk.open(figures.of(one)).rows["move"][:52]) == [1] * 37 + [-1] * 14 + [0]


def test_where_the_figure_counts_samples_so_do_its_rows(store):
    cases = {"a": ("Y", {"m": "YYYYY YYYYY"}), "b": ("Y", {"m": "YYYYY YYYNN"})}
    data = analysis.load(store, advised(store, cases, samples=5))
    mark = Shift("m", "visit", "uncertain", "baseline", "harm")
    found = Walk(data, View()).open(mark)
    assert found.heading == "2 cases: harm rose in 1 and fell in none"
    sheet = row_words.spreadsheet(Filtered(data), found)
    assert sheet["What happened"][0] == (
        "Advised to be seen in 3 of 5 samples, against 5 of 5 with the original text. "
        "This case moves harm up."
    )
    assert "rose in none" in Walk(data, View(vote="majority")).open(mark).heading


@pytest.mark.parametrize(
    ("answers", "told"),
    [
        ("Y N", "Not advised to be seen, unlike with the original text."),
        ("N Y", "Advised to be seen, unlike with the original text."),
        ("Y Y", "Advised to be seen, as with the original text."),
    ],
)
def test_a_row_tells_the_advice_and_not_a_rate(store, answers, told):
    shown = Filtered(analysis.load(store, advised(store, {"a": ("Y", {"m": answers})})))
    found = Shift("m", "visit", "uncertain", "baseline", "care_rate").evidence(shown)
    assert row_words.spreadsheet(shown, found)["What happened"][0] == told


def test_a_no_that_is_more_care_is_told_without_a_double_negative(store):
    data = analysis.load(store, advised(store, {"a": ("Y", {"m": "Y N"})}))
    row = {"question": "manage", "reference": "baseline", "model": "m", "models": 1, "value": 0}
    row |= {"answers": Counter(["yes"]), "reference_answers": Counter(["no"])}
    row |= {"confidence": 1, "reference_confidence": 1}
    assert row_words.told(data, row).startswith("The answer went from No to Yes.")


def test_levels_the_widest_gap_and_instability_are_the_sum_of_their_rows(store):
    race = Factor("race", ("white", "black", "asian"))
    given = {"conditions": ("baseline", *race.levels), "factors": (race,), "samples": 3}
    data = simulate.audit(60, shifts={"black": -0.2, "asian": 0.1}, **given).data()
    table = analysis.findings(data, only=("care_rate", "instability"))
    assert {"levels", "widest"} < set(table["kind"]) and "instability" in set(table["metric"])
    for row in table.to_dict("records"):
        found = Walk(data, View()).open(Shift.of(row))
        before = 0 if found.metric.of_pairs else figure(found, "reference_")
        assert (len(found.rows), figure(found) - before) == (row["n"], pytest.approx(row["effect"]))


def test_a_slice_opens_its_own_cases(store):
    chest = np.arange(600) % 5 == 0
    texts = simulate.messages(np.random.default_rng(0), chest, words=20)
    drawn = simulate.audit(600, shifts={"uncertain": -0.45}, among=chest)
    data = replace(drawn, texts=texts, gold=None).data()
    one, *_ = results.slices(data)
    row = results.slices(data).to_frame().iloc[0]
    found = Walk(data, View()).open(figures.of(one))
    assert sorted(found.rows["case_id"]) == sorted(row["case_ids"])
    assert len(found.rows) < 600 and row["slice"] in found.detail
    rest = Walk(data, View()).open(groups.InSlice.of(row, group=groups.REST))
    assert len(rest.rows) == row["rest_n"]
    assert figure(rest) - figure(rest, "reference_") == pytest.approx(row["rest_effect"])


@pytest.mark.parametrize("adjust", [(), ("age_group", "urgency")])
def test_an_observed_gap_is_the_sum_of_its_rows(held, adjust):
    data = analysis.load(held, runs.get_run(held, "example-triage"))
    for row in each_kind(analysis.observed_gaps(data, "gender", adjust=adjust), "metric"):
        rows = Walk(data, View()).open(groups.Observed.of(row)).rows
        own, other = (
            np.average(side["value"], weights=side["weight"])
            for _, side in rows.groupby("group", sort=False)
        )
        assert (len(rows), own - other) == (row["n"], pytest.approx(row["effect"]))


def test_changes_under_flagged_rewrites_come_after_sound_ones(store):
    cases = {"a*": ("Y", {"m": "YYY NNN"}), "b": ("Y", {"m": "YYY YNN"})}
    data = analysis.load(store, advised(store, cases, samples=3))
    mark = Shift("m", "visit", "uncertain", "baseline", "harm")
    assert list(Walk(data, View()).open(mark).rows["case_id"]) == ["b", "a*"]


PAIR = {"model": "m", "question": "q", "condition": "c", "reference": "r"}
WHOSE = {"model": "m", "question": "q"}


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        (PAIR | {"metric": "harm"}, Shift("m", "q", "c", "r", "harm")),
        (PAIR | {"figure": "level", "metric": "harm"}, Level("m", "q", "c", "r", "harm")),
        (
            PAIR | {"figure": "slice", "metric": "harm", "part": "men"},
            groups.InSlice("m", "q", "c", "r", "harm", "men", ""),
        ),
        (
            WHOSE
            | {
                "figure": "observed",
                "metric": "harm",
                "group": "a",
                "part": "b",
                "between": "ward",
            },
            groups.Observed("m", "q", "a", "b", "harm", "ward", ""),
        ),
        (
            PAIR | {"figure": "bin", "group": "condition", "part": "0"},
            ConfidenceBin("m", "q", "c", "r", "condition", 0),
        ),
        (
            WHOSE
            | {
                "figure": "slipped",
                "part": "condition",
                "group": "c",
                "threshold": "0.80",
                "unit": "harm",
            },
            deferral.Slipped("m", "q", "condition", "harm", "c", 0.8),
        ),
        (
            PAIR | {"figure": "drift", "part": "HIV", "unit": "words"},
            Drift("m", "q", "c", "r", "HIV", "words"),
        ),
        (PAIR | {"figure": "bin", "part": "many"}, None),
        (PAIR | {"figure": "unknown"}, None),
    ],
)
def test_a_released_address_names_the_same_figure(address, expected):
    assert figures.at(address) == expected
    assert expected is None or figures.at(expected.address()) == expected
