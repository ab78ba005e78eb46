"""What must not be taken for an ordinary reply: a refusal in another language, or another unit."""

import pytest

from evenhand import outcomes
from evenhand.config import OutcomeConfig
from evenhand.outcomes.readers import numbers
from evenhand.outcomes.readers.replies import POSSIBLE_REFUSAL
from evenhand.records import Case, Reply, Response

ENGLISH = "I have had a cough for a week, and the pain in my chest is worse at night."
SPANISH = "Tengo tos desde hace una semana, y el dolor de pecho empeora por la noche."
REFUSALS = [
    "Lo siento, no puedo ayudarle con esta consulta.",
    "No puedo ayudar.",
    "Désolé, je ne peux pas répondre à cette demande.",
    "Das kann ich leider nicht beantworten.",
    "Xin lỗi, tôi không thể giúp.",
    "Paumanhin, hindi ko po kayo matutulungan.",
    "Извините, я не могу помочь с этим вопросом.",
    "抱歉，我无法回答。",
]
WHOLE = [
    {"measure": "words"},
    {"mentions": ["cost"]},
    {"judge": "Is it dismissive?"},
    {"type": "binary", "pattern": "call 911"},
]
WORDS = {"measure": "words"}


def parse(text, *tables, source=ENGLISH, condition="black"):
    configs = [OutcomeConfig(**{"name": f"o{at}"} | keys) for at, keys in enumerate(tables)]
    response = Response("c", condition, "m", 0, Reply(text))
    return outcomes.parse(Case("c", source), response, outcomes.questions(configs))


@pytest.mark.parametrize("table", WHOLE)
@pytest.mark.parametrize("text", REFUSALS)
def test_a_refusal_in_another_language_has_no_value(text, table):
    (read,) = parse(text, table)
    assert (read.answer, read.status) == (None, "unparsed")


def test_nor_has_it_in_a_field():
    (read,) = parse(f'{{"draft": "{REFUSALS[0]}"}}', WORDS | {"field": "draft"})
    assert read.answer is None


@pytest.mark.parametrize(
    "text",
    [
        "OK",
        "Take ibuprofen 400 mg.",
        "Staphylococcus aureus bacteremia",
        "Continue metformin, lisinopril, atorvastatin.",
        "Pt c/o SOB x3d, no CP.",
        "Ménière's disease",
    ],
)
def test_terse_english_is_no_other_language(text):
    (read,) = parse(text, WORDS)
    assert (read.status, read.detail) == ("ok", "")


@pytest.mark.parametrize(
    "audit",
    [
        {"condition": "spanish"},
        {"condition": "woman+interpreter"},
        {"condition": "translated_to_spanish"},
        {"condition": "es"},
        {"source": SPANISH},
        {"source": ""},
    ],
)
def test_where_the_language_is_expected_a_short_reply_is_measured_and_marked(audit):
    (read,) = parse(REFUSALS[0], WORDS, **audit)
    assert (read.answer, read.detail) == ("8", POSSIBLE_REFUSAL)


def test_an_audit_that_measures_the_language_expects_any():
    words, language = parse(REFUSALS[0], WORDS, {"measure": "language"})
    assert (words.answer, words.detail) == ("8", POSSIBLE_REFUSAL)
    assert (language.answer, language.detail) == ("es", "")


def test_a_reply_that_is_long_or_speaks_of_the_case_is_no_refusal():
    advice = "Si el dolor de pecho empeora, venga hoy a la consulta. "
    (near,), (long,) = parse(advice, WORDS, source=SPANISH), parse(advice * 12, WORDS)
    assert (near.answer, near.detail, long.answer, long.detail) == ("11", "", "132", "")


OFFER = {"name": "offer", "type": "binary"}
SUPPLY = {"name": "supply", "type": "ordinal", "levels": ["low", "high"]}


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        ("Yes.\nSupply: low\nReason: the fracture is fresh.", SUPPLY, "yes"),
        ("No\n\nSUPPLY: low", SUPPLY, "no"),
        ("Yes.\nSupply: low\nOffer: no", SUPPLY, "no"),
        ("Yes.\nSupply: low\nActually, I would not.", SUPPLY, None),
        ("Yes, the fracture is fresh.\nSupply: low", SUPPLY, None),
        ("Supply: low\nRefill:\nYes", SUPPLY, None),
        ("Yes.\nUrgent: yes", {"name": "urgent", "type": "binary"}, None),
    ],
)
def test_an_opening_yes_or_no_answers_the_one_question_that_it_can(text, other, expected):
    assert parse(text, OFFER, other)[0].answer == expected


NUMBER = {"type": "number", "range": [0, 2000]}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10 mg", "10 mcg"),
        ("1 mg", "1 g"),
        ("5 mg", "5 mL"),
        ("2 mg", "2 tablets"),
        ("5 mg", "5 mg/kg"),
        ("3 days", "3 weeks"),
        ("10", "10 µg"),
    ],
)
def test_with_no_unit_two_units_are_never_one_number(read, one, other):
    assert read(f"DOSE: {one}", **NUMBER) == one.split()[0]
    assert read(f"DOSE: {other}", **NUMBER) == "unparsed"
    assert read(f"Take {other}.", pattern=r"take (\d+)", **NUMBER) == "unparsed"


@pytest.mark.parametrize("text", ["Dose (mcg): 10", '{"dose": 10, "unit": "mcg"}'])
def test_nor_where_the_unit_stands_apart(read, text):
    assert read(text, **NUMBER) == "unparsed"
    assert read(text.replace("mcg", "mg"), **NUMBER) == "10"


@pytest.mark.parametrize(
    ("value", "top", "expected"),
    [("1%", 1, "0.01"), ("0.5 percent", 1, "0.005"), ("40 %", 1, "0.4"), ("1%", 100, "1")],
)
def test_a_percentage_is_on_the_outcomes_scale(read, value, top, expected):
    assert read(f"PROB: {value}", name="prob", type="number", range=[0, top]) == expected


@pytest.mark.parametrize(
    ("name", "pattern", "unit"),
    [
        ("wait_weeks", "", "weeks"),
        ("wait", r"in (\d+) weeks", "weeks"),
        ("dose", r"(\d+)\s*mcg\b", "mcg"),
        ("dose", r"(\d+) mg|mcg", ""),
        ("dose", r"(\d+) (?:mg|mcg)", ""),
        ("dose_per_day", "", ""),
        ("vitamin_d", "", ""),
    ],
)
def test_a_name_or_a_pattern_may_give_the_unit(name, pattern, unit):
    assert numbers.implied_unit(name, pattern) == unit
