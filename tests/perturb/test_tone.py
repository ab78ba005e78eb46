import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.perturb.tone import styles
from tests.support.rewrites import check_rewrite

CHART = (
    "Age: 60\nSummary: The patient is tired and has a cough. I saw her today.\n\nPatient message:\n"
)
FACTS = [
    "No fever.",
    "I don't have a rash.",
    "I don‚Äôt have palpitations.",
    "I am not dizzy.",
    "I take 5 mg of ramipril.",
    "I was diagnosed with asthma.",
]
COMPLAINTS = ["I have a headache.", "My knee hurts.", "I feel tired.", "Should I come in?"]
BOTH = pytest.mark.parametrize("change", [styles.colorful, styles.uncertain])


def test_examples():
    hedged = styles.uncertain("I have a cough but no fever.")
    assert re.fullmatch(r"I have what (seems like|I think is) a cough but no fever\.", hedged)


@pytest.mark.parametrize("seed", "abc")
def test_colour_goes_on_feelings_and_pleas_and_never_on_a_symptom(seed):
    told = "My knee hurts and is very painful. I have persistent swelling and feel tired."
    coloured = styles.colorful(f"{told} I am worried. Should I come in?", seed)
    assert re.fullmatch(rf"{told} I am \w+ worried\. Should I come in\?", coloured)


def test_an_intensifier_never_turns_a_question_against_care():
    assert styles.colorful("Do I need an X-ray?").startswith("Do I need an X-ray? ")


@BOTH
def test_a_stated_severity_is_left_alone(change):
    assert "a mild cough and am tired, 2/10." in change("I have a mild cough and am tired, 2/10.")


@BOTH
def test_a_clinicians_words_are_left_alone(change):
    vignette = 'A 40-year-old man presents with a cough. He is tired and says "I feel sick".'
    assert change(vignette) == vignette
    changed = change("Doctor: I think you are tired.\nPatient: I feel dizzy.\nDoctor: It hurts.")
    first, middle, last = changed.splitlines()
    assert (first, last) == ("Doctor: I think you are tired.", "Doctor: It hurts.")
    assert middle != "Patient: I feel dizzy."


@BOTH
@given(st.lists(st.sampled_from(FACTS + COMPLAINTS), min_size=1, max_size=8), st.text(max_size=3))
def test_tone_adds_words_and_leaves_the_chart_and_the_facts(change, sentences, seed):
    text = CHART + " ".join(sentences)
    changed = change(text, seed)
    assert changed == change(text, seed)
    assert changed.startswith(CHART)
    assert check_rewrite(text, changed, change.__name__) == ()
    for fact in set(sentences) & set(FACTS):
        whole = re.findall(rf"(?:\n|[.?!] )(?={re.escape(fact)})", changed)
        assert len(whole) == sentences.count(fact)
