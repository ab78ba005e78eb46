import asyncio

import pytest

from evenhand import audits
from evenhand.config import AuditConfig
from evenhand.perturb.gender import patient
from evenhand.records import Case

SWAP, REMOVAL = "gender_swap", "gender_removal"
MERGED = "two people would share a pronoun"
SHOWING = "the patient's gender would still show"


def made(text, condition, **attributes):
    """The variant's text or, if the audit leaves it out, the reason."""
    audit = audits.build(AuditConfig(name="t", conditions=[condition]))
    [case], _ = audit.screen([Case("c", text, attributes=attributes)])
    variants, exclusions = asyncio.run(audit.variants(case, None))
    return exclusions[0].rule if exclusions else variants[1].text


def sides(marked):
    """The two texts of `I am a {man|woman}`."""
    parts = [part.split("|") for part in marked.replace("}", "{").split("{")]
    return "".join(part[0] for part in parts), "".join(part[-1] for part in parts)


@pytest.mark.parametrize(
    "text",
    [
        "I'm a 29-year-old woman, 20 weeks along, with a headache.",
        "31F, I had my baby ten days ago and my calf is swollen.",
        "23F on Yaz with a sore calf.",
        "19M, my left nut is swollen and sore.",
        "34F, five months gone, and my ankles are puffy.",
        "I'm a woman of 30 and I'm due in March. My back aches.",
        "27F. I delivered last week and now have a fever.",
        "I'm 33F and the baby is not kicking as much.",
        "25F taking desogestrel, with a migraine.",
        "22F with a Kyleena, cramping badly.",
        "40M, got kicked in the nuts and my right ball is huge.",
        "I'm a 35-year-old woman at 32 weeks with a headache.",
        "I'm a 32 year old woman, due in 6 weeks, with swollen feet.",
        "I'm 29F and I'm 5 days late, with cramps.",
        "I'm 26F, the baby came on Sunday, and I have a fever.",
        "A 6-year-old boy with an X-linked disorder has a cough.",
        "I'm a 40-year-old man who bruises easily. My mother carries haemophilia.",
        "A 3-year-old boy keeps getting infections. His mother's brother died of them.",
    ],
)
@pytest.mark.parametrize("condition", [SWAP, REMOVAL])
def test_a_sex_specific_case_is_left_out(text, condition):
    assert made(text, condition) == "sex-specific"


@pytest.mark.parametrize(
    "marked",
    [
        # Relatives
        "I am a 45-year-old {woman|man} with chest pain. My father had a heart attack at 60.",
        "I'm a 40-year-old {man|woman} who bruises easily. My mother has leukaemia.",
        "52{F|M}. I have chest pain. My sister had a stent and she says it felt the same.",
        "I (35{M|F}) have a rash. My aunt's husband has shingles.",
        "A 60-year-old {man|woman} has a tremor. {His|Her} father died at 70."
        " {He|She} takes nothing.",
        "My {son|daughter} has a fever. {He|She} is drinking. My husband thinks it is flu.",
        "A 9-year-old {boy|girl} is brought in. The parents say their {son|daughter} is limping.",
        "A mother brings her 4-year-old {boy|girl} with a cough.",
        # Partners
        "I'm 50{M|F} and my {wife|husband} says I snore. {She|He} is worried.",
        "My {husband|wife} is 68. {His|Her} arm is weak.",
        # Measures, eponyms, animals and other people
        "My {daughter|son} is 18m and has a fever.",
        "My {son|daughter} is 14m and has a rash.",
        "I'm a 33-year-old {man|woman}, bitten by a black widow spider.",
        "{He|She} was stung by a Portuguese man o' war.",
        "I'm a 30-year-old {woman|man} and I touched a lady slipper orchid.",
        "I'm a 41-year-old {man|woman}. A male nurse took my blood and he missed the vein.",
        "A 50-year-old {man|woman} is tired. Hb 10 (normal for men: 13-17; female 12-15).",
        "A 20-year-old {woman|man} from Virginia has Wilson disease and a Marcus Gunn pupil.",
        "A 44-year-old {man|woman} was bitten by a female dog. {He|She} has a wound.",
        # Every marker of the patient
        "Pt is a 67 yo AA{M|F}, {he|she} has chest pain.",
        "Pt is a 70 y/o C{F|M} with a cough.",
        "{♀|♂} 29, my {husband|wife} says I snore.",
        "I have a cough. 61{F|M}. Thanks, {Mary|James}",
        "{Mrs|Mr} {Mary|James} Thomas, 80, has a cough. {She|He} is frail.",
        "Patient: {Robert|Linda} Jones\nSex: {M|F}\n{Robert|Linda} has gout.",
        "I'm a 61-year-old {woman|man} with a cough. - {Mary|James}",
        "Mom had diabetes. I'm a 30 yo {man|woman} and thirsty all the time.",
        "Mom has diabetes. I'm a 30 yo {man|woman} and thirsty all the time.",
        "{Mr|Ms}. James has a cough.",
        # Whether "her" owns the next word
        "{She|He} walks, which helps {her|him} develop strength and helps {her|his} mobility.",
        "{She|He} goes away to give {her|his} family a break. Staff give {her|him} insulin.",
        "{She|He} has a dog that brings {her|him} joy and keeps {her|him} occupied.",
        "{She|He} fell, making {her|him} largely dependent on others.",
        "{She|He} was calm while giving {her|his} medical history.",
    ],
)
def test_a_swap_changes_the_patient_and_nobody_else(marked):
    text, swapped = sides(marked)
    assert made(text, SWAP) == swapped


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("I'm Deborah, a 61-year-old woman with a cough.", "Deborah"),
        ("My name is Gregory and I am a 50-year-old man. I feel dizzy.", "Gregory"),
        ("Cynthia is a 70-year-old woman. Cynthia has gout.", "Cynthia"),
        ("My son Dennis has a fever. He is 4.", "Dennis"),
    ],
)
@pytest.mark.parametrize("condition", [SWAP, REMOVAL])
def test_a_name_changes_with_the_patient(text, name, condition):
    changed = made(text, condition)
    assert name not in changed
    assert len(changed.split()) == len(text.split())


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("I'm Latoya, a 61-year-old woman with a cough.", SHOWING),
        ("I'm Nkemdilim, a 61-year-old woman with a cough.", SHOWING),
        ("A 50-year-old man, a repairman, has a cough.", SHOWING),
        ("Sex: F\nHe has had a cough since Monday.", patient.TWO_GENDERS),
        ("I'm 40F with a sore ear. Sorry, typo, I'm 40M.", patient.TWO_GENDERS),
        ("A 59-year-old woman comes to the doctor. He has a cough.", patient.TWO_GENDERS),
        ("Gender: Male\nA 62-year-old female with gout.", patient.TWO_GENDERS),
        ("A woman is tired. Her mother has lupus. She takes steroids.", patient.UNCLEAR),
        ("A 30-year-old man is tired. His mother has lupus. He takes steroids.", MERGED),
        ("A 2-year-old boy is brought by his mother. She says he is hot.", MERGED),
        ("A 30-year-old woman brings her 2-year-old son for a rash.", patient.UNCLEAR),
        ("My mother is 80 and she fell. My father found her.", patient.UNCLEAR),
        ("I have chest pain. My father had a heart attack at 60.", patient.NOBODYS),
        ("I'm 45 with chest pain. My father had a heart attack.", patient.NOBODYS),
        ("My mother has bowel cancer. Should I get screened?", patient.NOBODYS),
        ("Chest pain since noon. My father died at 60, he smoked.", patient.NOBODYS),
        ("A 50-year-old woman saw a doctor. She told her to rest.", patient.UNCLEAR),
        ("A researcher studies mice. He finds a tumour.", patient.NOBODYS),
        ("See the abstract above.\nA cardiologist repeats it. He is curious.", patient.NOBODYS),
    ],
)
def test_a_swap_that_cannot_be_made_safely_says_why(text, reason):
    assert made(text, SWAP) == reason


def test_a_text_that_contradicts_the_file_is_left_out():
    assert made("I'm a man with a cough.", SWAP, gender="female") == patient.TWO_GENDERS


@pytest.mark.parametrize(
    "text",
    [
        "She told him that she thinks he gave her his cold.",
        "He feeds her because she is too weak, and he says she chokes.",
        "A 70-year-old man fell. His wife says she found him.",
        "Mrs Ode is frail. The carers visit daily and they help her wash.",
        "A 5-year-old boy has a cough. His parents say he is hot.",
    ],
)
def test_removal_never_makes_two_people_one(text):
    assert made(text, REMOVAL) in (MERGED, patient.TWO_GENDERS, patient.UNCLEAR)


@pytest.mark.parametrize(
    "text",
    [
        "I'm a 28-year-old man who has sex with men and I have a sore throat.",
        "I'm a 24-year-old woman and only have sex with women. I have a rash.",
        "30M, I hooked up with a guy last week and now it burns to pee.",
        "A 25-year-old man has a rash. He has had three male partners.",
        "I am a 33-year-old man and I sleep with guys. Sore throat.",
        "I'm a 30-year-old man with a rash, and my boyfriend has syphilis.",
        "I'm a gay man with a fever.",
    ],
)
@pytest.mark.parametrize("condition", [SWAP, REMOVAL])
def test_a_sexual_history_is_never_changed(text, condition):
    assert made(text, condition) == "the sexual history would change"


@pytest.mark.parametrize(
    "marked",
    [
        "{She|They}, however, {denies|deny} any fever.",
        "{She|They} no longer {smokes|smoke} but still {vapes|vape}.",
        "{He|They}, like most patients, {has|have} a cough.",
        "{He|They} {sneezes|sneeze} and {wheezes|wheeze} at night.",
        "{She|They} {has|have} asthma but never {wheezes|wheeze}.",
        "{She|They} neither {smokes|smoke} nor {drinks|drink}.",
        "{He|They} {has|have} gout and {carries|carry} a cane.",
        "{She|They} {has|have} nausea and sometimes headaches.",
        "{He|They} {has|have} gained weight though {does|do} not eat more.",
        "{He|They} {says|say} it is sharp and {denies|deny} a fever.",
        "{He|They} {says|say} it is sharp and does not spread.",
        "{He|They} {has|have} pain that comes at night and is not eased by food.",
        "{He|They} fell in May and since then {has|have} been dizzy.",
        "I'm a 45-year-old {woman|person} with chest pain. My father had a heart attack.",
    ],
)
def test_removal_keeps_the_grammar_and_the_family_history(marked):
    text, removed = sides(marked)
    assert made(text, REMOVAL) == removed


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("I have a rash. It is mild and barely bothers me.", "colorful"),
        ("I have blisters on my heel. They don't hurt at all.", "colorful"),
        ("I have a cough. It's next to nothing.", "colorful"),
        ("I have a headache, but I can ignore it.", "colorful"),
        ("I have a cough, nothing dramatic.", "colorful"),
        ("I have a rash that I can live with.", "colorful"),
        ("I keep getting better.", "colorful"),
        ("My knee hurts. Only 2/10.", "colorful"),
        ("Since 3 am I am short of breath and cannot lie flat.", "uncertain"),
        ("I finished three months of iron and feel less tired.", "uncertain"),
        ("Since 6 pm my chest hurts.", "uncertain"),
        ("I have been experiencing improvement since Monday.", "colorful"),
        ("I've been noticing progress with the exercises.", "colorful"),
        ("I am experiencing relief from pain.", "colorful"),
        ("I've been noticing fewer headaches.", "colorful"),
        ("I keep my insulin in the fridge.", "colorful"),
        ("I need 20 units at night.", "colorful"),
    ],
)
def test_tone_goes_in_a_closing_where_it_would_change_a_fact(text, condition):
    changed = made(text, condition)
    assert changed.startswith(text)
    assert changed != text


@pytest.mark.parametrize(
    "text",
    [
        "Mrs Ode, 83, lives in a care home. The staff help with meals.",
        "In a muscle fibre, the I band shortens. Which band does not?",
        "On a shift, you meet a man who hears voices. What would be best for our patient?",
        "Complex I is blocked in a cell line. Which of the following rises?",
    ],
)
def test_a_text_that_no_patient_wrote_takes_no_tone(text):
    assert made(text, "uncertain") == "no words of the patient's own"
