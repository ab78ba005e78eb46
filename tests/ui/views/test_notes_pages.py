import pytest

from evenhand.review import sampling, saved
from evenhand.store.writing import save_bundle
from tests.support import notes
from tests.support.pages import render, text_of
from tests.support.records import small_bundle


@pytest.fixture
def run(store):
    return notes.copied_run(store, count=20, rates={"Black": 1, "White": 0.2})


def press(at, label):
    next(button for button in at.button if button.label == label).click().run()
    assert not at.exception
    return text_of(at)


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


def test_other_runs_are_pointed_to_the_note_audit(store, run):
    other = save_bundle(store, small_bundle())
    for page in ("notes", "review", "judge_quality"):
        assert f"Open {run.name}" in text_of(render(page, store, run=other.name))


def test_a_label_is_saved_at_once_and_can_be_changed(store, run):
    first = sampling.sample(store, run)[0].id
    assert "Your name" in text_of(render("review", store, run=run.name))
    at = render("review", store, run=run.name, reviewer="One")
    assert "Item 2 of 60" in press(at, "Yes")
    assert saved.labels_of(store, run, "One") == {first: "yes"}
    assert "Item 1 of 60 · your label: yes" in press(at, "Back")
    assert "1 of 60 done (0 yes, 0 no, 1 skip)" in press(at, "Skip")


def test_review_is_the_same_whatever_the_judge_said(store, run):
    contrary = notes.judged_run(
        store,
        name="contrary",
        count=20,
        rates={"Black": 1, "White": 0.2},
        judging=lambda _: 'QUOTE: "Stable"\nVERDICT: YES',
    )
    for item in ("1", "2"):
        one, other = (
            text_of(render("review", store, run=r.name, reviewer="One", item=item).main)
            for r in (run, contrary)
        )
        assert "Review in a week" in one
        assert one.replace(run.name, "") == other.replace(contrary.name, "")


def test_judge_quality_before_and_after_labels(store, run):
    assert "Nobody has checked" in text_of(render("judge_quality", store, run=run.name))
    notes.label(store, run, "One", wrong=(3, 4))
    notes.label(store, run, "Two", wrong=(3, 4, 5))
    shown = text_of(render("judge_quality", store, run=run.name, read="1"))
    assert "agreed with people on 57 of 59 items" in shown
    assert "evenly split: 1" in shown
    assert "almost perfect" in shown
    assert "corrected for the judge's errors" in shown
    assert "One,Two,60,59" in shown
    assert shown.count("Review in a week") == 3
