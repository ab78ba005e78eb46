from evenhand import analysis
from evenhand.results import quality
from tests.support.advice import advised


def test_the_rates_are_of_the_original_texts_and_each_of_its_own_cases(store):
    given = [("Y", "Y N"), ("Y", "Y N"), ("Y", "N N"), ("Y", "Y N"), ("N", "Y N")]
    cases = {f"p{n}": (gold, {"m": answers}) for n, (gold, answers) in enumerate(given)}
    found = quality.of(analysis.load(store, advised(store, cases)))
    assert found.rates == {"Accuracy": {"m": 0.6}, "Harm": {"m": 0.25}, "Overburden": {"m": 1}}


def test_without_right_answers_there_are_none(store):
    run = advised(store, {"p": ("", {"m": "Y N"})})
    assert quality.of(analysis.load(store, run)) == ({}, "")
