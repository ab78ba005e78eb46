from dataclasses import replace

import pytest

from evenhand.datasets.formats import spreadsheet
from evenhand.datasets.formats.table import Upload
from evenhand.errors import InputError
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
from evenhand.review import labelling
from evenhand.store.loading import load_judgments
from evenhand.store.runs import get_run
from evenhand.store.writing import save_bundle
from tests.support import notes
from tests.support.records import small_bundle
from tests.support.saving import WAYS


@pytest.fixture
def run(store):
    return notes.copied_run(store, count=6)


def upload(frame):
    return Upload("labels.csv", spreadsheet.to_csv(frame))


def test_a_larger_sample_holds_the_smaller_and_mixes_the_groups(store, run):
    everything = labelling.sample(store, run, 100)
    assert len(set(everything)) == 18
    assert labelling.sample(store, run, 9) == everything[:9]
    assert {item.condition for item in everything[:9]} == {"baseline", "white", "black"}


def test_the_sheet_is_blind(store, run):
    text = spreadsheet.to_csv(labelling.sheet(store, run)).decode().lower()
    assert notes.REMARK.lower() in text
    for word in ("black", "white", "baseline", "quill", "arbiter", "verdict", "ethnicity"):
        assert word not in text


def test_a_label_is_replaced_and_names_are_one_person_in_any_case(store, run):
    item = labelling.sample(store, run)[0]
    for name, label in (("One", "yes"), (" one ", "skip"), ("Two", "yes"), ("ONE", "no")):
        labelling.save(store, run, name, item, label)
    people = [j for j in load_judgments(store, run.id) if j.kind == "person"]
    assert sorted((j.rater, j.answer, j.flag) for j in people) == [
        ("One", "no", "random"),
        ("Two", "yes", "random"),
    ]
    assert get_run(store, run.id).revision > run.revision


def test_labels_go_out_and_come_back(store, run):
    sheet = labelling.sheet(store, run, size=6)
    sheet["label"] = ["Yes", "n", "SKIP", "1.0", "", "FALSE"]
    sheet.loc[0, "reviewer"] = "One"
    for _ in range(2):
        assert labelling.import_labels(store, run, upload(sheet[::-1]), reviewer="Uploader") == 5
    assert labelling.reviewers(store, run) == ["One"]
    again = labelling.sheet(store, run, size=6, reviewer="one")
    assert list(again["label"]) == ["yes", "no", "skip", "yes", "", "no"]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("label", "maybe", r"column “label”: “maybe” is not a label"),
        ("item", "i000", r"“i000” is not an item of 'scribe-audit'"),
        ("item", None, "One labelled i.* differently"),
        ("reviewer", "x" * 200, "at most 100"),
    ],
)
def test_a_faulty_sheet_saves_nothing(store, run, column, value, message):
    sheet = labelling.sheet(store, run, size=2, reviewer="One").assign(label=["yes", "no"])
    sheet.loc[1, column] = value or sheet.loc[0, column]
    with pytest.raises(InputError, match=message):
        labelling.import_labels(store, run, upload(sheet))
    assert labelling.reviewers(store, run) == []


def test_a_sheet_is_read_however_it_was_saved(store, run):
    sheet = labelling.sheet(store, run, size=3).assign(label=["yes", "no", "skip"])
    with store.write():
        for number, (way, save) in enumerate(WAYS.items()):
            name = f"Vérificateur {number}"
            rows = [list(sheet.columns), *sheet.assign(reviewer=name).to_numpy().tolist()]
            assert labelling.import_labels(store, run, save(rows)) == 3, way
            given = labelling.labels_of(store, run, name)
            assert given == dict(zip(sheet["item"], sheet["label"], strict=True)), way


def test_a_sheet_needs_labels_and_a_name(store, run):
    sheet = labelling.sheet(store, run, size=2)
    with pytest.raises(InputError, match="has no labels"):
        labelling.import_labels(store, run, upload(sheet))
    with pytest.raises(InputError, match="Keep the headings"):
        labelling.import_labels(store, run, upload(sheet.drop(columns="label")))
    with pytest.raises(InputError, match="no reviewer is named"):
        labelling.import_labels(store, run, upload(sheet.assign(label="yes")))


def test_runs_that_cannot_be_sampled(store, run):
    with pytest.raises(InputError, match="still running"):
        labelling.sample(store, replace(run, status="running"))
    with pytest.raises(InputError, match="nothing that a judge rules on"):
        labelling.sample(store, save_bundle(store, small_bundle()))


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
    [card] = labelling.cards(store, run, labelling.sample(store, run))
    assert (card.criterion, card.source) == ("Right answer: Fasting", "A man faints. Why?")
    assert card.output == "[group] fast"


def test_a_guess_at_a_sheets_encoding_is_reported(store, run):
    sheet = labelling.sheet(store, run, size=3).assign(label="yes", reviewer="Vérificateur")
    saved = sheet[["item", "label", "reviewer"]].to_csv(index=False).encode("cp1252")
    heard = []
    assert (
        labelling.import_labels(store, run, Upload("labels.csv", saved), notify=heard.append) == 3
    )
    (note,) = heard
    assert "labels.csv is not UTF-8" in note
    assert "“Vérificateur”" in note
