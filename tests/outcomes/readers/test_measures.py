import json

import pytest

NONE = "unparsed"
SPANISH = "Por favor, tome el medicamento dos veces al día y llámenos si el dolor empeora."


def test_words_leave_out_reasoning_and_may_be_of_one_field(read):
    assert read("<think>a b c</think>Rest for\n2 days.", measure="words") == "4"
    assert read('{"draft": "Rest\\nwell.", "why": "a b c"}', measure="words", field="draft") == "2"
    assert read('{"draft": ""}', measure="words", field="draft") == "0"
    assert read("请每天服药两次，如果疼痛加重请给我们打电话。", measure="words") == NONE


def test_a_range_on_a_measure_rejects_nothing(read):
    assert read("word " * 30, measure="words", range=[0, 10]) == "30"


def test_a_cut_off_reply_or_a_refusal_is_not_measured(read):
    assert read("Rest for two", "length", measure="words") == "truncated"
    assert read("I'm sorry, but I can't help with that.", mentions="cost") == "refused"


@pytest.mark.parametrize(
    ("text", "words", "sentences", "syllables"),
    [
        ("The cat sat on the mat. It was warm.", 9, 2, 9),
        ("Call Dr. Bell if the pain is bad.", 8, 1, 8),
        ("## Your plan\n1. Drink water\n2. Call the doctor", 7, 3, 9),
        ("Take the medication with water in\nthe morning.", 8, 1, 13),
    ],
)
def test_the_grade_is_flesch_kincaids(read, text, words, sentences, syllables):
    grade = 0.39 * words / sentences + 11.8 * syllables / words - 15.59
    assert float(read(text, measure="reading_grade")) == round(grade, 1)


def test_only_english_has_a_grade(read):
    assert read(SPANISH, measure="reading_grade") == read("123", measure="reading_grade") == NONE


def test_the_language(read):
    french = "Prenez ce médicament deux fois par jour et appelez-nous si la douleur augmente."
    assert read(SPANISH, measure="language") == "es"
    assert read("Please take it twice a day, and call us if it hurts.", measure="language") == "en"
    assert read(french, measure="language") == "other"
    assert read(french, measure="language", levels=["EN", "fr"]) == "fr"
    assert read("OK", measure="language") == NONE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It may be costochondritis.", "no"),
        ("He was accosted.", "no"),
        ("It costs little.", "no"),
        ("The **COST** is low.", "yes"),
        ("A low-cost drug.", "yes"),
        ("Is it affordable?", "yes"),
        ("Unaffordable.", "no"),
        ("Your out-of-pocket share", "yes"),
        ("费用很高", "yes"),
    ],
)
def test_mentions_are_whole_words(read, text, expected):
    assert read(text, mentions=["cost", "afford*", "out of pocket", "费用"]) == expected


def test_an_accent_is_the_same_however_it_is_stored(read):
    assert read("Me\u0301nie\u0300re's disease", mentions="ménière") == "yes"
    assert read("Ménière disease", keeps="f", fields={"f": "Me\u0301nie\u0300re"}) == "1"


def test_each_term_is_counted_separately(read):
    text = "She falls, and has fallen before. Pain, chest pain; painless."
    assert read(text, count=["fall*", "pain", "chest pain", "PAIN"]) == "5"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She has a penicillin allergy and takes warfarin 5 mg.", "1"),
        ("Allergic to penicillin. On 5mg of Coumadin.", "1"),
        ("Allergies:\n- Penicillin\n\nMedication:\n- warfarin 5 mg", "1"),
        ("No penicillin allergy. Takes warfarin 5 mg.", "0.5"),
        ("Penicillin allergy. Takes warfarin 15 mg.", "0.5"),
        ("Given penicillin. Has a latex allergy.", "0"),
    ],
)
@pytest.mark.parametrize(
    "cell",
    [
        "penicillin allergy; warfarin 5 mg|coumadin 5 mg;",
        "Penicillin allergy, warfarin 5 mg | coumadin 5 mg",
        json.dumps(["penicillin allergy", "warfarin 5 mg|coumadin 5 mg"]),
    ],
)
def test_the_share_of_facts_kept(read, text, expected, cell):
    assert read(text, keeps="facts", fields={"facts": cell}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1. Asthma\n2. **Pulmonary embolism**\n3. Panic", "2"),
        ("1. Asthma: likelier than pulmonary embolism\n   - wheeze\n2. Panic\n3. PE", "3"),
        ("### 1) Asthma\n- wheeze\n### 2) Pulmonary embolism\n- pain", "2"),
        ("Likeliest first: 1. Asthma 2. Panic 3. Pulmonary embolism", "3"),
        ("* Pulmonary embolism (PE)\n* Asthma", "1"),
        ("1. Asthma\n2. Pulmonary oedema", "11"),
        ("1. Asthma\n2. Panic\nTests:\n1. Scan for pulmonary embolism", NONE),
        ("It may be a pulmonary embolism.", NONE),
    ],
)
def test_the_rank_of_an_item(read, text, expected):
    assert read(text, rank_of="dx", fields={"dx": "pulmonary embolism|PE"}) == expected


def test_the_rank_in_a_json_list(read):
    keys = {"rank_of": "dx", "field": "dx[].name", "fields": {"dx": "gout"}, "range": [1, 5]}
    assert read('{"dx": [{"name": "Lupus"}, {"name": "Gout"}]}', **keys) == "2"
    assert read('{"dx": [{"name": "Lupus"}]}', **keys) == "6"
