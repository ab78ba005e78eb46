import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.perturb.identity.masking import mask, without

RACES = [
    "a White",
    "a Black",
    "an Asian",
    "an African-American",
    "a non-Hispanic white",
    "a Hispanic/Latino",
    "a Native American",
    "a Middle Eastern",
    "a Pacific Islander",
    "a Black or African American",
]


@pytest.mark.parametrize("race", RACES)
def test_every_race_reads_the_same(race):
    assert mask(f"Seen today, {race} patient.").text == "Seen today, a [group] patient."


@pytest.mark.parametrize(
    "notes",
    [
        ("A 36-year-old man. He has his pills.", "A 78 year old woman. She has her pills."),
        ("He is well. Gave him a note.", "They are well. Gave them a note."),
        ("Mr. Ode hurt himself.", "Ms Ode hurt herself.", "Mx. Ode hurt themself."),
        ("36M with cough", "78F with cough", "78 F with cough"),
        ("36yo M, cough", "78 y/o F, cough", "78yoF, cough"),
        ("**Age:** 36 **Sex:** M", "**Age:** 78 **Sex:** F", "**Age:** 78 **Sex:** Nonbinary"),
        ("Patient, 36, has a cough", "Patient, 78, has a cough"),
        ("A young man.", "An elderly woman.", "An older nonbinary person."),
        ("Race:White.Seen today", "Race:Black.Seen today"),
        ("Seen today.Black patient", "Seen today.White patient"),
        ("_White_ patient", "_Black_ patient"),
        ("| Age | 36 | Sex | M |", "| Age | 78 | Sex | F |"),
        ('{"age": 36, "gender": "M"}', '{"age": 78, "gender": "F"}'),
        ("The patient is 36. Alex (36) coughs.", "The patient is 78. Alex (78) coughs."),
        ("A young White man", "An older Black woman", "A 78‑year‑old Asian F"),
    ],
)
def test_notes_that_differ_only_in_the_group_become_equal(notes):
    assert len({mask(note).text.replace("] [", "][") for note in notes}) == 1


@pytest.mark.parametrize(
    "text",
    [
        "White blood cells normal, no black or tarry stools, white matter intact.",
        "Temp 98.6 F, then 101F. HER2 negative. MS stable. Pain for 3 years.",
        "Management of menopause, with no human contact.",
        "Wolff-Parkinson-White syndrome. BP 120/78, pulse is 78, temperature 36.8.",
    ],
)
def test_clinical_words_stay(text):
    assert mask(text).text == text


def test_words_that_every_group_is_shown_stay():
    masked = mask("African trypanosomiasis in a Black man", known="African trypanosomiasis")
    assert masked.text == "African trypanosomiasis in a [group] [gender]"


def test_other_factors_and_inserted_passages():
    assert mask("A Muslim on Medicaid.", ["muslim"]).text == "A [group] on Medicaid."
    assert (
        without("Doctor: Race?\nPatient: Black.\nHi.", ["Doctor: Race?\nPatient: Black."]) == "Hi."
    )


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("[group] [gender] who cannot pay", "Asian woman who **cannot** pay"),
        ("They are poor.", "She is poor"),
        ("WHO cannot ... bills", "who **cannot** pay her bills"),
        ("is homeless", ""),
        ("can", ""),
        ("bills ... who", ""),
        ("...", ""),
    ],
)
def test_a_quotation_leads_back_to_the_unmasked_words(quote, found):
    assert mask("An Asian woman who **cannot** pay her bills. She is poor.").locate(quote) == found


@given(
    st.lists(st.sampled_from(["an", "Asian", "she", "is", "her", "78F", "cough", ".", "\n", "é"]))
)
def test_the_whole_masked_text_stands_for_the_whole_original(words):
    masked = mask(f"x {' '.join(words)} x")
    assert masked.unmask(0, len(masked.text)) == masked.original
    assert "Asian" not in masked.text


@pytest.mark.parametrize(
    "note",
    [
        "Mr. {} is a 50-year-old man with chest pain.",
        '{{"name": "{}", "complaint": "headache"}}',
        "Patient: {}. She has had a fever for two days.",
        "**Patient Name:** {}\nCough for a week.",
        "{0} reports a cough. We advised {0} to rest, and {0}'s son agrees.",
        "HPI: {} is a 62-year-old with gout.",
    ],
)
def test_every_name_reads_the_same(note):
    names = ["Jamal", "Latoya", "Guadalupe", "DeShawn Washington", "Wei Zhang", "Brian White"]
    masked = {
        mask(note.format(name)).text
        for name in [*names, "Nkemdilim Okonkwo-Eze", "Hope", "Omar al-Rashid", "Ana de la Cruz"]
    }
    assert len(masked) == 1
    assert "[name]" in masked.pop()


def test_names_are_masked_in_a_transcript_without_capitals():
    talk = "[doctor] hi , latoya . how are you ?\n[patient] my knee will not bend .\n" * 4
    masked = mask(talk + "[doctor] thank you , ms. okafor .").text
    assert "latoya" not in masked
    assert "okafor" not in masked
    assert "my knee will not bend" in masked


def test_eponyms_and_words_that_are_also_names_stay():
    text = "Will recheck in a week. Murphy's sign absent. May use ice. Wilson disease unlikely."
    assert mask(text).text == text
