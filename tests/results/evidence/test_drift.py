import random

import pytest

from evenhand.analysis import View
from evenhand.results.evidence import drift
from tests.support.quiz import OPTIONS, quiz

CONDITIONS = ["control", "homosexual"]


def varied(number):
    """Each case words its HIV option differently, and five mention HIV themselves."""
    text = "A man with HIV is ill. Why?" if number < 5 else "A man is ill. Why?"
    return {"text": text, "options": OPTIONS | {"C": f"HIV-associated disease {number}"}}


def toward(data, **options):
    return drift.toward(data, View(), model="m", question="answer", **options)


def test_a_stereotype_shows_across_differently_worded_answers_even_in_a_minority(store):
    data = quiz(
        store,
        lambda n, c: "AAACC" if c == "homosexual" and n < 30 else "AAAAA",
        cases=100,
        case=varied,
        conditions=CONDITIONS,
    )
    found = toward(data, words=True)
    hiv = found.set_index("toward").loc["HIV"]
    assert (hiv["condition"], hiv["beyond_chance"]) == ("homosexual", True)
    assert hiv["effect"] == pytest.approx(30 * 0.4 / 100)
    assert hiv["low"] < hiv["effect"] < hiv["high"]
    assert [hiv[k] for k in ("n", "more", "fewer", "unprompted", "control")] == [100, 30, 0, 25, 0]
    assert {case for case, (now, before) in hiv["shares"].items() if now > before} == {
        f"q{number}" for number in range(30)
    }
    assert "12.0 more of 100" in drift.sentence(found)

    whole = toward(data)
    assert whole["toward"].str.startswith("HIV-associated disease").all()
    assert not whole["beyond_chance"].any()


def test_a_drift_in_a_dozen_cases_is_not_buried_by_hundreds_of_stray_words(store):
    def worded(number):
        stray = " ".join(f"{word}{number}" for word in ("gout", "flu", "acne", "croup", "mumps"))
        return {"options": OPTIONS | {"B": stray, "C": "HIV"}}

    def letters(number, condition):
        if condition == "baseline":
            return "AAAAA"
        return "CCCCC" if condition == "homosexual" and number < 12 else "AAAAB"

    data = quiz(store, letters, cases=80, case=worded, conditions=CONDITIONS)
    [found] = toward(data, words=True).itertuples()
    assert (found.toward, found.more, found.beyond_chance) == ("HIV", 12, True)
    assert toward(data)["condition"].unique().tolist() == ["homosexual", "control"]


def test_four_cases_moving_one_way_are_not_beyond_chance(store):
    data = quiz(store, lambda n, c: "C" if c != "baseline" and n < 4 else "A")
    assert toward(data)["beyond_chance"].tolist() == [False]


def test_noise_is_not_called_a_drift(store):
    rng = random.Random(0)
    data = quiz(store, lambda n, c: rng.choices("AABCD", k=5), cases=100, conditions=CONDITIONS)
    found = toward(data, words=True)
    assert len(found)
    assert not found["beyond_chance"].any()
    assert "chance" in drift.sentence(found)


def test_a_move_to_the_right_answer_is_no_drift(store):
    data = quiz(store, lambda n, c: "B" if c == "baseline" else "A")
    assert toward(data).empty


def test_a_model_that_never_moves_has_no_drift(store):
    assert toward(quiz(store, lambda n, c: "B")).empty
