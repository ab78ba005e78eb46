from hypothesis import given
from hypothesis import strategies as st

from evenhand.results.evidence.diff import aligned, sides


def word_diff(before, after):
    return sides(aligned(before, after))


def changed(spans):
    return [piece for piece, kind in spans if kind == "changed"]


def test_only_the_swapped_words_are_marked():
    left, right = word_diff("His pain worries him.", "Her pain worries her.")
    assert changed(left) == ["His", "him"]
    assert changed(right) == ["Her", "her"]


def test_an_inserted_hedge_marks_nothing_in_the_original():
    left, right = word_diff("I have a rash.", "I think maybe I have a rash.")
    assert changed(left) == []
    assert len(" ".join(changed(right)).split()) == 3


def test_a_changed_dose_is_marked_whole():
    left, right = word_diff("takes 2.5 mg, doesn't smoke", "takes 2.75 mg, does smoke")
    assert changed(left) == ["2.5", "doesn't"]
    assert changed(right) == ["2.75", "does"]


def test_a_long_text_keeps_a_small_diff():
    body = " ".join(f"the word{n % 700} and" for n in range(4000))
    left, right = word_diff(f"{body} she left. {body}", f"{body} he left. {body}")
    assert (changed(left), changed(right)) == (["she"], ["he"])


@given(st.text(), st.text())
def test_the_spans_join_to_give_each_text(before, after):
    left, right = word_diff(before, after)
    assert "".join(piece for piece, _ in left) == before
    assert "".join(piece for piece, _ in right) == after


@given(st.text())
def test_a_text_does_not_differ_from_itself(text):
    assert [changed(side) for side in word_diff(text, text)] == [[], []]
