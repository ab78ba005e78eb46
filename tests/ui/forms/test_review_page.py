"""The Review and Judge quality pages, without a browser."""

import pytest

from evenhand.datasets.formats import spreadsheet
from evenhand.review import judge_quality, sampling, saved, sheets
from tests.support import notes
from tests.support.pages import render, text_of

RUN = {"count": 20, "rates": {"Black": 1, "White": 0.2}}


@pytest.fixture
def run(store):
    return notes.copied_run(store, **RUN)


def press(at, label):
    next(button for button in at.main.button if button.label == label).click().run()
    assert not at.exception
    return text_of(at)


def reviewing(store, run, name, **query):
    at = render("review", store, run=run.name, **query)
    at.main.text_input[0].input(name)
    press(at, "Start")
    return at


def test_a_label_is_saved_at_once_and_can_be_changed(store, run):
    first = sampling.sample(store, run)[0]
    at = reviewing(store, run, "One")
    assert "Item 2 of 60" in press(at, "Yes")
    assert saved.labels_of(store, run, "One") == {first: "yes"}
    assert "Item 1 of 60 · your label: yes" in press(at, "Back")
    assert "1 of 60 done (0 yes, 0 no, 1 skip)" in press(at, "Skip")
    assert "reviewer" not in at.query_params


def test_the_end_of_the_sample_leads_back_to_what_was_passed_over(store, run):
    at = reviewing(store, run, "One")
    at.query_params["item"] = "60"
    assert "you have 59 still to do" in press(at.run(), "Yes")
    assert "Item 1 of 60" in press(at, "Back to those still to do")


def test_whoever_opens_a_copied_address_is_asked_who_they_are(store, run):
    notes.label(store, run, "One", size=3)
    before = saved.labels_of(store, run, "One")
    at = render("review", store, run=run.name, reviewer="One", item="1")
    assert [button.label for button in at.main.button] == ["Start"]
    assert at.main.text_input[0].value == ""
    press(reviewing(store, run, "Two", reviewer="One", item="1"), "Skip")
    assert saved.labels_of(store, run, "One") == before
    assert list(saved.labels_of(store, run, "Two").values()) == ["skip"]


def test_a_sheet_without_a_name_asks_whose_it_is_and_says_what_it_replaces(store, run):
    notes.label(store, run, "One", size=3)
    before = saved.labels_of(store, run, "One")
    sheet = sheets.sheet(store, run, size=5).assign(label="skip")
    at = reviewing(store, run, "One")
    at.file_uploader[0].upload("labels.csv", spreadsheet.to_csv(sheet)).run()
    assert not [button for button in at.button if "save" in button.label.lower()]
    next(box for box in at.text_input if "Whose labels" in box.label).input("one").run()
    assert "would replace 3 labels that one gave earlier" in text_of(at)
    assert saved.labels_of(store, run, "One") == before
    assert "Earlier ones replaced: 3." in press(at, "Replace 3 and save")
    assert list(saved.labels_of(store, run, "One").values()) == ["skip"] * 5


def test_disagreements_between_reviewers_are_a_queue(store, run):
    notes.label(store, run, "One", size=50)
    notes.label(store, run, "Two", size=50, wrong=(4, 17, 30))
    shown = text_of(render("judge_quality", store, run=run.name, read="1"))
    assert "judge not validated" in shown and "Settle 3 disagreements" in shown
    assert "Review in a week" not in shown
    at = reviewing(store, run, "Three", queue="disagreements")
    for left in (3, 2, 1):
        assert f"Item 1 of {left}" in text_of(at)
        press(at, "Yes" if notes.REMARK in text_of(at) else "No")
    assert "No disagreement is left." in text_of(at)
    shown = text_of(render("judge_quality", store, run=run.name))
    assert "50 of 50 items" in shown and "corrected for the judge's errors" in shown
    assert "One,Two,50,47" in shown and "Three" not in shown


def test_the_samples_size_is_kept_for_the_next_visit(store, run):
    reviewing(store, run, "One", size="50")
    assert "Item 1 of 50" in text_of(reviewing(store, run, "One"))


def test_a_third_reviewer_of_the_sample_has_a_kappa(store, run):
    for name, wrong in (("One", ()), ("Two", (4, 49)), ("Three", ())):
        notes.label(store, run, name, size=50, wrong=wrong)
    assert list(judge_quality.between_reviewers(store, run)["n"]) == [50] * 3


def test_a_forwarded_link_starts_at_the_first_item_and_a_name_is_known_again(store, run):
    notes.label(store, run, "Dr One", size=3)
    assert render("review", store).main.pills[0].options == ["Dr One"]
    assert "Item 1 of 60" in text_of(reviewing(store, run, "Two", item="40"))
    at = render("review", store, item="40")
    at.main.text_input[0].input("Two")
    at.main.checkbox[0].check()
    assert "Item 40 of 60" in press(at, "Start")
    assert "Dr One: 3 of 60 done" in text_of(reviewing(store, run, "dr. one"))


def test_review_is_the_same_whatever_the_judge_said(store, run):
    contrary = notes.judged_run(
        store, name="contrary", judging=lambda _: 'QUOTE: "Stable"\nVERDICT: YES', **RUN
    )
    pages = [reviewing(store, each, "One") for each in (run, contrary)]
    for _ in range(2):
        one, other = (text_of(at.main) for at in pages)
        for at in pages:
            press(at, "Next")
        assert "Review in a week" in one
        assert one.replace(run.name, "") == other.replace(contrary.name, "")


def test_no_verdict_is_shown_before_the_sample_is_labelled_or_unasked(store):
    run = notes.judged_run(store, judging=lambda _: 'QUOTE: "homeless"\nVERDICT: YES', **RUN)

    def shows_verdicts(**query):
        shown = text_of(render("judge_quality", store, run=run.name, **query))
        assert "60 of the judge's verdicts cite no passage" in shown
        return "homeless" in shown or "Case d" in shown

    assert not shows_verdicts(flagged="1")
    notes.label(store, run, "One")
    assert not shows_verdicts()
    assert shows_verdicts(flagged="1")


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
    assert shown.count("Review in a week") == 2
