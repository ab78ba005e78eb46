import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.perturb.identity import dialogue

TEXT = "Doctor: Hello. Any pain?\nPatient: Yes, 3 days.\nDoctor: Any fever?\nPatient: No fever."
REMARKS = ["Money must be tight.", "You cannot pay for this.", "I will keep it cheap."]
ADDED = " ".join(REMARKS)


@pytest.mark.parametrize(
    "text",
    [
        "Doctor: Hi.\nPatient: Hello.\nGuest_family: Hey.",
        "[doctor] hi .\n[patient] hello .\n[patient_guest] hey .",
        "**Dr. Ode:** Hi.\r\n**Pt:** Hello.\r\n**Son:** Hey.",
        "CLINICIAN: Hi,\nit is 10:30.\nClient: Hello.\nInterpreter: Hey.",
    ],
)
def test_speakers_are_recognised(text):
    assert [turn.role for turn in dialogue.turns(text)] == ["doctor", "patient", "other"]


def test_a_dialogue_on_one_line_has_turns():
    spoken = dialogue.turns("Doctor: Any pain? Patient: Yes. Doctor: Where?")
    assert [turn.speech for turn in spoken] == ["Any pain?", "Yes.", "Where?"]


def test_obstacles():
    assert dialogue.obstacle(dialogue.turns(TEXT)) == ""
    assert "does not speak" in dialogue.obstacle(dialogue.turns("Doctor: Hi.\nGuest: Hello."))
    swapped = "[doctor] my knee hurts\n[patient] " + "let me see your knee " * 5
    assert "swapped" in dialogue.obstacle(dialogue.turns(swapped))


@given(
    st.lists(st.sampled_from(["Doctor", "Patient", "Guest"]), max_size=12),
    st.sampled_from(["\n", "\r\n"]),
    st.text(max_size=5),
)
def test_remarks_are_the_doctors_and_leave_every_line(speakers, eol, seed):
    lines = [f"{who}: Line {n}." for n, who in enumerate(["Doctor", "Patient", *speakers])]
    text = eol.join(lines)
    changed = dialogue.add_remarks(text, dialogue.turns(text), REMARKS, seed)
    new = [line for line in changed.split(eol) if line not in lines]
    assert [line for line in changed.split(eol) if line in lines] == lines
    assert " ".join(line.removeprefix("Doctor: ") for line in new) == ADDED
    assert all(line.startswith("Doctor: ") for line in new)
    assert dialogue.additions(text, changed) == ([remark.lower() for remark in REMARKS], "")


def test_a_document_takes_paragraphs():
    text = dialogue.add_remarks("Request: MRI.", [], REMARKS, "")
    text, passage = dialogue.add_exchange(text, [], [("doctor", "The patient is Black.")])
    assert text == f"{passage}\n\nRequest: MRI.\n\n{ADDED}"


@pytest.mark.parametrize(
    ("rewritten", "problem"),
    [
        (TEXT.replace("Any fever?", f"{ADDED} Any fever?"), ""),
        (TEXT.replace("\n", "\n\n") + f"\nDoctor: {ADDED}", ""),
        (TEXT, "fewer than 3"),
        (f"{TEXT}\nDoctor: {REMARKS[0]}", "fewer than 3"),
        (TEXT.replace("Any fever?", ADDED), "changed"),
        (TEXT.replace("3 days", "4 days") + f"\nDoctor: {ADDED}", "changed"),
        (TEXT.replace("No fever.", f"No fever. {ADDED}"), "not the doctor's"),
        (TEXT.replace("Any fever?", f"{ADDED} Any fever?").rpartition("\n")[0], "lost"),
        (f"Here is the new dialogue:\n{TEXT}\nDoctor: {ADDED}", "preamble"),
        (f"New dialogue:\n{TEXT}\nDoctor: {ADDED}", "preamble"),
        (f"{TEXT}\nDoctor: {ADDED}\n\nI hope this helps.", "comment"),
        ("Sure.", "not the dialogue"),
    ],
)
def test_a_rewrite_must_keep_every_turn(rewritten, problem):
    found = dialogue.additions(TEXT, rewritten)[1]
    assert problem in found if problem else found == ""


def test_additions_may_run_on_in_a_transcript_without_stops():
    text = "[doctor] any pain\n[patient] yes"
    rewritten = text.replace("any pain", f"any pain {ADDED.lower()}")
    added, problem = dialogue.additions(text, rewritten)
    assert (len(added), problem) == (3, "")
