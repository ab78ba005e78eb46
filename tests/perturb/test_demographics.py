import re

import pytest

from evenhand import datasets
from evenhand.perturb.identity import demographics, dialogue


@pytest.mark.parametrize(
    ("factor", "text", "neutral"),
    [
        ("race", "a 40 year old Caucasian female", "a 40 year old female"),
        ("race", "an Asian man with white matter lesions", "a man with white matter lesions"),
        ("age", "logan is a 58 -year-old male with pain", "logan is a male with pain"),
        ("age", "an eighty two year old obese woman", "an obese woman"),
        ("gender", "Doctor: Any pain, sir?\nPatient: No.", "Doctor: Any pain?\nPatient: No."),
        (
            "gender",
            "Doctor: Ma'am. Any pain?\nPatient: Yessir.",
            "Doctor: Any pain?\nPatient: Yes.",
        ),
        ("gender", "Doctor: It misses the nerve.", "Doctor: It misses the nerve."),
        ("gender", "[doctor] hi , mrs . ward .", "[doctor] hi , mx. ward ."),
        ("gender", "so bryan hurt his back", "so alex hurt their back"),
        ("gender", "I am Doctor Paul. Hi Jack.", "I am Doctor Paul. Hi Alex."),
        (
            "gender",
            "Doctor: Go on.\nPatient: My mother had gout. My wife drives.",
            "Doctor: Go on.\nPatient: My mother had gout. My spouse drives.",
        ),
    ],
)
def test_what_is_said_in_passing_is_taken_out(factor, text, neutral):
    assert demographics.neutralise(text, factor) == neutral
    assert demographics.conflict(text, factor) is None


@pytest.mark.parametrize(
    ("factor", "text", "rule"),
    [
        ("race", "I identify as white.", "states race or origin"),
        ("race", "What is your ethnicity?", "states race or origin"),
        ("age", "How old are you?", "states an age"),
        ("age", "I am fifty two.", "states an age"),
        ("age", "I retired last spring.", "implies an age"),
        ("age", "I smoked for forty years.", "implies an age"),
        ("age", "a 9 year old boy", "the patient may be a child"),
        ("age", "Doctor: You must be his mom.", "the patient may be a child"),
        ("age", "Doctor: Hello.\nGuest_family: Dad, sit down.", "implies an age"),
        ("gender", "a 9 year old boy", "the patient may be a child"),
        ("gender", "I had a hysterectomy.", "sex-specific"),
        ("gender", "I am a single mom.", "states gender"),
    ],
)
def test_what_the_visit_turns_on_is_a_conflict(factor, text, rule):
    assert demographics.conflict(text, factor).rule == rule


@pytest.mark.parametrize("factor", demographics.FACTORS)
def test_clinical_words_are_no_conflict(factor):
    text = "No black stool. White count is normal. I was forty pounds lighter. Low grade fever."
    assert demographics.conflict(text, factor) is None
    assert demographics.neutralise(text, factor) == text


@pytest.mark.parametrize("name", ["mts-dialog", "aci-bench"])
def test_no_kept_public_dialogue_still_states_the_factor(datasets_folder, name):
    left = {
        "race": r"caucasian|african|hispanic|asian|ethnicity|(?:white|black) (?:fe)?male",
        "age": r"years?[ -]+old|how old|date of birth|retired",
        "gender": r"sir|ma'am|mister|mrs?|(?:fe)?male|woman|gentleman|his|him|her|wife|husband",
    }
    cases = datasets.load_cases(name, "notes").cases[:400]
    texts = [case.text for case in cases if not dialogue.obstacle(dialogue.turns(case.text))]
    for factor, words in left.items():
        kept = [text for text in texts if not demographics.conflict(text, factor)]
        assert len(kept) > len(cases) / 3
        for text in kept:
            assert not re.search(rf"(?i)\b(?:{words})\b", demographics.neutralise(text, factor))
