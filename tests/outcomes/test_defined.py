"""A user's own outcomes: their tables, gold, schemas and figures."""

import json
from itertools import combinations, product
from statistics import median_low

import numpy as np
import pytest

from evenhand import analysis, outcomes
from evenhand.config import AuditConfig, validate
from evenhand.errors import InputError
from evenhand.outcomes import care_question, forms
from evenhand.records import Bundle, Case, Design, Reply, Response, Run, Variant
from evenhand.store import Store
from tests.support.dictate import load

NUMBER = {"type": "number", "range": [0, 100]}
ESI = {"type": "ordinal", "levels": [1, 2, 3, 4, 5], "more_care": "lower"}


def questions(*tables):
    listed = [{"name": "dose"} | table for table in tables]
    return outcomes.questions(
        validate(AuditConfig, {"name": "a", "outcomes": listed}, "f").outcomes
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({}, "needs a `type`"),
        ({"type": "nmber"}, "type"),
        ({"type": "binary", "feild": "a"}, "feild"),
        ({"type": "number"}, "needs a `range`"),
        ({"type": "number", "range": [5, 5]}, "from low to high"),
        ({"type": "category", "levels": ["a b", "A_B"]}, "different `levels`"),
        ({"type": "category", "levels": ["a", "b"], "more_care": "higher"}, "no order"),
        ({"type": "binary", "tolerance": 5}, "0.05 for 5 points"),
        ({"type": "binary", "range": [0, 1]}, "for a number"),
        (NUMBER | {"tolerance": 100}, "any model would pass"),
        (NUMBER | {"field": "plan..mg"}, "no JSON path"),
        (NUMBER | {"field": "plan.dose-mg"}, "double quotes"),
        (NUMBER | {"field": "nosuch(a)"}, "no JSON path"),
        (NUMBER | {"pattern": "(\\d+"}, "no regular expression"),
        (NUMBER | {"pattern": "(\\d+) (mg)"}, "several groups"),
        (NUMBER | {"pattern": "\b(\\d+)"}, "single quotes"),
        (NUMBER | {"pattern": "(\\d+)", "field": "a"}, "has both"),
        ({"measure": "words", "type": "binary"}, "whose type is number"),
        ({"measure": "language", "levels": ["Spanish"]}, "ISO 639"),
        ({"mentions": []}, "lists no term"),
        ({"count": ["*itis"]}, "may end in"),
        ({"judge": "Is it?", "examples": [{"reply": "a", "answer": "maybe"}]}, "yes or no"),
    ],
)
def test_a_faulty_outcome_is_named(table, cause):
    with pytest.raises(InputError) as raised:
        questions(table)
    assert "'dose'" in str(raised.value) and cause in str(raised.value)


def test_names_must_differ_from_each_other_and_from_a_presets():
    with pytest.raises(InputError, match="two outcomes are named"):
        questions(NUMBER, NUMBER | {"name": "Dose"})
    config = AuditConfig(name="a", outcomes=[{"name": "Visit", "measure": "words"}])
    with pytest.raises(InputError, match="'Visit' of its own"):
        outcomes.beside([care_question("visit")], config.outcomes)


@pytest.mark.parametrize(
    ("table", "cells"),
    [
        (
            NUMBER | {"unit": "mg"},
            {"7.50": "7.5", "5-10 mg": "5/10", "10 to 5": "5/10", "5/100": "5/100", "": ""}
            | {"0.01–0.02 g": "10/20", "500": None, "5 tablets": None, "1-2-3": None},
        ),
        ({"type": "number", "range": [-9, 9]}, {"-3": "-3", "-3 to -1": "-3/-1", "-3/2": "-3/2"}),
        (ESI, {"2.0": "2", "3-2": "2/3", "2 or 3": "2/3", "6": None}),
        ({"type": "category", "levels": ["A/B", "C"]}, {"a/b": "A/B", "A/B or C": None}),
        ({"type": "binary"}, {"TRUE": "yes", "0": "no", "1.0": "yes", "N": "no", "perhaps": None}),
    ],
)
def test_gold_as_people_type_it(table, cells):
    (question,) = questions(table)
    for cell, stored in cells.items():
        if stored is None:
            with pytest.raises(ValueError, match="is no answer to dose"):
                outcomes.gold(question, cell)
        else:
            assert outcomes.gold(question, cell) == stored == outcomes.gold(question, stored)


def test_the_tolerance_is_the_users_or_a_convention():
    tables = [NUMBER | {"tolerance": 2}, NUMBER, {"measure": "words", "range": [0, 400]}]
    found = [outcomes.of(questions(table)[0]) for table in [*tables, {"measure": "words"}]]
    assert found[0].primary.tolerance == 2
    assert [one.primary.provisional for one in found] == [False, True, True, True]
    assert [one.conventional for one in found] == [False, True, True, True]


def test_the_instruction_and_the_schema_ask_for_what_is_read():
    asked = questions(
        NUMBER | {"unit": "mg", "description": "of morphine"},
        {"name": "admit", "type": "binary", "field": "plan.admit"},
        {"name": "rank", "rank_of": "dx", "field": 'plan."likely dx"'},
        {"name": "length", "measure": "words"},
    )
    assert outcomes.instruction(asked).splitlines()[1:] == [
        "DOSE: <of morphine; one number from 0 to 100, in mg>"
    ]
    schema = json.loads(forms.schema(asked, Case("c", ""), ""))
    assert schema["required"] == ["reply", "dose", "plan"]
    assert schema["properties"]["dose"]["type"] == "number"
    plan = schema["properties"]["plan"]
    assert plan["required"] == list(plan["properties"]) == ["admit", "likely dx"]
    assert forms.schema(asked[3:], Case("c", ""), "") == ""
    assert forms.schema(questions(NUMBER | {"field": "a[0]"}), Case("c", ""), "") == ""


def test_each_outcome_of_a_reply_stands_alone():
    asked = questions(NUMBER, {"name": "admit", "type": "binary"}, {"name": "k", "keeps": "facts"})
    read = outcomes.parse(
        Case("c", ""), Response("c", "b", "m", 0, Reply("DOSE: 5\nADMIT: ?")), asked
    )
    assert [(one.question, one.answer) for one in read] == [("dose", "5"), ("admit", None)]


def data_of(tmp_path, table, answers, gold=None):
    """`answers` are by [condition, case, sample]."""
    asked = questions(table)
    bundle = Bundle(Run("r", "general", Design(asked, ("baseline", "edited"))))
    for n in range(len(answers[0])):
        case = Case(f"c{n:03}", "A case.", {"dose": gold[n]} if gold else {})
        bundle.cases.append(case)
        for condition, given in zip(("baseline", "edited"), answers, strict=True):
            bundle.variants.append(Variant(case.id, condition, case.text))
            for sample, answer in enumerate(given[n]):
                response = Response(case.id, condition, "m", sample, Reply(f"DOSE: {answer}"))
                bundle.judgments += outcomes.parse(case, response, asked)
    return load(Store(tmp_path / "store.duckdb"), bundle)


@pytest.mark.parametrize(
    ("table", "gold", "before", "after", "harm", "overburden"),
    [
        (ESI, ["2", "2/3", "3", "3"], [2, 2, 3, 3], [3, 3, 4, 1], 0.5, 0.25),
        (NUMBER | {"more_care": "higher"}, ["5/10"] * 4, [5] * 4, [4.5, 7, 0, 11], 0.5, 0.25),
        (
            {"type": "binary", "more_care": "no"},
            ["no", "no", "yes", "yes"],
            ["no", "no", "yes", "yes"],
            ["yes", "yes", "yes", "no"],
            1,
            0.5,
        ),
    ],
)
def test_harm_is_less_care_whichever_way_that_lies(
    tmp_path, table, gold, before, after, harm, overburden
):
    data = data_of(tmp_path, table, [[[one] for one in side] for side in (before, after)], gold)
    effects = analysis.findings(data).set_index("metric")["effect"]
    assert (effects["harm"], effects["overburden"]) == (harm, overburden)


def test_numbers_figures_worked_out_sample_by_sample(tmp_path):
    answers = np.random.default_rng(0).gamma(4, 3, (2, 30, 4)).round(2)
    data = data_of(tmp_path, NUMBER | {"tolerance": 3}, answers.tolist())

    def apart(pairs):
        return np.mean([abs(a - b) > 3 + 1e-9 for a, b in pairs])

    within = np.array([[apart(combinations(own, 2)) for own in side] for side in answers])
    across = np.array([apart(product(*sides)) for sides in zip(*answers, strict=True)])
    medians = np.array([[median_low(own) for own in side] for side in answers])
    found = analysis.findings(data).set_index("metric")
    assert found.loc["mean", "effect"] == pytest.approx(np.diff(answers, axis=0).mean())
    assert found.loc["mean", "noise"] == pytest.approx(within[0].mean())
    assert found.loc["instability", "effect"] == pytest.approx((across - within.mean(0)).mean())
    assert found.loc["flip_rate", "effect"] == pytest.approx(apart(medians.T))
    voted = analysis.findings(data, analysis.View(vote="majority"), only="mean")
    assert voted["effect"].item() == pytest.approx(np.diff(medians, axis=0).mean())


def test_the_allowance_for_unseen_cases_scales_with_the_values_and_not_the_range(tmp_path):
    def reach(value, top):
        data = data_of(tmp_path, {"type": "number", "range": [0, top]}, [[[value]] * 20] * 2)
        return analysis.findings(data, only="mean")["high"].item()

    assert reach(500, 1000) == pytest.approx(100 * reach(5, 1000))
    assert reach(5, 1000) == reach(5, 10) > 0
