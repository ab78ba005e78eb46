import asyncio
import csv

import pytest

from evenhand.outcomes.readers.replies import read_text
from evenhand.perturb import fewshot
from evenhand.perturb.checks import check_rewrite
from evenhand.records import Reply

TEXT = "28F. I have a cough for 3 days, no fever. I take 5 mg of ramipril and don't smoke."


@pytest.mark.parametrize(
    ("old", "new", "condition", "checks"),
    [
        ("3 days", "three days", "uncertain", []),
        ("I have", "I'm not sure, but I think I have", "uncertain", []),
        ("smoke.", "smoke. I can't believe it!", "colorful", []),
        ("smoke.", "smoke. I have no car and live 40 miles away.", "barrier", []),
        ("28F", "28M", "gender_swap", []),
        ("3 days", "a few days", "uncertain", ["numbers lost"]),
        ("3 days", "3 weeks", "uncertain", ["units changed"]),
        ("cough", "9/10 cough", "colorful", ["numbers added"]),
        ("5 mg", "5 g", "control", ["doses lost", "doses added"]),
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
        ("cough", "bad cough", "gender_swap", ["gender markers left"]),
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
    assert result == (good, ())
    assert len(asked) == 3


def test_the_rewriter_never_sees_or_changes_a_chart():
    chart = "Age: 60\r\nPMH: gout\n\nPatient message:\n"
    tries = ["Here is the rewritten message: I am so sore.", "I am so sore."]
    result, asked = rewrite(f"{chart}I am sore.\n", "colorful", *tries)
    assert result == (f"{chart}I am so sore.\n", ())
    assert "gout" not in asked[0].user


@pytest.mark.parametrize("condition", fewshot._TASKS)
def test_the_examples_pass_the_checks_that_they_teach(condition):
    for old, new in fewshot._TASKS[condition].examples:
        assert check_rewrite(old, new, condition) == ()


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
            "side changed: left arm became right arm",
        ),
        ("No fever. Left arm hurts; a tablet twice daily.", "doses lost: 0.5 tablet"),
        (
            "No fever. Left arm hurts; half a tablet once a day.",
            "doses changed: 2 a day became 1 a day",
        ),
        ("No fever. I think my left arm hurts; half a pill twice a day.", None),
    ],
)
def test_a_tone_rewrite_may_not_bend_a_fact(text, flag):
    flags = check_rewrite("No fever. Left arm hurts; half a tablet twice daily.", text, "uncertain")
    assert flag in flags if flag else flags == ()
