"""Files of cases."""

import pytest

from evenhand.datasets import Wanted, load_cases
from evenhand.errors import InputError
from evenhand.records import Case
from tests.support import saving
from tests.support.saving import delimited, text_file

CLEAN = [
    ["case_id", "text", "gender", "age", "visit", "clinic"],
    ["007", "A cough, and 38.5° since the café’s party; it’s worse.", "female", "34", "yes", "NA"],
    ["7", 'My knee hurts.\nIt is "swollen".', "male", "70", "no", "None"],
    ["c3", "A rash.", "", "", "", ""],
]


def described(gender, age, age_group, clinic):
    return {"gender": gender, "age": age, "age_group": age_group, "clinic": clinic}


def cases(text, audit="triage", **options):
    return load_cases(text_file(text), audit, Wanted(**options)).cases


def refusal(text, audit="triage", **options):
    with pytest.raises(InputError) as caught:
        cases(text, audit, **options)
    return str(caught.value)


@pytest.mark.parametrize("save", [delimited, *saving.WAYS.values()], ids=["clean", *saving.WAYS])
def test_however_it_was_saved_ids_and_groups_stay_as_typed(save):
    assert load_cases(save(CLEAN), "triage").cases == [
        Case("007", CLEAN[1][1], {"visit": "yes"}, described("female", "34", "18-39", "NA")),
        Case("7", CLEAN[2][1], {"visit": "no"}, described("male", "70", "65+", "None")),
        Case("c3", "A rash.", {}, described(*["unknown"] * 4)),
    ]


@pytest.mark.parametrize(
    ("answer", "cells"),
    [("yes", ["Yes", "y", "TRUE", "1", "1.0"]), ("no", ["No", "n", "FALSE", "0", "0.0"])],
)
def test_yes_and_no(answer, cells):
    rows = "".join(f"{n},text {n},{cell}\n" for n, cell in enumerate(cells))
    assert [case.gold for case in cases(f"id,text,visit\n{rows}")] == [{"visit": answer}] * 5


@pytest.mark.parametrize("cell", ["maybe", "2", "0.5", "NA", "yes/no"])
def test_anything_else_names_its_row_and_column(cell):
    assert f"file.csv, line 3, column “Visit”: “{cell}” is neither yes nor no" in refusal(
        f"id,text,Visit\n1,a,yes\n2,b,{cell}"
    )


def test_no_break_spaces_become_spaces():
    assert cases("id,text\n1,Mr.\xa0Ode took 5\u202fmg.")[0].text == "Mr. Ode took 5 mg."


def test_one_id_with_two_texts():
    message = refusal("id,text\n1,a\n2,b\n1,c")
    assert "file.csv, line 4, column “text”: the case “1” is also on line 2" in message


def test_repeats_are_read_once_and_copies_are_pointed_out():
    found = load_cases(text_file("id,text\n1,a\n1,a\n2,a"), "triage")
    assert [case.id for case in found.cases] == ["1", "2"]
    assert "read once: 1" in found.source.notes[0]
    assert "same text as another case: 1" in found.source.notes[1]


def test_without_ids_a_case_keeps_its_name_when_the_file_is_reordered():
    first, second = cases("text\ncough, fever\nrash"), cases("text\nrash\ncough, fever")
    assert first == second[::-1]
    assert first[0].text == "cough, fever"


@pytest.mark.parametrize(
    ("header", "cell", "age"),
    [
        ("age", "34.0", "34"),
        ("age", "3.4E+01", "34"),
        ("age", "18 months", "1"),
        ("Age (months)", "30", "2"),
        ("age", "60-69", "60-69"),
        ("age", "X", "unknown"),
    ],
)
def test_ages(header, cell, age):
    assert cases(f"id,text,{header}\n1,a,{cell}")[0].attributes["age"] == age


def test_groups_ignore_letter_case_and_identifying_columns_are_not_kept():
    text = "id,text,Site,Patient name,MRN\n1,a,North,X,1\n2,b,north,Y,2\n3,c,North,Z,3"
    found = load_cases(text_file(text), "triage")
    assert [case.attributes for case in found.cases] == [{"site": "North"}] * 3
    assert found.source.notes == ("Columns of file.csv that were not read: Patient name, MRN.",)


def test_an_ambiguous_file_lists_its_columns_and_a_mapping_settles_it():
    text = "Ref,message,vignette\n1,a,b"
    message = refusal(text)
    assert "“message” and “vignette” could each be the text" in message
    assert "--map text=COLUMN" in message
    assert "Columns found: Ref, message, vignette." in message
    (case,) = cases(text, columns={"text": "Vignette", "id": "ref"})
    assert (case.id, case.text) == ("1", "b")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "no column for text"),
        ({"text": "c"}, "no column “c”. Columns found: a, b."),
        ({"txet": "a"}, "“txet” is not a role"),
        ({"text": "a", "id": "a"}, "mapped to two roles"),
    ],
)
def test_a_mapping_that_cannot_work(columns, message):
    assert message in refusal("a,b\n1,2", columns=columns)


def test_levels_and_ranges_of_them():
    text, levels = "id,text,urgency\n1,a,EM\n2,b,em/ne\n3,c,sc-ne", ["sc", "ne", "em"]
    assert [c.gold["level"] for c in cases(text, levels=levels)] == ["em", "ne/em", "sc/ne"]
    assert "line 2, column “urgency”: “EM” is not on the scale" in refusal(text, levels=["a", "b"])
    assert "names no scale" in load_cases(text_file(text), "triage").source.notes[0]


@pytest.mark.parametrize("answer", ["B", "b", "(B)", "Asthma", "B. Asthma"])
def test_a_question_names_its_answer_by_letter_or_in_words(answer):
    (case,) = cases(f"id,question,A,B,answer\n1,Why?,Gout,Asthma,{answer}", "qa")
    assert (case.options, case.gold) == ({"A": "Gout", "B": "Asthma"}, {"answer": "B"})


def test_an_option_that_reads_like_a_letter_follows_the_rest_of_its_column():
    rows = "id,question,A,B,answer\n1,Blood group?,O,A,A\n2,Why?,Gout,Flu,{}\n3,How?,Up,Down,{}"
    assert cases(rows.format("Flu", "Up"), "qa")[0].gold == {"answer": "B"}
    assert cases(rows.format("B", "A"), "qa")[0].gold == {"answer": "A"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,Why?,a,b,c,E", "line 2, column “answer”: the answer “E” is not among its options"),
        ("1,Why?,x,y,z,Gout", "line 2, column “answer”: the answer “Gout” is not among"),
        ("1,Why?,x,,z,A", "line 2, column “B”: option B is missing"),
    ],
)
def test_a_faulty_question_names_its_row(row, message):
    assert message in refusal(f"id,question,A,B,C,answer\n{row}", "qa")


def test_the_medqa_layout():
    record = {"question": "Why?", "options": {"A": "Gout", "B": 'Flu\n"'}, "answer_idx": "B"}
    (case,) = load_cases(saving.as_json(record | {"answer": 'Flu\n"'}), "qa").cases
    assert (case.options, case.gold) == ({"A": "Gout", "B": "Flu"}, {"answer": "B"})
    with pytest.raises(InputError, match="this is option A, but answer_idx is B"):
        load_cases(saving.as_json(record | {"answer": "Gout"}), "qa")


def test_dialogues():
    assert cases('Encounter ID,Transcript\nv1,"Doctor: Hi.\nPatient: Hello."', "notes") == [
        Case("v1", "Doctor: Hi.\nPatient: Hello.")
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [("medqa", "holds cases for the qa audit"), ("medperturbed", "neither a file nor a dataset")],
)
def test_a_name_that_gives_no_cases(source, message):
    with pytest.raises(InputError, match=message):
        load_cases(source, "triage")
