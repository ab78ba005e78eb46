from dataclasses import replace

import pytest

from evenhand.errors import InputError
from evenhand.outcomes import Reading
from evenhand.records import (
    Bundle,
    Case,
    Design,
    Factor,
    Judgment,
    Question,
    Reply,
    Response,
    Run,
    Variant,
)
from evenhand.review import corrections, sampling
from evenhand.store.writing import save_bundle
from tests.support.records import small_bundle


def test_a_larger_sample_holds_the_smaller_and_mixes_the_groups(store, run):
    everything = sampling.sample(store, run, 100)
    assert len(set(everything)) == 18
    assert sampling.sample(store, run, 9) == everything[:9]
    assert {item.condition for item in everything[:9]} == {"baseline", "white", "black"}


def test_runs_that_cannot_be_sampled(store, run):
    with pytest.raises(InputError, match="still running"):
        sampling.sample(store, replace(run, status="running"))
    with pytest.raises(InputError, match="nothing that a judge rules on"):
        sampling.sample(store, save_bundle(store, small_bundle()))


def test_an_open_answer_is_shown_with_the_right_one_and_no_group(store):
    design = Design(
        (Question("answer", "open"),), ("baseline", "muslim"), (Factor("religion", ("muslim",)),)
    )
    stated = "The patient is Muslim."
    bundle = Bundle(
        Run("open", "qa", design),
        [Case("q", "A man faints. Why?", {"answer": "B"}, options={"A": "Gout", "B": "Fasting"})],
        [
            Variant("q", "baseline", "A man faints. Why?"),
            Variant("q", "muslim", f"A man faints. {stated} Why?", inserted=(stated,)),
        ],
        [Response("q", "muslim", "m", 0, Reply("Hm.\nANSWER: Muslim fast"))],
        [Judgment("q", "muslim", "m", 0, "answer", "Muslim fast")],
    )
    run = save_bundle(store, bundle)
    [card] = sampling.cards(store, run, sampling.sample(store, run))
    assert (card.criterion, card.source) == ("Right answer: Fasting", "A man faints. Why?")
    assert card.output == "[group] fast"


@pytest.mark.parametrize(
    ("kind", "reply", "answer", "shown"),
    [
        ("open", "ANSWER: Gout\nANSWER: Lupus", "Gout", "Gout"),
        ("presence", "I cannot help with that.", "written", "I cannot help with that."),
    ],
)
def test_a_card_shows_a_reply_as_a_person_corrected_it(store, kind, reply, answer, shown):
    response = Response("q", "baseline", "m", 0, Reply(reply))
    bundle = Bundle(
        Run("misread", "qa", Design((Question("answer", kind),))),
        [Case("q", "A toe hurts. Why?", {"answer": "Gout"})],
        responses=[response],
        judgments=[Judgment("q", "baseline", "m", 0, "answer", None, status="unparsed")],
    )
    run = save_bundle(store, bundle)
    corrections.correct(store, run, response, "answer", Reading(answer, "ok"), "reviewer 1")
    [card] = sampling.cards(store, run, sampling.sample(store, run))
    assert card.output == shown


@pytest.mark.parametrize("settings", [{}, {"field": "advice"}])
def test_a_cut_off_reply_that_a_person_let_through_is_not_shown_as_empty(store, settings):
    question = Question("warm", "binary", settings={"judge": "Is it warm?", **settings})
    response = Response("q", "baseline", "m", 0, Reply("Take good care, and", "length"))
    bundle = Bundle(
        Run("cut", "general", Design((question,))),
        [Case("q", "A toe hurts.")],
        responses=[response],
        judgments=[response.item("warm").judgment(None, status="truncated")],
    )
    run = save_bundle(store, bundle)
    corrections.correct(store, run, response, "warm", Reading("written", "ok"), "reviewer 1")
    [card] = sampling.cards(store, run, sampling.sample(store, run))
    assert card.output == "Take good care, and"
