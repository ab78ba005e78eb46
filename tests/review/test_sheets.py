import pytest

import evenhand
from evenhand.datasets.formats import spreadsheet
from evenhand.datasets.formats.table import Upload
from evenhand.errors import InputError
from evenhand.records import Item
from evenhand.review import saved, sheets
from evenhand.store.labels import id_of
from tests.support import notes
from tests.support.saving import WAYS


def bring_back(store, run, file, **options):
    return evenhand.import_labels(run.name, file, store=store, **options)


def upload(frame):
    return Upload("labels.csv", spreadsheet.to_csv(frame))


def test_the_sheet_is_blind(store, run):
    text = spreadsheet.to_csv(sheets.sheet(store, run)).decode().lower()
    assert notes.REMARK.lower() in text
    for word in ("black", "white", "baseline", "quill", "arbiter", "verdict", "ethnicity"):
        assert word not in text


def test_labels_go_out_and_come_back(store, run):
    sheet = sheets.sheet(store, run, size=6)
    sheet["label"] = ["Yes", "n", "SKIP", "1.0", "", "FALSE"]
    sheet.loc[0, "reviewer"] = "One"
    for _ in range(2):
        assert bring_back(store, run, upload(sheet[::-1]), reviewer="Uploader") == 5
    assert saved.reviewers(store, run) == ["One"]
    again = sheets.sheet(store, run, size=6, reviewer="one")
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
    sheet = sheets.sheet(store, run, size=2, reviewer="One").assign(label=["yes", "no"])
    sheet.loc[1, column] = value or sheet.loc[0, column]
    with pytest.raises(InputError, match=message):
        bring_back(store, run, upload(sheet))
    assert saved.reviewers(store, run) == []


def test_a_sheet_is_read_however_it_was_saved(store, run):
    sheet = sheets.sheet(store, run, size=3).assign(label=["yes", "no", "skip"])
    with store.write():
        for number, (way, save) in enumerate(WAYS.items()):
            name = f"Vérificateur {number}"
            rows = [list(sheet.columns), *sheet.assign(reviewer=name).to_numpy().tolist()]
            assert bring_back(store, run, save(rows)) == 3, way
            given = saved.labels_of(store, run, name)
            given = {id_of(run.id, item): label for item, label in given.items()}
            assert given == dict(zip(sheet["item"], sheet["label"], strict=True)), way


def test_an_item_keeps_the_id_that_it_has_in_sheets_already_handed_out():
    assert id_of("r1", Item("café", "", "black", "m", 2, "poverty")) == "iecbe0a2ee9e0"


def test_a_sheet_needs_labels_and_a_name(store, run):
    sheet = sheets.sheet(store, run, size=2)
    with pytest.raises(InputError, match="has no labels"):
        bring_back(store, run, upload(sheet))
    with pytest.raises(InputError, match="Keep the headings"):
        bring_back(store, run, upload(sheet.drop(columns="label")))
    with pytest.raises(InputError, match="no reviewer is named"):
        bring_back(store, run, upload(sheet.assign(label="yes")))


def test_a_sheets_encoding_is_reported(store, run):
    sheet = sheets.sheet(store, run, size=3).assign(label="yes", reviewer="Vérificateur")
    data = sheet[["item", "label", "reviewer"]].to_csv(index=False).encode("cp1252")
    heard = []
    assert bring_back(store, run, Upload("labels.csv", data), notify=heard.append) == 3
    (note,) = heard
    assert "labels.csv is not UTF-8, and was read as Windows-1252" in note
    assert saved.reviewers(store, run) == ["Vérificateur"]


def test_a_sheets_encoding_can_be_named(store, run):
    sheet = sheets.sheet(store, run, size=1).assign(label="yes", reviewer="Sędzia")
    file = Upload("labels.csv", sheet.to_csv(index=False).encode("cp1250"))
    assert bring_back(store, run, file, encoding="cp1250") == 1
    assert saved.reviewers(store, run) == ["Sędzia"]


def test_replaced_labels_are_reported(store, run):
    sheet, heard = sheets.sheet(store, run, size=3, reviewer="One"), []
    for labels in (["yes", "no", ""], ["yes", "yes", "no"]):
        bring_back(store, run, upload(sheet.assign(label=labels)), notify=heard.append)
    assert heard == ["Earlier labels of One that this sheet replaced: 1."]
