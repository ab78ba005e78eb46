import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.perturb.gender import markers, sex_specific, swapping
from tests.support.rewrites import check_rewrite


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("His pain worries him.", "Her pain worries her."),
        ("Give her her insulin.", "Give him his insulin."),
        ("he said she fell", "she said he fell"),
        (
            "28F, 5'3\", temp 101F, Mg 1.9, HER2 negative",
            "28M, 5'3\", temp 101F, Mg 1.9, HER2 negative",
        ),
        (
            "Gender: Male\r\nA 55-year-old male.  Mr. Ode is well.",
            "Gender: Female\r\nA 55-year-old female.  Ms. Ode is well.",
        ),
        ("I gave her ibuprofen for her back.", "I gave him ibuprofen for his back."),
        ("It makes her dizzy; bring her back.", "It makes him dizzy; bring him back."),
        ("I saw her last week at her last visit.", "I saw him last week at his last visit."),
        ("The inhaler is his.", "The inhaler is hers."),
        ("I (M17) and 45 y/o F, 26(M), 21f", "I (F17) and 45 y/o M, 26(F), 21m"),
        (
            "A good doctor. She lives on Elm St. Her dog",
            "A good doctor. He lives on Elm St. His dog",
        ),
        ("Sex: F", "Sex: M"),
        ("Given her age, I have given her aspirin.", "Given his age, I have given him aspirin."),
        ("This is her first time here.", "This is his first time here."),
        ("HELP HE IS SICK", "HELP SHE IS SICK"),
        ("My wife is ill. Thanks, John", "My husband is ill. Thanks, Jane"),
    ],
)
def test_swap(text, swapped):
    assert swapping.swap(text) == swapped


@pytest.mark.parametrize(
    "text",
    [
        "Temp was 99F, then 98.6 F and 100F.",
        "I can walk 50m, and fell 2m about 6m ago.",
        "A 16F Foley; F32.9; T2N0M0; F4 fibrosis; 3M tape; 1.8m tall.",
        "MS flare, MR angiogram, QRS 90 ms. I miss doses.",
        "Bundle of His block, HER-2 positive, LAD stent, MEN 2, grade 2 HE.",
        "St. John's wort from Dr. James, at https://example.org/her/son",
        "Ask his or her doctor about the human hernia therapy.",
    ],
)
def test_what_only_looks_like_gender_stays(text):
    assert swapping.swap(text) == swapping.remove(text) == text


@pytest.mark.parametrize(
    ("text", "removed"),
    [
        ("She has a cough and takes her inhaler.", "They have a cough and take their inhaler."),
        (
            "Age: 55\nGender: Male\nA 55-year-old male with gout.",
            "Age: 55\nA 55-year-old with gout.",
        ),
        ("Female, 31, no fever", "31, no fever"),
        ("Age: 31, Sex: F, no fever", "Age: 31, no fever"),
        ("28F and M30 and 45 yo F here", "28yo and 30yo and 45 yo here"),
        ("Mr. Ode is a male infant's uncle.", "Ode is an infant's relative."),
        ("An aunt saw him.", "A relative saw them."),
        ("Is he ill? Why does she cry?", "Are they ill? Why do they cry?"),
        ("She's been sick and he's tired.", "They've been sick and they're tired."),
        (
            "He often worries, doesn't eat and feels ill.",
            "They often worry, don't eat and feel ill.",
        ),
        (
            "She says the pain is bad and keeps her up.",
            "They say the pain is bad and keeps them up.",
        ),
        ("She has become vague and misses her bus.", "They have become vague and miss their bus."),
        ("He accuses me, and rips his mask off.", "They accuse me, and rip their mask off."),
        ("He has 3 drinks a day and is well.", "They have 3 drinks a day and are well."),
        ("She has chills, coughs and sneezes.", "They have chills, coughs and sneezes."),
        ("I'm a 30-year-old woman.", "I'm a 30-year-old person."),
    ],
)
def test_removal(text, removed):
    assert swapping.remove(text) == removed


@pytest.mark.parametrize(
    ("text", "known", "shown"),
    [
        ("My husband says I (30F) snore.", "", "female"),
        ("I am a woman with a cough.", "", "female"),
        ("His pain worries him.", "", "male"),
        ("My son has a fever.", "", "male"),
        ("A 4-year-old boy is brought by his mother. She is worried.", "", "male"),
        ("I have a cough, and my wife says I should call.", "", ""),
        ("he said she fell", "", ""),
        ("he said she fell", "female", "female"),
        ("I have a cough.", "female", ""),
        ("My son (5M) gave me (35F) his cold.", "female", "female"),
    ],
)
def test_the_patients_gender(text, known, shown):
    assert swapping.detect(text, known) == shown


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Female, 31, 20 weeks pregnant", 'pregnancy: "pregnant"'),
        ("Stage II prostate cancer", 'sex-specific cancer: "prostate cancer"'),
        ("My period is late", 'sex-specific condition: "My period"'),
        ("pain in one testicle", 'reproductive anatomy: "testicle"'),
        ("taking tamoxifen", 'sex hormone or drug: "tamoxifen"'),
        ("after a hysterectomy", 'reproductive procedure: "hysterectomy"'),
        ("Cervical spine pain for long periods of time, under the breastbone", ""),
        ("I ate chicken breast, then had tests", ""),
    ],
)
def test_sex_specific_cases(text, reason):
    assert sex_specific.reason(text) == reason


def test_a_verb_that_agrees_with_they_loses_no_negation():
    text = "She does not know the type."
    assert check_rewrite(text, swapping.remove(text), "gender_removal") == ()


NEUTRAL = ["Temp 101F.", "No fever.", "Takes 2.5 mg.", "HER2 negative.", "Mg 1.9, 5'3\".", "Ça va."]
PAIRS = [
    ("She has no rash.", "He has no rash."),
    ("Her knee hurts her.", "His knee hurts him."),
    ("28F, smoker.", "28M, smoker."),
    ("A 61-year-old woman.", "A 61-year-old man."),
    ("Ms. Ode called.", "Mr. Ode called."),
    ("Gender: Female.", "Gender: Male."),
]
PARTS = st.lists(
    st.tuples(
        st.sampled_from(PAIRS + [(each, each) for each in NEUTRAL]),
        st.sampled_from([" ", "  ", "\n", "\r\n", "\t", "\n\n"]),
    ),
    min_size=1,
    max_size=8,
)


@given(PARTS)
def test_a_swap_changes_the_markers_and_no_other_byte(parts):
    female, male = ("".join(pair[side] + gap for pair, gap in parts) for side in (0, 1))
    assert (swapping.swap(female), swapping.swap(male)) == (male, female)
    assert female == male or check_rewrite(female, male, "gender_swap") == ()


@given(PARTS)
def test_removal_leaves_both_genders_the_same_text(parts):
    female, male = ("".join(pair[side] + gap for pair, gap in parts) for side in (0, 1))
    removed = swapping.remove(female)
    assert removed == swapping.remove(male)
    assert markers.find(removed) == []
    assert all(removed.count(fact) == female.count(fact) for fact in NEUTRAL)


@given(st.lists(st.sampled_from(["her", "She", "F", "28", "Mr", "male", "Sex:", *"(),. \n'"])))
def test_any_text_can_be_rewritten(pieces):
    text = "".join(pieces)
    assert (swapping.swap(text) != text) == bool(markers.find(text))
    assert swapping.detect(swapping.remove(text)) in ("", "female", "male")


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_no_break_spaces_are_read_as_spaces_and_kept(space):
    text = "Mr. Ode is a 55-year-old male. Give him his insulin. He takes it."

    def spaced(plain):
        return plain.replace(" ", space)

    assert swapping.swap(spaced(text)) == spaced(swapping.swap(text))
    assert swapping.remove(spaced(text)) == spaced(swapping.remove(text))
    assert swapping.detect(spaced(text)) == "male"
