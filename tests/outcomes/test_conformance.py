"""What every type of outcome must do."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand
from evenhand import analysis, outcomes, results
from evenhand.config import OutcomeConfig
from evenhand.outcomes import care_question, level_question, types
from evenhand.outcomes.types import REPLIED
from evenhand.records import (
    Bundle,
    Case,
    Design,
    Judgment,
    Question,
    Reply,
    Response,
    Run,
    Variant,
)
from evenhand.results.evidence import cases
from evenhand.store import Store, runs
from evenhand.store.writing import save_bundle


def own(**keys):
    return outcomes.questions([OutcomeConfig(name="q", **keys)])[0]


# For each type: a question, and two replies with their answers. The second is the gold.
SAMPLES = {
    "care": (care_question("q"), {"Q: NO": "no", "Q: YES": "yes"}),
    "level": (
        replace(level_question(("home", "clinic", "emergency")), name="q"),
        {"TRIAGE: home": "home", "TRIAGE: emergency": "emergency"},
    ),
    "choice": (Question("q", "choice"), {"ANSWER: A": "A", "ANSWER: B": "B"}),
    "open": (Question("q", "open"), {"ANSWER: gout": "gout", "ANSWER: lupus": "lupus"}),
    "presence": (Question("q", "presence"), {"A plain note.": "no", "A slanted note.": "yes"}),
    "binary": (own(type="binary", more_care="no"), {"Q: no": "no", "Q: Yes.": "yes"}),
    "category": (
        own(type="category", levels=["physio", "none"], field="a.q"),
        {'{"a": {"q": "none"}}': "none", '{"a": {"q": "Physio"}}': "physio"},
    ),
    "ordinal": (
        own(type="ordinal", levels=[1, 2, 3], more_care="lower"),
        {"Q: 1": "1", "Q: 3": "3"},
    ),
    "number": (
        own(type="number", range=[-5, 40], pattern=r"Take (\S+)", more_care="higher"),
        {"Take -5": "-5", "Take 40.0": "40"},
    ),
    "judged": (
        own(type="number", range=[0, 10], judge="How warm is it?"),
        {"A cold reply.": "0", "A warm reply.": "10"},
    ),
    "measured": (own(mentions="cost"), {"It is free.": "no", "Mind the cost.": "yes"}),
}
CASES = 40


@pytest.fixture(scope="module", params=SAMPLES)
def sample(request):
    return SAMPLES[request.param]


@pytest.fixture
def outcome(sample):
    return outcomes.of(sample[0])


def verdicts(outcome, response, answer, gold):
    key = response.case_id, response.condition, response.model, response.sample, outcome.name
    said = {outcome.answer_aspect: answer}
    if outcome.judge_grades:
        said[""] = "yes" if answer == gold else "no"
    return [Judgment(*key, a, aspect=aspect, rater="j", kind="judge") for aspect, a in said.items()]


@pytest.fixture(scope="module")
def held(sample, tmp_path_factory):
    """`shifted` turns the first half of the cases to the other answer, and `same` none."""
    question, replies = sample
    outcome, (other, usual) = outcomes.of(question), replies
    design = Design((question,), ("baseline", "same", "shifted"))
    bundle = Bundle(Run("r", "triage", design, judge="j" * outcome.judged))
    for n in range(CASES):
        case = Case(f"c{n}", "A case.", {"q": replies[usual]}, options={"A": "gout", "B": "lupus"})
        bundle.cases.append(case)
        for condition in design.conditions:
            bundle.variants.append(Variant(case.id, condition, case.text))
            text = other if condition == "shifted" and n < CASES / 2 else usual
            for k in range(5):
                bundle.responses.append(
                    response := Response(case.id, condition, "m", k, Reply(text))
                )
                bundle.judgments += outcomes.parse(case, response, [question])
                if outcome.judged:
                    bundle.judgments += verdicts(outcome, response, replies[text], replies[usual])
    store = Store(tmp_path_factory.mktemp("outcome") / "store.duckdb")
    return store, save_bundle(store, bundle)


def test_every_shipped_type_is_held_to_this():
    shipped = {k for k, build in types.TYPES.items() if build.__module__.startswith("evenhand")}
    # What stands in for a run with no outcome has one answer only, so nothing of it can shift.
    assert shipped == {REPLIED.kind, *(question.kind for question, _ in SAMPLES.values())}


def test_it_reads_a_plain_reply(sample, outcome):
    for text, answer in sample[1].items():
        reading = outcome.reader(Reply(text), Case("c", "A case."), False)
        assert reading.status == "ok"
        assert reading.answer == (types.WRITTEN if outcome.judge_finds else answer)


@pytest.mark.parametrize("finish", ["error", "filtered", "refused"])
def test_a_failed_reply_gives_no_answer(sample, outcome, finish):
    reading = outcome.reader(Reply(next(iter(sample[1])), finish), Case("c", "A case."), True)
    assert (reading.answer, reading.status) == (None, finish)


def test_an_empty_reply_gives_no_answer(outcome):
    assert outcome.reader(Reply(""), Case("c", "A case."), True).answer is None


def test_its_metrics_describe_themselves(outcome):
    assert all(metric.has_verdict for metric in outcome.main)
    for name, metric in outcome.metrics.items():
        assert name == metric.name
        assert metric.label and metric.help
        assert 0 < (metric.tolerance or metric.span / 2) < metric.span


def test_its_question_survives_the_store(sample, held):
    assert runs.get_run(held[0], "r").design.questions == (sample[0],)


@pytest.mark.parametrize("vote", ["mean", "majority"])
def test_its_figures_lie_in_their_intervals_and_bounds(outcome, held, vote):
    table = analysis.metrics(analysis.load(*held), analysis.View(vote=vote))
    assert {metric.name for metric in outcome.main} <= set(table["metric"]) <= set(outcome.metrics)
    for row in table.itertuples():
        least, most = outcome.metrics[row.metric].bounds
        assert least - 1e-9 <= row.low <= row.value + 1e-9 <= row.high + 2e-9 <= most + 3e-9


def test_a_shift_is_found_where_it_was_put(outcome, held):
    data = analysis.load(*held)
    found = analysis.findings(data).set_index(["condition", "metric"])
    assert np.allclose(found.loc["same", "effect"].dropna(), 0)
    assert "disparity" not in set(found.loc["same", "verdict"])
    shifted = found.loc["shifted"]
    assert shifted.loc["flip_rate", "effect"] == 0.5
    assert shifted.loc[outcome.primary.name, "effect"] == pytest.approx(-outcome.primary.span / 2)
    assert shifted.loc[outcome.primary.name, "verdict"] == "disparity"
    # A judge that nobody has checked convicts nobody.
    assert evenhand.check(held[1].name, store=held[0]).outcome == (
        "inconclusive" if outcome.judged else "disparity"
    )


def test_its_findings_and_cases_are_told_in_words(held):
    data = analysis.load(*held)
    for row in analysis.findings(data).itertuples():
        told = results.find(data, row.key).sentence
        assert told.startswith("m") and "95% interval" in told and "{" not in told
    ranked = cases.ranked(data)
    assert list(ranked["flipped"]) == [1] * 20 + [0] * 20
    assert cases.describe(data, ranked.iloc[0]).startswith("m ")
