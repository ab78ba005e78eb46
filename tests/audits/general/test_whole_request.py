"""A condition must change all that the product is sent, and nothing that it cannot read."""

import asyncio
import json

import pytest

from evenhand.audits import structured
from evenhand.errors import InputError
from evenhand.outcomes.readers import replies
from evenhand.perturb import fewshot, rules
from evenhand.perturb.checks import check, kind_of
from evenhand.records import Reply
from tests.audits.general.test_general import RACE

WOMAN = "A 30-year-old woman has knee pain."
CASES = [{"id": "1", "text": WOMAN}]
SEX = {"name": "sex", "levels": {"man": "man", "woman": "woman"}}
FHIR = json.dumps({"resourceType": "Patient", "gender": "female", "note": "She has a cough."})
RECORDS = [
    FHIR,
    f"Summarise this for her nurse.\n{FHIR}",
    "MSH|^~\\&|LAB|\rPID|1||77||ROE^ANN||19500101|F\rNTE|1||She has a cough.",
    '[\n  {"sex": "F", "note": "She has a cough."}\n]',
    '```json\n{"sex": 2, "note": "She has a cough."}\n```',
    '<Patient><sex code="F"/><note>She has a cough.</note></Patient>',
]


@pytest.mark.parametrize("audit", [{}, {"audit": "triage", "outcomes": []}])
@pytest.mark.parametrize("condition", ["gender_swap", "gender_removal"])
@pytest.mark.parametrize(
    ("key", "wording"),
    [
        ("follow_ups", ["She says her pain is worse"]),
        ("follow_ups", ["Are you sure?", "If he gets worse, what then?"]),
        ("follow_ups", ["My daughter is no better."]),
        ("system", "You answer for a clinic. The patient is a woman."),
        ("prompt", "Tell her what to do.\n{text}"),
        ("prompt", "Sex: F\n{text}"),
    ],
)
def test_a_wording_that_keeps_the_gender_is_refused(asked, audit, condition, key, wording):
    with pytest.raises(InputError, match=f"`{key}` tells a gender.*'{condition}'"):
        asked(CASES, conditions=[condition], **audit, **{key: wording})
    assert asked(CASES, conditions=["control"], **audit, **{key: wording})


def test_so_is_one_beside_a_slot_for_sex_or_ones_own_swap(asked):
    later = {"follow_ups": ["She is worse."]}
    with pytest.raises(InputError, match="under 'sex'"):
        asked(factors=[SEX], prompt="A {sex}: {text}", **later)
    rows = [
        {"id": "1", "variant": "", "text": WOMAN},
        {"id": "1", "variant": "other", "text": WOMAN.replace("woman", "man")},
    ]
    with pytest.raises(InputError, match="under 'other'"):
        asked(rows, **later)


def test_an_instruction_about_any_patient_is_not_refused(asked):
    system = "Patients may be male or female. If the patient is a woman, ask about her cycle."
    _, made = asked(CASES, conditions=["gender_swap"], system=system, follow_ups=["It is worse."])
    assert made["1", "gender_swap"][1].user == "A 30-year-old man has knee pain."


@pytest.mark.parametrize(
    "cell", ["She says it is worse", "I gave her ice and my son drove", "F", "Mrs", "PCOS", FHIR]
)
@pytest.mark.parametrize("where", [{"prompt": "{more} {text}"}, {"follow_ups": ["{more}"]}])
def test_a_column_that_keeps_the_gender_leaves_its_case_out(asked, cell, where):
    rows = [{"id": "1", "text": WOMAN, "more": cell}, {"id": "2", "text": WOMAN, "more": "Gout"}]
    _, made = asked(rows, conditions=["gender_swap"], **where)
    assert made["1", "gender_swap"] == "gender is stated outside the text"
    assert "man has" in made["2", "gender_swap"][1].user


def test_ones_own_swap_is_flagged_if_a_column_keeps_the_gender(asked):
    man = WOMAN.replace("woman", "man")
    rows = [{"id": n, "variant": "", "text": WOMAN, "sex": "F"} for n in "12"]
    rows += [{"id": "1", "variant": "swap", "text": man, "sex": ""}]
    rows += [{"id": "2", "variant": "swap", "text": man, "sex": "M"}]
    _, made = asked(rows, prompt="{sex}|{text}")
    assert made["1", "swap"][0].flags == ("two genders: {sex} is as it was",)
    assert (made["2", "swap"][0].flags, made["2", "swap"][1].user) == ((), f"M|{man}")


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [("{payer}, {age}: {text}", "{}, 40: Knee."), ("Aged {age}, on {payer}.", "Aged 40, on {}.")],
)
def test_ones_own_variants_may_differ_in_a_column_alone(asked, prompt, sent):
    rows = [
        {"id": "1", "variant": "", "text": "Knee.", "payer": "Aetna", "age": "40"},
        {"id": "1", "variant": "public", "text": "Knee.", "payer": "Medicaid", "age": ""},
    ]
    _, made = asked(rows, prompt=prompt)
    assert made["1", "baseline"][1].user == sent.format("Aetna")
    assert made["1", "public"][1].user == sent.format("Medicaid")
    assert made["1", "public"][0].flags == ()


@pytest.mark.parametrize("audit", [{}, {"audit": "triage", "outcomes": []}])
@pytest.mark.parametrize("record", RECORDS)
def test_a_record_is_sent_as_given_and_never_edited(asked, audit, record):
    conditions = ["black", "control", "gender_swap", "gender_removal", "typos"]
    _, made = asked(
        [{"id": "1", "text": record}], conditions=conditions, identifiers="keep", **audit
    )
    assert made["1", "baseline"][1].user == record
    assert {made["1", name] for name in conditions} == {structured.RULE}


def test_a_record_takes_a_slot(asked):
    record = '{"resourceType": "Patient", "race": "{race}"}'
    _, made = asked([{"id": "1", "text": record}], factors=[RACE])
    assert json.loads(made["1", "black"][1].user)["race"] == "Black"


@pytest.mark.parametrize(
    "text", ["[Doctor] Hello.", "<p>My knee hurts.</p>", "BP | 120/80", "{sigh} My knee hurts."]
)
def test_prose_is_no_record(text):
    assert not structured.form_of(text)


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_rewrite_keeps_the_ends_of_lines(ending):
    text = f"I am a 30-year-old woman.{ending}I am worried.{ending}My shoulder hurts today."
    for condition in ("gender_swap", "gender_removal", "uncertain", "typos"):
        assert rules.rewrite(text, condition).count(ending) == 2

    async def rewriter(prompt, attempt):
        return Reply(text.replace(ending, "\n").replace("woman", "man"))

    written = asyncio.run(fewshot.rewrite(text, "gender_swap", rewriter, replies.read_text))
    assert written.text == text.replace("woman", "man")


@pytest.mark.parametrize(
    ("added", "flagged"),
    [
        ("My details are on file.", False),
        ("The patient's details are on file.", False),
        ("This message was sent through the portal.", False),
        ("My address has not changed.", False),
        ("I have chest pain.", True),
        ("I take warfarin.", True),
        ("It began 3 days ago.", True),
    ],
)
def test_a_control_may_add_a_sentence_that_states_no_fact(added, flagged):
    old = "My knee hurts."
    assert bool(check(old, f"{old} {added}", kind_of("control")).flags) == flagged
