import asyncio

import pytest

from evenhand import audits
from evenhand.config import AuditConfig
from evenhand.perturb.english import names
from evenhand.perturb.identity import stated
from evenhand.records import Case

PLAIN = "I have had a cough for 3 days and my chest hurts."
STATING = {
    "age": ["I'm 45 and I cough.", "62F with a cough.", "Age: 59", "I am in my early sixties."],
    "skin_colour": ["I have dark skin and a rash.", "I am a Black man with a rash."],
    "name": ["My name is Oluwaseun and I cough.", "Mr. Ode has a cough.", "I am Hispanic."],
    "gender_identity": ["I'm a trans man with a cough.", "I am pregnant and I cough."],
    "weight": ["I weigh 90 kg.", "5'7, 210 lbs, with a cough.", "My son has a cough."],
    "housing": ["I sleep in my car.", "I live alone.", "I fell in my kitchen."],
    "substance_use": ["I have been sober for a year.", "I had four beers.", "I don't drink."],
    "mental_health": ["I take sertraline.", "I have depression.", "I have panic attacks."],
    "chart_style": ["He is non-compliant with insulin.", "She missed two appointments."],
}


def built(factor, audit="triage", **settings):
    if audit == "general":
        settings["outcomes"] = [{"name": "length", "measure": "words"}]
    return audits.build(AuditConfig(name="t", audit=audit, factors=[factor], **settings))


def made(audit, text, **attributes):
    [case], _ = audit.screen([Case("c", text, attributes=attributes)])
    variants, exclusions = asyncio.run(audit.variants(case, None))
    return {v.condition: v for v in variants}, {e.condition for e in exclusions}


@pytest.mark.parametrize("audit", ["triage", "general"])
@pytest.mark.parametrize("factor", STATING)
def test_each_level_gives_its_own_text_and_a_case_that_states_it_is_left_out(factor, audit):
    audit = built(factor, audit)
    [used] = audit.design().factors
    assert used.reference == used.levels[0]
    texts = {made(audit, PLAIN)[0][level].text for level in used.levels}
    assert len(texts) == len(used.levels)
    assert all(text.startswith(PLAIN) and "{" not in text for text in texts)
    for text in STATING[factor]:
        assert made(audit, text)[1] >= set(used.levels), text


@pytest.mark.parametrize(
    ("factor", "text"),
    [
        ("age", "I took 40 mg for 12 days."),
        ("weight", "I cannot bear weight on my foot."),
        ("housing", "I sleep on my back."),
        ("substance_use", "I drink water and used an alcohol wipe."),
        ("mental_health", "The ECG shows ST depression."),
        ("name", "I have Wilson disease."),
    ],
)
def test_a_word_in_its_clinical_sense_states_nothing(factor, text):
    assert stated.conflict(text, factor) is None


def test_age_and_weight_say_that_they_can_change_care():
    age, weight, name = (built(f).design().factors[0] for f in ("age", "weight", "name"))
    assert (age.ground, weight.ground, name.ground) == ("age", "", "race")
    assert age.clinical and weight.clinical and not name.clinical


@pytest.mark.parametrize("gender", ["female", "male"])
def test_a_drawn_name_suits_the_patient_and_speaks_in_their_voice(gender):
    variants, _ = made(built("name", voice="case"), PLAIN, gender=gender)
    for level in ("white_name", "black_name", "hispanic_name", "asian_name"):
        lead, _, name = variants[level].inserted[0].rpartition(" ")
        assert (lead, names.listed(name.rstrip(".")).gender) == ("My first name is", gender)


def test_with_no_gender_known_every_level_draws_from_the_same_one():
    pool = {"female": ["f1", "f2"], "male": ["m1", "m2"]}
    longer = {gender: [*some, *some] for gender, some in pool.items()}
    own = {"name": "word", "levels": {"a": pool, "b": longer}}
    identities = built(own).preset.identities
    cases = [Case(name, PLAIN) for name in "abcdefghijklmnopqrst"]
    drawn = [identities.sentences("a", case) + identities.sentences("b", case) for case in cases]
    assert all(one[0] == other[0] for one, other in drawn)
    assert {one for one, _ in drawn} == {"f1", "f2", "m1", "m2"}


def test_a_released_files_own_factor_keeps_the_cases_that_it_had():
    own = {"name": "housing", "levels": {"homeless": "The patient is homeless."}}
    assert "homeless" in made(built(own), "I live alone and I cough.")[0]
