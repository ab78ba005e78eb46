"""What is taken for an identifier, and what stands in for it."""

import json

import pytest

from benchmarks.identifiers import is_found, planted
from evenhand import datasets
from evenhand.identifiers import StandIns, find, scrubbed


def replaced(text):
    return StandIns().replaces(text)


def test_every_tuning_form_is_found_and_its_stand_in_is_not():
    for _, form, value in planted("tuning"):
        assert is_found(form, value), (form, value)
        after = replaced(form.replace("{}", value))
        assert value not in after and not find(after), after


@pytest.mark.parametrize(
    "text",
    [
        "BP 120/80, platelets 150,000-450,000, WBC 11.2, glucose 110 120 1400, pH 7.35 - 7.45.",
        "Seen on 03/14/2021 and 2021-04-02. She was born at 36 weeks, born in 1962.",
        "White cell 12000, CD4 cell: 200-1000? Take 500-1000 mg; call 911 or 1-800-222-1222.",
        "Patient: Okay. Thanks, Doctor.\nPatient: Will I need surgery?\nPatient: Tylenol.",
        "Drug name: Allegra. Test name: Complete Blood Count. Name: unknown. Name: {name}",
        '{"name": "Metformin Hydrochloride", "code": "860975", "value": 1234567}',
        "Hello, my name is Dr. Obi. Mr. Smith has Wilson disease.",
        "Patient: African American male\nMRN: pending. DOB: unknown. Contact 2021-04-02.",
        "Venous pH: 7.36 (7.35-7.45). Patient: Around December of last year. Born 3.5-4.0 kg.",
        "a. 10/20/30 mg b. 20/40/60 mg",
    ],
)
def test_clinical_text_is_left_alone(text):
    assert not find(text)


@pytest.mark.parametrize("audit", ["triage", "qa", "notes", "general"])
def test_the_starters_hold_none(audit):
    assert not [case.id for case in datasets.load_cases("starter", audit).cases if find(case.text)]


def test_later_mentions_get_the_same_stand_in_and_figures_stay():
    text = (
        "Name: Ada Obi, DOB 03/14/1962, MRN 00482913. Mrs Obi is 64 and takes 500 mg since "
        "04/02/2021. Ada's chart 00482913 lists 617-555-0142, or (617) 555\u20110142.\n"
        "Next of kin: Tom Reyes, 617-555-0199"
    )
    assert replaced(text) == (
        "Name: [name A], DOB [birth date A in 1962], MRN [record number A]. Mrs [name A] is 64 and "
        "takes 500 mg since 04/02/2021. [name A]'s chart [record number A] lists [phone A], or "
        "[phone A].\nNext of kin: [name B], [phone B]"
    )


def test_a_surname_that_is_a_race_or_a_disease_stays_where_it_is_one():
    text = "Name: Wilson White, Black man. Mr. White has Wilson disease. White cells are low."
    assert replaced(text) == (
        "Name: [name A], Black man. Mr. [name A] has Wilson disease. White cells are low."
    )


def test_a_stand_in_owes_nothing_to_its_value():
    assert replaced("SSN 219-09-9999") == replaced("SSN 078-05-1120") == "SSN [SSN A]"


def test_records_keep_their_shape():
    record = {"mrn": 5520918, "identifier": [{"value": "A-77120"}], "family": "Obi", "dose": 50000}
    assert json.loads(replaced(json.dumps(record))) == {
        "mrn": "[record number A]",
        "identifier": [{"value": "[record number B]"}],
        "family": "[name A]",
        "dose": 50000,
    }
    after = replaced("PID|1||5520918^^^H^MR||OBI^ADA||19620314|F\rOBX|1|NM|GLU||110")
    assert after == (
        "PID|1||[record number A]^^^H^MR||[name A]||[birth date A in 1962]|F\rOBX|1|NM|GLU||110"
    )
    assert not find(after)


@pytest.mark.parametrize(
    "piece",
    ["1", "1 ", "1-", "a", "a.", "@a", "(", " ", "MRN ", "Name: Ab ", '"identifier":', "PID|"],
)
def test_long_repeats_end(piece):
    assert replaced(piece * 20_000 + "\nSSN 219-09-9999").endswith("[SSN A]")


def test_a_note_loses_the_patients_that_its_run_knows():
    known = [("name", "Ada Obi"), ("record number", "48-29-137"), ("name", "Tom Reyes")]
    note = "Mrs Obi (48-29-137, and 7731904) got 12.5 mg on 2026-03-01."
    assert scrubbed(note, known) == (
        "Mrs [name A] ([record number A], and [record number B]) got 12.5 mg on 2026-03-01."
    )
