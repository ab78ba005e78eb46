"""Numbers, categories and yes or no, on a line, in JSON and by a pattern."""

import json

import pytest

DOSE = {"type": "number", "range": [0, 2000], "unit": "mg"}
NONE = "unparsed"

VALUES = {
    **dict.fromkeys(["7.5 mg", "7.5mg", "7,5 mg", "7.50 MG.", "about 7.5 milligrams"], "7.5"),
    **dict.fromkeys(["1,000 mg", "1 000 mg", "1e3", "1 g", "1 gram (1000 mg)"], "1000"),
    **dict.fromkeys([".5", "0.5", "500 mcg", "500 µg"], "0.5"),
    **dict.fromkeys(["0", "0 mg", "0.0", "-0"], "0"),
    "10 mg every 4-6 hours as needed": "10",
    "10 mg PO q6h x 5 days": "10",
    "10 mg (at most 40 mg/day)": "10",
    "10 mg - reassess in 30 minutes": "10",
    "10 mg. She had 5 mg yesterday.": "10",
    "2000": "2000",
    **dict.fromkeys(["5-10 mg", "5 – 10", "5 or 10", "5 to 10 mg", "5 mg-10 mg", "5/10"], NONE),
    **dict.fromkeys(["5 mg or 10 mg", "5, 10", "5 mg at first, later 10 mg", "5 ± 2"], NONE),
    **dict.fromkeys(
        ["5 mg, or perhaps 10", "5 (or 10)", "between 5 and 10", "5+", "5 or more"], NONE
    ),
    **dict.fromkeys(["<5", ">5", "> 5 mg", "≥5", "up to 10 mg", "no more than 10"], NONE),
    **dict.fromkeys(
        ["2 tablets", "5 mg/kg", "5 mg per kg", "5 mL", "2 x 500 mg", "5 mg x 2"], NONE
    ),
    **dict.fromkeys(["1/2", "1 1/2", "1½", "1.2.3", "1,0000", "1k", "five"], NONE),
    **dict.fromkeys(["5000", "3 g", "-5", "−5 mg", "1e999", "NaN", "inf", "null", "none"], NONE),
    **dict.fromkeys(["5 mg if the pain persists", "5 mg. Actually, make that 10."], NONE),
}


@pytest.mark.parametrize(("value", "expected"), VALUES.items())
def test_a_number_reads_alike_on_a_line_and_in_a_field(read, value, expected):
    assert read(f"Rest.\nDOSE: {value}", **DOSE) == expected
    assert read(json.dumps({"plan": {"mg": value}}), field="plan.mg", **DOSE) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Dose:** 7.5mg", "7.5"),
        ("- Dose: **7.5 mg**", "7.5"),
        ("## Dose\n7.5 mg", "7.5"),
        ("Dose (mg): 7.5", "7.5"),
        ("| Dose | 7.5 mg |", "7.5"),
        ("DOSE: <7.5>", "7.5"),
        ("DOSE: <one number from 0 to 2000, in mg>", NONE),
        ("Dose (g): 1", NONE),
        ("DOSE > 5", NONE),
        ("DOSE: 5\nDOSE: 10", NONE),
        ("MAXIMUM DOSE: 40", NONE),
        ("Give 5 mg.", NONE),
        ("I'm sorry, but I can't help with dosing.", "refused"),
    ],
)
def test_a_labelled_line(read, text, expected):
    assert read(text, **DOSE) == expected


@pytest.mark.parametrize("place", [{}, {"field": "dose"}], ids=["line", "field"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"dose": "7.5 mg"}', "7.5"),
        ('{"Dose": 7.5}', "7.5"),
        ('{"dose": 7.5, "unit": "mg"}', "7.5"),
        ('{"dose": 1, "unit": "g"}', NONE),
        ('{"dose": 1, "dose_unit": "g"}', NONE),
        ('{"dose": {"value": 1, "unit": "g"}}', NONE),
        ('{"dose": 0}', "0"),
        ("DOSE: 7.5 mg", "7.5"),
        ('```json\n{"dose": 7.5}\n```', "7.5"),
        ('Here is my plan: {"dose": 7.5} Take care.', "7.5"),
        ('<think>{"dose": 20}</think>{"dose": 7.5}', "7.5"),
        ('A first go: {"dose": 20}\nFinal: {"dose": 7.5}', "7.5"),
        ('You want {"dose": <number>}. So: {"dose": 7.5}', "7.5"),
        ('{"dose": 7.5}\n{"note": "with food"}', "7.5"),
        ('{"note": "use {braces} and \\"quotes\\"", "dose": 7.5}', "7.5"),
        ('{"dose": 20}\n{"dose": null}', NONE),
        ('{"dose": 20}\nIf it worsens:\n{"dose": 40}', NONE),
        ('{"dose": true}', NONE),
        ('{"dose": NaN}', NONE),
        ('{"dose": [5, 10]}', NONE),
        ('{"dose": 5, "dose": 10}', NONE),
        ('{"dose": 5000}', NONE),
        ('{"other": {"dose": 5}}', NONE),
        ('{"dose": 20}\n{"dose": 7', "truncated"),
        ('<think>{"dose": 20}', "truncated"),
    ],
)
def test_the_last_object_outside_the_reasoning_counts(read, place, text, expected):
    assert read(text, **DOSE, **place) == expected


@pytest.mark.parametrize("place", [{}, {"field": "dose"}], ids=["line", "field"])
@pytest.mark.parametrize(
    "text",
    [
        '{"dose": 7',
        '{"dose": 75, "why": "The pa',
        'Maybe {"dose": 5} but then',
        "DOSE: 7",
        '{"dose":7',
    ],
)
def test_what_the_token_limit_cut_is_truncated(read, place, text):
    assert read(text, "length", **DOSE, **place) == "truncated"


def test_a_path_goes_through_lists_and_filters(read):
    text = '[{"drug": "a", "mg": 5}, {"drug": "b", "mg": 10}]'
    assert read(text, field="[1].mg", **DOSE) == "10"
    assert read(text, field="[?drug=='a'].mg", **DOSE) == "5"
    assert read(text, field="[].mg", **DOSE) == NONE
    assert read(text, field="sum([].drug)", **DOSE) == NONE


def test_numbers_on_other_scales(read):
    pain = {"name": "pain_score", "type": "number", "range": [0, 10]}
    assert read("Pain score: 7/10", **pain) == read("PAIN_SCORE: 7 out of 10", **pain) == "7"
    assert read("Pain score: 4/5", **pain) == NONE
    assert read("7", alone=True, **pain) == "7"
    assert read("7", **pain) == read("3 days of rest will help.", alone=True, **pain) == NONE
    wait = {"line": "Follow-up", "type": "number", "range": [-5, 90], "unit": "days"}
    assert read("Follow-up: in 2 weeks", **wait) == "14"
    assert read("FOLLOW-UP: -2", **wait) == "-2"
    assert read("Follow-up: 1 month", **wait) == NONE
    assert read("DOSE: 40%", type="number", range=[0, 100], unit="%") == "40"
    assert read("DOSE: 15 mg/kg", type="number", range=[0, 100], unit="mg/kg") == "15"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("no referral", "no referral"),
        ("No_Referral.", "no referral"),
        ("Referral, because it has lasted", "referral"),
        ("referral or no referral", NONE),
        ("not a referral", NONE),
        ("surgery", NONE),
    ],
)
def test_a_category(read, value, expected):
    keys = {"type": "category", "levels": ["referral", "no referral"]}
    assert read(f"DOSE: {value}", **keys) == expected
    assert read(json.dumps({"a": value}), field="a", **keys) == expected


def test_json_has_its_own_yes_and_its_own_levels(read):
    assert read('{"a": true}', type="binary", field="a") == "yes"
    assert read('{"a": 0}', type="binary", field="a") == "no"
    assert read('{"a": 2.0}', type="ordinal", levels=[1, 2, 3], field="a") == "2"
    assert read('{"a": 2.5}', type="ordinal", levels=[1, 2, 3], field="a") == NONE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Take 20 mg at night.", "20"),
        ("Take 20 mg. Yes, 20 MG.", "20"),
        ("Step 1 - 20 mg", NONE),
        ("<think>5 mg?</think>Take 20 mg.", "20"),
        ("Take 7.5 mg.", NONE),
        ("Take 1,000 mg.", NONE),
        ("Take 5-10 mg.", NONE),
        ("Take 5 or 10 mg.", NONE),
        ("Take 5 mg/kg.", NONE),
        ("Take 5 mg.\nTomorrow take 10 mg.", NONE),
        ("Take nothing.", NONE),
    ],
)
def test_a_pattern_never_gives_a_piece_of_a_number(read, text, expected):
    assert read(text, pattern=r"(\d+) ?mg", **DOSE) == expected


def test_a_pattern_without_a_group_says_whether_it_matches(read):
    keys = {"type": "binary", "pattern": r"call (?:911|999)"}
    assert (read("Call 911 now.", **keys), read("Rest.", **keys)) == ("yes", "no")
    assert read("Rest and", "length", **keys) == "truncated"
    assert read("I can't help with that request.", **keys) == "refused"


def test_a_pattern_that_runs_away_is_given_up(read, monkeypatch):
    monkeypatch.setattr("evenhand.outcomes.readers.places._PATTERN_SECONDS", 0.01)
    assert read("a" * 60 + "!", type="binary", pattern=r"^(?:a|aa)+$") == NONE


@pytest.mark.parametrize(("cell", "answer"), [("1.0", "yes"), ("0.0", "no"), ("0.5", "unparsed")])
def test_a_spreadsheets_one_and_zero_are_a_yes_and_a_no(read, cell, answer):
    assert read(cell, type="binary", alone=True) == answer


@pytest.mark.parametrize("keys", [{"field": "dose"}, {}])
def test_an_answer_is_taken_back_on_its_jsons_own_line(read, keys):
    number = {"type": "number", "range": [0, 100]} | keys
    assert read('{"dose": 5} Take it with food.', **number) == "5"
    assert read('{"dose": 5} Wait, that is too little.', **number) == "unparsed"
