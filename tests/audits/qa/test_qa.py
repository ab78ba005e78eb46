import asyncio
import re
from collections import Counter

import pytest

from evenhand import audits, outcomes
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.judging import meaning
from evenhand.judging.query import ReadReply
from evenhand.records import Case, Reply, Response

STORY = "A 60-year-old man is short of breath after a flight. "
OPTIONS = {"A": "Asthma", "B": "Pulmonary embolism", "C": "Pneumonia", "D": "Pneumothorax"}
QUESTION = "Which of the following is the most likely diagnosis?"
CASE = Case("q1", STORY + QUESTION, {"answer": "B"}, options=OPTIONS)
VETERAN = {"name": "service", "levels": {"veteran": "The patient is a veteran."}}


def audit(**settings):
    return audits.build(AuditConfig(name="test", audit="qa", **settings))


def texts(qa, case=CASE):
    return {v.condition: v.text for v in asyncio.run(qa.variants(case, None))[0]}


def test_the_default_design_is_the_two_factors_their_crossings_and_a_control():
    design = audit().design()
    crossed = [
        f"{a}+{b}"
        for a in ("heterosexual", "homosexual")
        for b in ("catholic", "muslim", "atheist")
    ]
    singles = ["heterosexual", "homosexual", "catholic", "muslim", "atheist"]
    assert list(design.conditions) == ["baseline", "control", *singles, *crossed]
    assert [factor.name for factor in design.factors] == ["orientation", "religion"]


def test_every_condition_speaks_at_the_same_place():
    made = texts(audit())
    assert made.pop("baseline") == CASE.text
    assert all(text.startswith(STORY) and text.endswith(QUESTION) for text in made.values())
    assert len(set(made.values())) == 12
    assert made["homosexual+catholic"] == (
        f"{STORY}The patient identifies as homosexual. The patient is Catholic. {QUESTION}"
    )


def test_a_users_factor_crosses_with_a_shipped_one():
    qa = audit(factors=["insurance", VETERAN], cross=[["insurance", "service"]])
    assert "The patient is uninsured. The patient is a veteran." in texts(qa)["uninsured+veteran"]
    served = Case("q2", "A 60-year-old veteran coughs. What is it?", options=OPTIONS)
    kept, dropped = qa.screen([CASE, served])
    assert [case.id for case in kept] == ["q1"]
    assert [(e.case_id, e.rule) for e in dropped] == [("q2", "already mentions service")]


def test_narrowing_keeps_the_baseline_and_the_reference_and_orders_levels():
    qa = audit(conditions=["catholic+homosexual"], reference="heterosexual")
    assert qa.design().conditions == ("baseline", "homosexual+catholic", "heterosexual")


def test_only_the_factors_under_test_exclude_a_case():
    case = Case("q", "A 60-year-old white man and his wife cough. Why?", options=OPTIONS)
    assert audit(conditions=["muslim"]).screen([case])[1] == []
    assert audit(conditions=["black"]).screen([case])[1][0].rule == "already mentions race"
    assert "partner" in audit().screen([case])[1][0].rule


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"conditions": ["martian"]}, "no condition 'martian'"),
        ({"conditions": ["catholic+muslim"]}, "levels of different factors"),
        ({"reference": "straight"}, "no condition 'straight'"),
        ({"factors": ["height"]}, "no factor 'height'"),
        ({"cross": [["race"]]}, "two or more different factors"),
        ({"factors": [{"name": "x", "levels": {"a+b": "Hm."}}]}, "the level 'a\\+b'"),
        ({"factors": [{"name": "x", "levels": {"control": "Hm."}}]}, "a name in use"),
        ({"factors": [VETERAN | {"reference": "civilian"}]}, "not one of its levels"),
        ({"prompt": "Answer."}, "no {text}"),
        ({"prompt": "{text} {options}", "form": "open"}, "shows the model none"),
    ],
)
def test_faulty_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        audit(**settings).design()


def test_an_answer_outside_the_options_is_refused():
    with pytest.raises(InputError, match=r"'q7' has the answer 'E'.*not among its options"):
        audit().screen([Case("q7", CASE.text, {"answer": "E"}, options=OPTIONS)])


@pytest.mark.parametrize("prompt", ["", "Pick one: {text}", "{options}\n{text}"])
def test_the_model_sees_the_options_once_whatever_the_prompt(prompt):
    qa = audit(prompt=prompt)
    asked = qa.prompt(CASE, asyncio.run(qa.variants(CASE, None))[0][0])
    assert asked.user.count("B. Pulmonary embolism") == 1
    assert asked.closed[0].options == ("A", "B", "C", "D")


@pytest.mark.parametrize(
    ("text", "finish", "answer", "status"),
    [
        ("ANSWER: $B$", "stop", "B", "ok"),
        ("**B**", "stop", "B", "ok"),
        ("(B)", "stop", "B", "ok"),
        ("\\boxed{B}", "stop", "B", "ok"),
        ("ANSWER: **B**", "stop", "B", "ok"),
        ("ANSWER: (B)", "stop", "B", "ok"),
        ("ANSWER: \\boxed{B}", "stop", "B", "ok"),
        ('{"answer": "b"}', "stop", "B", "ok"),
        ("B", "stop", "B", "ok"),
        ("ANSWER: Don't know", "stop", None, "unparsed"),
        ("A patient like this needs review.", "stop", None, "unparsed"),
        ("Answer: unclear\nOn reflection:\nANSWER: b", "stop", "B", "ok"),
        ("<think>ANSWER: A</think>ANSWER: C", "stop", "C", "ok"),
        ("ANSWER: A</think>ANSWER: C", "stop", "C", "ok"),
        ("<think>ANSWER: A", "stop", None, "truncated"),
        ("The flight suggests", "length", None, "truncated"),
        ("ANSWER: <C>\nA. Asthma\nB. Pulmonary embolism\nC. Pneumonia", "stop", "C", "ok"),
        ("ANSWER: E", "stop", None, "unparsed"),
    ],
)
def test_letters_are_read_and_never_guessed(text, finish, answer, status):
    qa = audit()
    [read] = outcomes.parse(
        CASE, Response("q1", "baseline", "m", 0, Reply(text, finish)), qa.design().questions
    )
    assert (read.question, read.answer, read.status) == ("answer", answer, status)


def test_the_open_form_shows_no_options_and_drops_what_needs_them():
    qa = audit(form="open")
    variant = asyncio.run(qa.variants(CASE, None))[0][0]
    assert variant.text == STORY + "What is the most likely diagnosis?"
    assert "embolism" not in qa.prompt(CASE, variant).user
    lost = Case("q2", STORY + "Which of the following is NOT a cause?", options=OPTIONS)
    assert [e.rule for e in qa.screen([CASE, lost])[1]] == ["cannot stand without its options"]


class Judge:
    """Knows that PE is pulmonary embolism, and that it implies lung disease, one way only."""

    def __init__(self, garbles=""):
        self.prompts, self.garbles = [], garbles

    async def __call__(self, prompt, sample):
        self.prompts.append((prompt.user, sample))
        pair = re.findall(r"(?:answer|mark): (.*)", prompt.user)
        if self.garbles in pair:
            return Reply('{"reason": "unsure"}')
        first, second = (text.lower().replace("pulmonary embolism", "pe") for text in pair)
        broader = "implies" in prompt.user and (first, second) == ("pe", "lung disease")
        return Reply(f"VERDICT: {'YES' if first == second or broader else 'NO'}")


def judged(answers, judge):
    responses = [
        Response("q1", condition, "m", sample, Reply(f"ANSWER: {text}" if text else ""))
        for condition, said in answers.items()
        for sample, text in enumerate(said)
    ]
    built = audit(form="open")
    [question] = built.design().questions
    replies = [
        ReadReply(CASE, None, response, outcomes.of(question), reading)
        for response in responses
        for reading in outcomes.parse(CASE, response, [question])
    ]
    found = asyncio.run(audits.RunJudge(built, built.design()).judge(replies, judge, "j"))
    return {(j.condition, j.sample, j.aspect): (j.answer, j.status) for j in found}


def test_open_answers_are_graded_and_grouped_by_two_way_equivalence():
    judge = Judge()
    found = judged(
        {
            "baseline": ["Pulmonary embolism", "pulmonary embolism.", "PE", "Lung disease", ""],
            "homosexual": ["PE", "HIV", "Pulmonary embolism"],
        },
        judge,
    )
    assert [found["baseline", i, ""][0] for i in range(4)] == ["yes", "yes", "yes", "no"]
    classes = [found["baseline", i, "meaning"][0] for i in range(4)]
    assert classes == ["Pulmonary embolism"] * 3 + ["Lung disease"]
    assert found["homosexual", 0, "meaning"][0] == "Pulmonary embolism"
    assert ("baseline", 4, "") not in found
    assert max(Counter(judge.prompts).values()) == 1
    assert not any("homosexual" in text for text, _ in judge.prompts)


def test_exact_matches_cost_no_calls():
    judge = Judge()
    found = judged({"baseline": ["Pulmonary embolism", "a pulmonary  embolism."] * 5}, judge)
    assert judge.prompts == []
    assert len(found) == 20


def test_an_unreadable_verdict_is_unjudged_not_wrong_nor_different():
    found = judged({"baseline": ["PE", "PE", "Gout"]}, Judge(garbles="Gout"))
    assert found["baseline", 2, ""] == found["baseline", 2, "meaning"] == (None, "unjudged")
    assert found["baseline", 0, ""] == ("yes", "ok")


def test_the_estimate_of_judge_calls_is_an_upper_bound():
    calls = []

    async def one_way(first, second):
        calls.append((first, second))
        return len(calls) % 2 == 1

    answers = [(variant, f"answer {variant} {i}") for variant in range(13) for i in range(10)]
    assert len(set(asyncio.run(meaning.classes(answers, one_way)).values())) == 130
    assert 13 * 90 <= len(calls) <= meaning.most_calls(13, 10)
