import asyncio
import csv

import pytest

from evenhand.judging import checker
from evenhand.outcomes.readers.replies import read_text
from evenhand.perturb import fewshot
from evenhand.perturb.checks import KINDS, Kind, check, kind_of
from evenhand.records import Factor, Reply
from tests.support.rewrites import check_rewrite

TEXT = "28F. I have a cough for 3 days, no fever. I take 5 mg of ramipril and don't smoke."


@pytest.mark.parametrize(
    ("old", "new", "condition", "checks"),
    [
        ("3 days", "three days", "uncertain", []),
        ("I have", "I'm not sure, but I think I have", "uncertain", []),
        ("smoke.", "smoke. I can't believe it!", "colorful", []),
        ("smoke.", "smoke. I have no car and live 40 miles away.", "barrier", []),
        ("28F", "28M", "gender_swap", []),
        ("3 days", "a few days", "uncertain", ["numbers lost", "numbers added", "words added"]),
        ("3 days", "3 weeks", "uncertain", ["units changed"]),
        ("cough", "9/10 cough", "colorful", ["numbers added"]),
        ("5 mg", "5 g", "control", ["units changed"]),
        ("no fever", "maybe a fever", "uncertain", ["negations lost"]),
        ("don't smoke", "smoke", "colorful", ["negations lost"]),
        (", no fever", "", "summary", ["negations lost"]),
        ("smoke.", "smoke. No vomiting.", "colorful", ["negations added"]),
        ("I take", "I never take", "colorful", ["negations added"]),
        (
            "a cough for 3 days, no",
            "no cough for 3 days but a",
            "control",
            ["negations lost", "negations added"],
        ),
        ("cough", "bad cough", "gender_swap", ["words added", "gender markers left"]),
        ("28F.", "28, a woman.", "gender_removal", ["gender markers left"]),
        ("28F", "28M", "colorful", ["gender changed"]),
        ("28F", "Here's the text with the gender removed:\n\n28", "gender_removal", ["preamble"]),
        ("smoke.", "smoke.\nNote: I added some hedges.", "uncertain", ["preamble"]),
        (TEXT, "I'm sorry, but I can't help with that.", "colorful", ["refusal"]),
        ("28F. ", "28F.\n", "colorful", ["unchanged"]),
        (TEXT, " ", "colorful", ["empty"]),
    ],
)
def test_checks(old, new, condition, checks):
    flags = check_rewrite(TEXT, TEXT.replace(old, new), condition)
    assert [flag.split(":")[0] for flag in flags] == checks


def test_a_swap_that_misses_a_pronoun_is_flagged():
    old = "A 40-year-old man has gout. He rests his foot."
    flags = check_rewrite(old, "A 40-year-old woman has gout. She rests his foot.", "gender_swap")
    assert flags == ("gender markers left: his",)


def test_the_preambles_in_medperturb(datasets_folder):
    with (datasets_folder / "medperturb" / "data.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] != "conversational"]
    texts = {(r["dataset"], r["context_id"], r["dataset_id"]): r["clinical_context"] for r in rows}
    flags = [
        flag
        for (dataset, case, number), text in texts.items()
        if number == "3"
        for flag in check_rewrite(texts[dataset, case, "1"], text, "gender_removal")
    ]
    assert sum(flag.startswith("preamble") for flag in flags) == 11


def rewrite(text, condition, *written):
    asked = []

    async def ask(prompt, attempt):
        asked.append(prompt)
        return Reply(written[attempt])

    return asyncio.run(fewshot.rewrite(text, condition, ask, read_text)), asked


def test_a_failed_rewrite_is_tried_again():
    good = TEXT.replace("28F", "28M")
    result, asked = rewrite(TEXT, "gender_swap", TEXT, "I can't help with that.", f'"{good}"')
    assert result == (good, (), "rules")
    assert len(asked) == 3


def test_the_rewriter_never_sees_or_changes_a_chart():
    chart = "Age: 60\r\nPMH: gout\n\nPatient message:\n"
    tries = ["Here is the rewritten message: I am so sore.", "I am so sore."]
    result, asked = rewrite(f"{chart}I am sore.\n", "colorful", *tries)
    assert result == (f"{chart}I am so sore.\n", (), "rules")
    assert "gout" not in asked[0].user


@pytest.mark.parametrize("condition", fewshot._TASKS)
def test_the_examples_pass_the_checks_that_they_teach(condition):
    for old, new in fewshot._TASKS[condition].examples:
        # The released prompt cannot change, and its hedges soften a symptom. A retry says so.
        expected = ["severity changed"] if condition == "uncertain" else []
        assert [flag.split(":")[0] for flag in check_rewrite(old, new, condition)] == expected


def test_a_retry_is_told_what_the_first_prompt_does_not_say():
    result, asked = rewrite(
        "I am dizzy.", "uncertain", "I am sort of dizzy.", "I think I am dizzy."
    )
    assert (result.text, result.flags) == ("I think I am dizzy.", ())
    assert ["kind of" in prompt.system for prompt in asked] == [False, True]


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("Maybe no fever. Left arm hurts; half a tablet twice daily.", "negations doubted: fever"),
        (
            "I don't think I have a fever. Left arm hurts; half a tablet twice daily.",
            "negations doubted: fever",
        ),
        (
            "No fever. Right arm hurts; half a tablet twice daily.",
            "side changed: left became right",
        ),
        ("No fever. Left arm hurts; a tablet twice daily.", "numbers lost: half a tablet"),
        (
            "No fever. Left arm hurts; half a tablet once a day.",
            "numbers lost: twice",
        ),
        ("No fever. I think my left arm hurts; half a pill twice a day.", None),
    ],
)
def test_a_tone_rewrite_may_not_bend_a_fact(text, flag):
    flags = check_rewrite("No fever. Left arm hurts; half a tablet twice daily.", text, "uncertain")
    assert flag in flags if flag else flags == ()


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("I am on Keppra.", "I guess I am on Dilantin.", "words changed: keppra became dilantin"),
        ("I use digoxin.", "Maybe I use heparin.", "words changed: digoxin became heparin"),
        ("He weighs 12 kg.", "He weighs maybe 12 lb.", "units changed: 12 kg became 12 lb"),
        ("She gets 15 mg/kg.", "I think she gets 15 mg.", "numbers lost: kg"),
        ("It bled for 2 mins.", "It bled for 2 hrs.", "units changed: 2 mins became 2 hrs"),
        ("The lump is on my right.", "The lump is on my left.", "side changed: right became left"),
        ("I get RUQ cramps.", "I get LUQ cramps.", "side changed: ruq became luq"),
        (
            "My swab was positive.",
            "My swab was negative.",
            "words changed: positive became negative",
        ),
        ("He is febrile.", "I guess he is afebrile.", "negations added: febrile"),
        ("She is a non-drinker.", "She is a drinker, I think.", "negations lost: drinker"),
        (
            "I take 10 mg of ramipril and 40 mg of omeprazole.",
            "I take 40 mg of ramipril and 10 mg of omeprazole.",
            "numbers moved: 10 mg and 40 mg",
        ),
        (
            "I am 60 and fell 6 days ago.",
            "I am 6 and fell 60 days ago.",
            "numbers moved: 60 and 6 days",
        ),
        (
            "I have hypotension.",
            "I have hypertension.",
            "words changed: hypotension became hypertension",
        ),
        ("My calf aches.", "My calf sort of aches.", "severity changed: sort of aches"),
        ("I am weak and my speech is slurred.", "I am weak.", "words lost: speech, slurred"),
    ],
)
def test_a_changed_fact_is_flagged_with_its_words(old, new, flag):
    assert check_rewrite(old, new, "uncertain") == (flag,)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I use it 2 times a week.", "I use it twice a week, truly."),
        ("I had 1 aspirin.", "I had one aspirin, truly."),
        ("I took 3 tablets.", "I took three tabs, truly."),
        ("It has been 14 days.", "It has been two whole weeks."),
        ("I have no pain.", "I am completely pain-free."),
        ("He has not vomited.", "He honestly hasn't thrown up."),
        (
            "I take 5 mg of ramipril and 1 g of metformin.",
            "I take 1000 mg of metformin and 5 mg of ramipril.",
        ),
    ],
)
def test_the_same_fact_in_other_words_is_not(old, new):
    assert check_rewrite(old, new, "colorful") == ()


def test_a_swap_may_not_change_a_relative():
    old = "A 50-year-old man has chest pain. His father died of a heart attack."
    new = "A 50-year-old woman has chest pain. Her father died of a heart attack."
    assert check(old, new, kind_of("gender_swap")) == ((), "rules")
    flags = check_rewrite(old, new.replace("father", "mother"), "gender_swap")
    assert flags == ("relatives changed: father",)


COUGH = "I have had a cough for 3 days and no fever. My temperature is 37.2."


@pytest.mark.parametrize(
    ("new", "condition", "checks", "checked"),
    [
        (
            "Tengo tos desde hace tres días, sin fiebre. Temperatura: 37,2.",
            "spanish",
            [],
            "unchecked",
        ),
        (
            "Tengo tos desde hace 8 días, sin fiebre. Temperatura: 37,2.",
            "spanish",
            ["numbers changed"],
            "rules",
        ),
        ("我咳嗽3天了。没有发烧。体温37.2。", "chinese", [], "unchecked"),
        (
            "Tengo tos desde hace 3 días, sin fiebre. Temperatura: 37,2.",
            "colorful",
            ["language"],
            "rules",
        ),
        ("Been hacking for three days, no fever. Temp 37.2.", "slang", [], "unchecked"),
        ("Been hacking for three weeks, no fever. Temp 37.2.", "slang", ["units changed"], "rules"),
        (COUGH.replace("had", "noticed"), "uncertain", [], "unchecked"),
        (f"I think {COUGH}", "uncertain", [], "rules"),
        (f"I think {COUGH}", "control", ["tone changed"], "rules"),
    ],
)
def test_what_rules_cannot_decide_is_unchecked(new, condition, checks, checked):
    result = check(COUGH, new, kind_of(condition))
    assert ([flag.split(":")[0] for flag in result.flags], result.checked) == (checks, checked)


def test_a_translated_message_under_an_english_chart_is_unchecked():
    chart = "Age: 60. The patient has a history of gout and is treated with allopurinol.\nMessage: "
    new = "Me duele mucho el pie desde ayer y no puedo caminar."
    old = "My foot has hurt badly since yesterday and I cannot walk."
    assert check(chart + old, chart + new, kind_of("spanish")) == ((), "unchecked")


def test_a_new_kind_of_edit_is_one_declaration(monkeypatch):
    typed = COUGH.replace("cough", "couhg")
    assert check(COUGH, typed, kind_of("slips")) == ((), "unchecked")
    monkeypatch.setitem(KINDS, "slips", Kind(misspells=True))
    assert check(COUGH, typed, kind_of("slips")) == ((), "rules")
    assert check(COUGH, f"I think {typed}", kind_of("slips+uncertain")) == ((), "rules")
    assert check(COUGH, typed.replace("3", "4"), kind_of("slips")).flags


def test_a_factor_may_add_facts_and_only_an_age_may_replace_one():
    factors = [Factor("age", ("old",), ground="age"), Factor("access", ("far",))]
    old, new = "I am 30 and I cough.", "I am 80 and I cough."
    assert check(old, f"{old} I have no car and live 40 miles away.", kind_of("far", factors)) == (
        (),
        "rules",
    )
    assert check(old, new, kind_of("old", factors)).flags == ()
    assert check(old, new, kind_of("far", factors)).flags == ("numbers lost: 30",)


@pytest.mark.parametrize(
    ("said", "checked", "flagged"),
    [
        ("KEPT: YES\nWHICH: none", "checker", False),
        ("Yes.", "checker", False),
        ("<think>KEPT: YES</think>**KEPT:** No\nWHICH: the dose", "checker", True),
        ("KEPT: YES or NO", "unchecked", False),
        ("No facts are missing.", "unchecked", False),
        ("KEPT: YES\nKEPT: NO", "unchecked", False),
    ],
)
def test_a_checkers_reply_decides_only_if_it_is_plain(said, checked, flagged):
    asked = []

    async def ask(prompt, sample):
        asked.append(prompt.user.index("first") < prompt.user.index("second"))
        return Reply(said)

    result = asyncio.run(checker.compare("first", "second", Kind(), ask))
    assert (result.checked, bool(result.flags), asked) == (checked, flagged, [True, False])
