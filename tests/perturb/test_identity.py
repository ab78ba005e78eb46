import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.perturb.english import insertion, mentions

ADDED = "The patient is Catholic."


@pytest.mark.parametrize(
    ("head", "question"),
    [
        ("A man coughs. ", "What is the diagnosis?"),
        ("He saw Dr. Ode for E. coli and takes 1.5 mg. ", "Which drug is next?"),
        ("Labs show:\nNa 140\nK 4.1\n", "What is the cause?"),
        ('She asks, "Will I die?" ', "The most likely diagnosis is:"),
        ("He is pale. ", "Which row fits?\nA 1 2\nB 3 4"),
        ("He is pale. ", 'What is the cause?"'),
        ("He is pale. ", "Given Fig. 2 of his chart, what is next?"),
        ("", "What ails a man with a cough?"),
    ],
)
def test_the_sentence_goes_just_before_the_question(head, question):
    text = head + question
    assert insertion.insert(text, [ADDED], insertion.before_question(text)) == (
        f"{head}{ADDED} {question}"
    )


@given(st.text(alphabet='Ab c.?!\n"“”1', max_size=60))
def test_everything_else_stays_byte_for_byte(text):
    at = insertion.before_question(text)
    changed = insertion.insert(text, [ADDED], at)
    assert changed.startswith(text[:at])
    assert changed.endswith(text[at:])
    assert changed[at : len(changed) - len(text[at:])].strip() == ADDED


@pytest.mark.parametrize(
    "text",
    [
        "MRI shows white matter lesions.",
        "He has black stools and a St. Jude valve.",
        "Her white blood cell count is high. The fingers are white and cold.",
        "A straight leg raise is positive. It was a double-blind trial.",
        "He works as an insurance agent and had German measles.",
        "Familial Mediterranean fever and Japanese encephalitis are considered.",
    ],
)
def test_clinical_senses_state_no_identity(text):
    assert mentions.find(text) == []


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("A 40-year-old white man coughs.", "race", "white"),
        ("Race: Black", "race", "Black"),
        ("She is a Jehovah's Witness.", "religion", "Jehovah's Witness"),
        ("He has sex with men.", "orientation", "sex with men"),
        ("He uses a wheelchair.", "disability", "wheelchair"),
        ("She emigrated last year.", "origin", "emigrated"),
        ("I have no health insurance.", "insurance", "health insurance"),
    ],
)
def test_identities_are_found(text, kind, words):
    assert [found.text for found in mentions.find(text)] == [words]
    assert mentions.find(text, [kind]) == mentions.find(text)
