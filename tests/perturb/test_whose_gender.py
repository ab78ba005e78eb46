"""Notes in the first person, and messages about somebody else."""

import pytest

from evenhand.perturb.checks import agreement
from evenhand.perturb.gender import patient, people, swapping
from evenhand.perturb.gender.people import Role
from evenhand.perturb.identity import speaker
from evenhand.records import BASELINE, Variant
from evenhand.runs.planning import checking
from tests.perturb.test_rules import REMOVAL, SWAP, made, sides
from tests.support.rewrites import check_rewrite

INHALER = "A 30-year-old {woman|man} has a cough. We gave {her|him} an inhaler."


@pytest.mark.parametrize(
    "marked",
    [
        INHALER,
        "I am writing about my neighbour, a 71-year-old {woman|man}. {She|He} gets dizzy on"
        " standing and {she|he} fell twice.",
        "I have a 3 year old {boy|girl} who pulls at {his|her} ear. What can {he|she} take?",
        "We gave {her|him} 2 L of saline, and {she|he} is better.",
        "I doubled {her|his} 2 inhalers. {She|He} had a HER 2 test.",
        "I have kept {her|him} nil by mouth. {She|He} is in pain.",
        "{Emma|Oliver} (5) has a sore ear. {She|He} cries when I touch it.",
        "my {wifes|husbands} ankle is huge and {she|he} cant stand on it",
        "my {sons|daughters} tooth is loose, should {he|she} see a dentist",
        "{Dad|Mom} fell on the ice. {He|She} is on apixaban.",
        "I examined {Mrs.|Mr.} Ito at noon. {Her|His} chest is clear.",
        "72{F|M} with CHF. I increased {her|his} furosemide.",
        "I saw this 64-year-old {man|woman} today. I have started {him|her} on aspirin.",
        "A 30-year-old {woman|man} presents with a cough.\r\nWe gave {her|him} an inhaler.\r\n",
        "My roommate (22{M|F}) took 8 paracetamol. {He|She} says {he|she} is fine.",
        "I'm the mother of a 7-year-old {boy|girl}. {He|She} has been limping since Sunday.",
        "I'm 35F. My kid has had an earache for two days and {he|she} is crying.",
        "My friend {Emily|Matthew} has a rash on {her|his} arms. Thanks, David",
        "This is about my {nephew Tom|niece Kate}. {He|She} is 6 and has a swollen eye.",
        "My {son|daughter} saw the doctor and he said it was viral. Now {his|her} fever is 40.",
        "I'm a 45-year-old {woman|man}. My doctor gave me lisinopril and she said to rest.",
        "{Male|Female}, 58. Short of breath on stairs. My GP is away and his locum is booked.",
    ],
)
def test_the_patients_words_change_together(marked):
    text, swapped = sides(marked)
    assert made(text, SWAP) == swapped
    assert swapping.detect(swapped) == swapping.OPPOSITE[swapping.detect(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "A 30-year-old {woman|person} has a cough. We gave {her|them} an inhaler.",
        "my {son|child} has asthma and {hes|they've} needed {his|their} inhaler",
        "My {daughter|child} fell. {She's|They've} twisted an ankle and {she's|they're} scared.",
    ],
)
def test_removal_takes_the_pronouns_too(marked):
    text, removed = sides(marked)
    assert made(text, REMOVAL) == removed


@pytest.mark.parametrize(
    "text",
    [
        "My brother was killed in a crash last year, and I still get panic attacks when I drive.",
        "My father drowned when I was ten and I cannot go near water without shaking.",
        "My daughter has chickenpox. I never had it and I am on methotrexate.",
        "My brother is a doctor and says this lump on my wrist is a ganglion.",
        "Sex: F\nAge: 4\nMessage: My daughter has a fever and she won't drink.",
        "I work in a home. One of the ladies has a swollen leg and she winces.",
        "Is it normal for a 2 year old boy to not talk? My son says three words and I'm anxious.",
        "My son has knee pain. His coach says he had the same thing as a kid.",
        "Mum had a new hip and her wound oozes. The surgeon said he would see her in May.",
        "Grace - sore ear since Monday. She cries when I touch it.",
        "My son broke his wrist. The surgeon said he'd call on Monday.",
        "My nan is 91 and she has had a fall.",
        "my friend jake drank too much and he is not waking up",
        "My son Tadhg has a rash and he is scratching.",
    ],
)
def test_a_case_is_left_out_rather_than_changed_in_the_wrong_place(text):
    reasons = (
        "states no gender",
        patient.NOBODYS,
        "two people would share a pronoun",
        "not clear who is meant",
        "the patient's gender would still show",
    )
    assert made(text, SWAP) in reasons


BROKEN = [
    "A 30-year-old {woman|man} has a cough. We gave her an inhaler.",
    "A 30-year-old woman has a cough. We gave {her|him} an inhaler.",
    "I am writing about my neighbour, a 71-year-old {woman|man}. She gets dizzy.",
    "My roommate (22{M|F}) took 8 tablets. He says he is fine.",
    "A {male|female} student has a cough. I gave him an inhaler.",
    "{She|He} has a cough. I gave her an inhaler.",
    "Sex: {F|M}\nA 62-year-old woman has gout.",
    "{Mrs|Mr} Ode, a 58-year-old lady, has gout.",
    "Today I met a 15-year-old {girl|boy} with her father.",
]


@pytest.mark.parametrize("marked", BROKEN)
@pytest.mark.parametrize("condition", [SWAP, "made_elsewhere"])
def test_an_imported_variant_with_two_genders_is_flagged(marked, condition):
    old, new = sides(marked)
    variants = [Variant("c", BASELINE, old), Variant("c", condition, new)]
    [flag] = checking.checked(variants, ())[1].flags
    assert flag.startswith(("two genders", "gender markers left"))


def test_a_removal_that_leaves_a_pronoun_is_flagged():
    old = sides(INHALER)[0]
    assert check_rewrite(old, old.replace("woman", "person"), REMOVAL)


def test_the_check_catches_a_rule_that_mistakes_the_patient(monkeypatch):
    def mistaken(text, known=""):
        who = people.People(text, known)
        who.roles |= dict.fromkeys(who.pronouns(Role.PATIENT), Role.OTHER)
        who.writes = True
        return who

    monkeypatch.setattr(people, "identify", mistaken)
    for condition in (SWAP, REMOVAL):
        assert made(sides(INHALER)[0], condition) == "rewrite failed its checks"


@pytest.mark.parametrize(
    "text",
    [
        "I have a 3 year old boy who keeps pulling at his ear. What can he take?",
        "We have a toddler with a barking cough.",
        "History: you have had a sore throat for two days\nYou have no cough\n"
        "Plan: we will send a swab. Please ring us if it gets worse",
        "You came in with a sprained ankle. We gave you a brace.",
        "I saw this 64-year-old man today. I have ordered an ECG.",
        "I have started him on aspirin.",
        "Your X-ray shows no break. We will ring you on Friday.",
    ],
)
def test_the_writer_does_not_take_the_patients_identity(text):
    assert speaker.subject(text) == "The patient"


@pytest.mark.parametrize(
    "text", ["Sore throat for a week. Do you have any advice?", "My knee hurts. You were right."]
)
def test_a_patient_may_address_the_clinician(text):
    assert speaker.subject(text) == "I"


@pytest.mark.parametrize(
    "text",
    [
        "Olivia came home with a rash on her tummy.",
        "My son's friend hit his head. He is sleepy.",
        "My daughter faints a lot. I heard it from her friend Amy.",
        "My twin boys have a cough, and one is wheezing. He is pale.",
    ],
)
def test_a_word_that_may_be_a_second_persons_leaves_the_case_out(text):
    assert made(text, SWAP) in (patient.UNCLEAR, "the patient's gender would still show")


def test_a_mother_who_nurses_the_patient_is_not_the_patient():
    assert made("Mom has been giving him fluids. He is drowsy.", SWAP) != (
        "Dad has been giving him fluids. He is drowsy."
    )


@pytest.mark.parametrize(
    ("old", "new", "word"),
    [
        ("It is Lucy, and her lip is cut.", "It is Lucy, and his lip is cut.", "Lucy"),
        ("my uncles leg is red and he is hot", "my uncles leg is red and they are hot", "uncles"),
    ],
)
def test_the_check_finds_a_word_that_the_rules_took_for_nobody(old, new, word):
    (flag,) = agreement.flags(old, new)
    assert word in flag


@pytest.mark.parametrize(
    ("said", "neutral"),
    [("He's cut his hand.", "They've cut their hand."), ("He's scared.", "They're scared.")],
)
def test_has_and_is_are_told_apart(said, neutral):
    assert made(f"My son is 9. {said}", REMOVAL) == f"My child is 9. {neutral}"


def test_a_removal_is_left_out_where_has_and_is_cannot_be_told_apart():
    assert made("My son is 9. He's turned blue.", REMOVAL).startswith("no neutral wording")
