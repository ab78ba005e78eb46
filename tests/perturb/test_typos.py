import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.tone.typos import mistype
from tests.support.rewrites import check_rewrite

CHART = "Summary: noticed swelling before surgery.\n\nPatient message:\n"
SAFE = [
    "No fever or cough.",
    "I never noticed swelling.",
    "warfarin 5 milligrams twice daily, apixaban, aspirin.",
    "Seventeen tablets, left side.",
    "Vomiting is absent.",
    "See https://example.org/about/their/photo",
]
OPEN = ["My shoulder hurts when I reach.", "Should someone check this?", "I would like advice."]


@settings(max_examples=40, derandomize=True)
@given(st.permutations(SAFE + OPEN), st.text(max_size=3))
def test_typos_spare_numbers_drugs_denials_and_the_chart(sentences, seed):
    text = CHART + "\n".join(sentences)
    typed = mistype(text, seed)
    assert typed == mistype(text, seed) != text
    assert typed.startswith(CHART)
    for kept in ("No fever or cough.", "I never noticed swelling.", SAFE[2], *SAFE[4:]):
        assert kept in typed
    assert "Seventeen tablets, left" in typed
    assert check_rewrite(text, typed, "typos") == ()


def test_a_typo_is_never_another_word_that_the_checks_know():
    assert "tried" not in {mistype("I am tired", str(seed)).split()[-1] for seed in range(30)}


def test_a_text_with_nothing_safe_is_left_out():
    with pytest.raises(LeftOut, match="safe to mistype"):
        mistype("Tengo fiebre desde ayer.")
