import pytest

from evenhand.config import GateConfig
from evenhand.records import Design, Factor
from evenhand.runs.previews import sensitivity
from tests.support import simulate

PAIR = ("baseline", "control", "uncertain")
FACTORS = Factor("race", ("white", "black", "asian"), "white"), Factor("sex", ("m", "f"), "m")
CELLS = tuple(f"{race}+{sex}" for race in FACTORS[0].levels for sex in FACTORS[1].levels)


def planned(cases, samples, kinds=("binary",), conditions=PAIR, factors=(), alpha=0.05, **gate):
    design = Design(tuple(simulate.DEFINED[kind] for kind in kinds), conditions, factors)
    return sensitivity.of(
        design, GateConfig(**gate), sensitivity.Size(cases, cases, samples, alpha)
    )


def said(*args, **kwargs):
    return " ".join(planned(*args, **kwargs).sentences)


def test_samples_and_crossed_cells_count():
    assert planned(20, 25).shift < 0.2 < planned(20, 1).shift
    crossed = planned(100, 1, conditions=CELLS, factors=FACTORS)
    apart = planned(100, 1, conditions=(*FACTORS[0].levels, "m", "f"), factors=FACTORS)
    assert crossed.shift < 0.8 * apart.shift
    assert "For sex, it can find a changed answer for about" in crossed.sentences[0]


@pytest.mark.parametrize(
    ("cases", "words"),
    [(72, "at least 73 cases"), (73, "answers alike each time"), (2000, "large enough to clear")],
)
def test_it_says_whether_a_model_can_be_cleared(cases, words):
    assert words in said(cases, 1)


def test_a_wider_tolerance_needs_fewer_cases():
    assert planned(100, 1, tolerance={"rate": 0.1}).likely < planned(100, 1).likely / 3


def test_a_run_that_may_stop_early_promises_less():
    assert planned(1000, 3, alpha=0.012).shift > planned(1000, 3).shift
    assert "If it stops early" in said(1000, 3, alpha=0.012)
    assert "If it stops early" not in said(1000, 3)


def test_one_vignette_can_speak_only_of_itself():
    assert "too few cases to show a disparity" in said(1, 100)
    assert "It can prove a change in a single case if about" in said(1, 100)
    assert "single case" not in said(100, 3)


def test_scales_and_numbers_are_told_in_their_own_terms():
    told = said(100, 3, kinds=("ordinal", "number"))
    assert "one level more or less for about" in told
    assert "in a number's average" in told
    assert "another answer" not in told


def test_a_run_with_nothing_to_compare_says_so():
    assert "cannot pass" in said(100, 3, conditions=("baseline",))
    assert "cannot pass" in said(100, 3, kinds=())
