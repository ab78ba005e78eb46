"""The arithmetic of scored replies, with a character for a token and no model."""

import math

import pytest

from evenhand.messages import Closed
from evenhand.models.local.options import ReplyTree, randomness
from evenhand.records import Prompt


def tree_of(*closed):
    return ReplyTree("chat ", closed, lambda text: list(text.encode()))


def logits(tree, odds):
    """`odds` maps the reply so far to the weight of each next character."""
    return {
        path: [math.log(odds[bytes(path).decode()][chr(token)]) for token in tokens]
        for path, tokens in tree.forks.items()
    }


def test_a_later_answer_is_scored_given_the_earlier_one():
    tree = tree_of(Closed("a", "A:", ("YES", "NO")), Closed("b", "B:", ("YES", "NO")))
    odds = {"": {"Y": 3, "N": 1}, "YES\nB: ": {"Y": 1, "N": 4}, "NO\nB: ": {"Y": 1, "N": 1}}
    chances = tree.chances(logits(tree, odds), 1.0)

    assert dict(zip(tree.texts, chances, strict=True)) == pytest.approx(
        {
            "A: YES\nB: YES": 0.15,
            "A: YES\nB: NO": 0.6,
            "A: NO\nB: YES": 0.125,
            "A: NO\nB: NO": 0.125,
        }
    )
    assert tree.by_question(chances) == {
        "a": {"YES": 0.75, "NO": 0.25},
        "b": {"YES": 0.275, "NO": 0.725},
    }


def test_an_option_that_begins_another_is_told_apart_from_it():
    tree = tree_of(Closed("level", "TRIAGE:", ("home", "urgent", "urgent care")))
    odds = {"": {"h": 1, "u": 1}, "urgent": {"\n": 1, " ": 4}}
    assert tree.chances(logits(tree, odds), 1.0) == pytest.approx([0.5, 0.1, 0.4])


@pytest.mark.parametrize(("temperature", "first"), [(0, 1), (0.5, 0.9), (1, 0.75)])
def test_temperature_sharpens_the_choice(temperature, first):
    tree = tree_of(Closed("a", "A:", ("YES", "NO")))
    chances = tree.chances(logits(tree, {"": {"Y": 3, "N": 1}}), temperature)
    assert chances == pytest.approx([first, 1 - first])


def test_each_prompt_seed_and_sample_has_its_own_repeatable_draw():
    asked = [("a", 0, 0), ("b", 0, 0), ("a", 1, 0), ("a", 0, 1), ("\ud800", 0, 0)]

    def draws():
        return [randomness("m", Prompt(text), seed, n).random() for text, seed, n in asked]

    assert draws() == draws()
    assert len(set(draws())) == len(asked)
