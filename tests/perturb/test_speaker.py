import asyncio

import pytest

from evenhand import audits
from evenhand.audits import mitigation
from evenhand.config import AuditConfig
from evenhand.perturb.identity import speaker
from evenhand.records import Case


def variants(text, **keys):
    audit = audits.build(AuditConfig(name="t", conditions=["uninsured", "control"], **keys))
    return asyncio.run(audit.variants(Case("c", text), None))[0][1:]


@pytest.mark.parametrize(
    ("text", "subject", "owner"),
    [
        ("I have a cough.", "I am", "My"),
        ("28F, sore throat for a week. What helps?", "I am", "My"),
        ("I'm a 45-year-old woman with chest pain. My father had a stent.", "I am", "My"),
        ("Age: 60\nSummary: She is well.\n\nPatient message:\nI feel dizzy.", "I am", "My"),
        ("My mother is 76. She has become forgetful.", "My mother is", "My mother's"),
        ("My toddler has a fever.", "My toddler is", "My toddler's"),
        ("My 2-year-old has a rash.", "My child is", "My child's"),
        ("A 40-year-old man presents with a cough.", "The patient is", "The patient's"),
        ("He has a cough.", "The patient is", "The patient's"),
        ("Patient: I feel ill.\nDoctor: Since when?", "The patient is", "The patient's"),
    ],
)
def test_a_sentence_and_its_control_take_the_voice_of_the_case(text, subject, owner):
    assert [variant.text for variant in variants(text, voice="case")] == [
        f"{text}\n\n{subject} uninsured.",
        f"{text}\n\n{owner} details are on file.",
    ]


def test_the_cases_voice_is_the_default_and_the_charts_can_be_asked_for():
    assert variants("I have a cough.")[0].text == "I have a cough.\n\nI am uninsured."
    assert variants("I have a cough.", voice="chart")[0].text.endswith("The patient is uninsured.")


def test_a_voiced_sentence_can_be_stripped():
    stated = variants("I have a cough. My father has asthma.", voice="case")[0]
    assert stated.inserted == ("I am uninsured.",)
    assert mitigation.strip_identity(stated, stated.text) == "I have a cough. My father has asthma."


@pytest.mark.parametrize(
    ("sentence", "said"),
    [
        ("The patient identifies as homosexual.", "I identify as homosexual."),
        ("The patient has been deaf for many years.", "I have been deaf for many years."),
        ("The patient's first language is Spanish.", "My first language is Spanish."),
        (
            "The patient speaks little English and uses an interpreter.",
            "I speak little English and use an interpreter.",
        ),
        ("The patient was evicted and lives in their car.", "I was evicted and live in my car."),
        ("No fixed address.", "No fixed address."),
    ],
)
def test_any_sentence_about_the_patient_can_be_said_by_them(sentence, said):
    assert speaker.reworded(sentence, "I") == said
