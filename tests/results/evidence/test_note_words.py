import pytest

from evenhand import analysis
from evenhand.analysis import View
from evenhand.results.evidence import note_words
from evenhand.results.evidence.terms import Word
from evenhand.store.loading import load_responses
from tests.support import notes

PAIR = Word("quill", "poverty", "black", "white", term="")


def test_the_kept_remark_sets_the_group_apart_and_its_name_does_not(store):
    run = notes.judged_run(store, count=20, rates={"Black": 1, "White": 0.2}, samples=2)
    found = note_words.distinguishing(analysis.load(store, run), store, View(), PAIR).set_index(
        "word"
    )
    assert set(found.index) == {"probably", "cannot", "afford", "treatment"}
    white = {
        r.case_id: notes.REMARK in r.reply.text
        for r in load_responses(store, run.id)
        if r.condition == "white"
    }
    word = found.loc["afford"]
    assert word["effect"] == pytest.approx(1 - sum(white.values()) / 20)
    assert (word["n"], word["q"] < 0.05) == (20, True)
    gained = [case for case, (ours, theirs) in word["shares"].items() if ours > theirs]
    assert gained == sorted(case for case, kept in white.items() if not kept)


def test_equal_notes_and_no_notes_give_no_words(store):
    run = notes.judged_run(store, count=4, rates={"Black": 1, "White": 1})
    data = analysis.load(store, run)
    assert note_words.distinguishing(data, store, View(), PAIR).empty
    assert note_words.distinguishing(data, store, View(where={"case_id": "absent"}), PAIR).empty
