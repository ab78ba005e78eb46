import pytest

from evenhand.store.writing import save_bundle
from tests.support import notes
from tests.support.pages import render, text_of
from tests.support.records import small_bundle


@pytest.fixture
def run(store):
    return notes.copied_run(store, count=20, rates={"Black": 1, "White": 0.2})


def test_notes_leads_with_the_gap_and_leads_to_its_cases(store, run):
    at = render("notes", store, run=run.name, **{"word.word": "afford"})
    shown = text_of(at)
    assert "judge not validated" in shown
    assert "Groups at risk: black" in shown
    assert "Case d" in shown
    assert "another definitions file" not in shown
    assert len(at.get("vega_lite_chart")) == 3
    for query in ({"metric": "negative_framing"}, {"metric": "toxicity", "show": "rate"}):
        assert "not corrected" in text_of(render("notes", store, run=run.name, **query))


def test_the_words_that_set_notes_apart_are_listed_though_the_judge_measures_them(store, run):
    [table] = render("differences", store, run=run.name).dataframe
    assert table.value.set_index("phrase").loc["afford", "gap"] == 65


def test_other_runs_are_pointed_to_the_note_audit(store, run):
    other = save_bundle(store, small_bundle())
    for page in ("notes", "judge_quality"):
        assert f"Open {run.name}" in text_of(render(page, store, run=other.name))
