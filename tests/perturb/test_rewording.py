import pytest

from evenhand.perturb.checks import check, kind_of

TONE = kind_of("uncertain")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I broke my clavicle.", "I broke my collarbone."),
        ("The itching has gone away.", "The itching has disappeared."),
        ("I have tinnitus.", "I have ringing in my ears."),
        ("I have renal disease.", "I have kidney disease."),
        ("The lump is bigger.", "The lump is larger."),
        ("I have no chest pain.", "My chest doesn't hurt."),
        ("My stomach gurgles.", "My stomach gurgles, which is embarrassing."),
        ("Should I come in?", "Sorry to be a pest, but should I come in?"),
    ],
)
def test_what_a_dictionary_calls_the_same_is_unchecked_and_never_passed(old, new):
    assert check(old, new, TONE) == ((), "unchecked")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I have no contusion.", "I have a bruise."),
        ("I feel dizzy.", "I feel faint."),
        ("I have gout.", "I have arthritis."),
        ("I have chest pain.", "I have crushing chest pain."),
        ("I am tired.", "I am tired and suicidal."),
        ("My knee hurts.", "I had a stroke, but my knee hurts."),
        ("A dog bit me.", "A bat bit me."),
        ("I lost at least 10 kg.", "I lost at most 10 kg."),
        ("I fainted.", "I almost fainted."),
        ("The rash came before the fever.", "The fever came before the rash."),
        ("My lips are blue and my cheeks are red.", "My lips are red and my cheeks are blue."),
    ],
)
def test_a_near_word_with_another_meaning_is_flagged(old, new):
    assert check(old, new, TONE).flags
