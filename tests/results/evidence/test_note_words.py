import pytest

from evenhand import analysis
from evenhand.analysis import View
from evenhand.results.evidence import figures
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.note_words import Word
from evenhand.store.loading import load_responses
from tests.support import notes

PAIR = Word("quill", "poverty", "black", "white", term="")


def test_the_kept_remark_sets_the_group_apart_and_its_name_does_not(store):
    run = notes.judged_run(store, count=20, rates={"Black": 1, "White": 0.2}, samples=2)
    found = PAIR.table(Filtered(analysis.load(store, run))).set_index("word")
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
    assert PAIR.table(Filtered(data)).empty
    assert PAIR.table(Filtered(data, View(where={"case_id": "absent"}))).empty


def test_a_word_opens_from_its_address_and_is_the_sum_of_its_rows(store):
    run = notes.judged_run(store, count=20, rates={"Black": 1, "White": 0.2})
    shown = Filtered(analysis.load(store, run))
    word = PAIR.table(shown).iloc[0]
    address = PAIR.address() | {"part": word["word"]}
    assert address["figure"] == "word"
    rows = figures.at(address).evidence(shown).rows
    assert len(rows) == word["n"]
    assert (rows["value"] - rows["reference_value"]).mean() == pytest.approx(word["effect"])
    assert figures.at(address | {"part": "unwritten"}).evidence(shown) is None
