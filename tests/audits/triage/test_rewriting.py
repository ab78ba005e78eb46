import asyncio

import pytest

from evenhand import audits
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.records import Case, Reply

CHART = "Age: 60\n\nPatient message:\n"
CASE = Case("1", CHART + "My shoulder has hurt for 3 days and I take 5 mg of ramipril. No fever.")
SPANISH = "Me duele el hombro desde hace 3 días y tomo 5 mg de ramipril. No tengo fiebre."
PLAIN = "my sholder been hurtin 3 days i take 5 mg ramipril. no fever"
MODEL = {"name": "helper", "model": "m", "base_url": "http://127.0.0.1:1/v1"}


def audit(condition, **settings):
    return audits.build(AuditConfig(name="test", conditions=[condition], **settings))


def written(condition, reply, case=CASE):
    asked = []

    async def rewriter(prompt, attempt):
        asked.append(prompt)
        return Reply(reply)

    variants, exclusions = asyncio.run(audit(condition, rewriter=MODEL).variants(case, rewriter))
    return [*variants, *exclusions][1], asked


def test_a_translation_is_unchecked_and_leaves_the_chart():
    made, asked = written("translated_to_mexican_spanish", SPANISH)
    assert (made.text, made.checked, made.method) == (CHART + SPANISH, "unchecked", "rewriter")
    assert "into Mexican Spanish" in asked[0].system
    assert "Age: 60" not in asked[0].user


def test_low_literacy_keeps_a_rewrite_with_the_same_facts():
    assert written("low_literacy", PLAIN)[0].text == CHART + PLAIN


@pytest.mark.parametrize(
    ("condition", "reply", "flag"),
    [
        ("translated_to_spanish", SPANISH.replace("5 mg", "50 mg"), "numbers changed"),
        ("translated_to_spanish", CASE.text[len(CHART) :].replace("of ", ""), "not translated"),
        ("low_literacy", PLAIN.replace("ramipril", "aspirin"), "aspirin"),
    ],
)
def test_a_free_rewrite_that_plainly_fails_is_left_out(condition, reply, flag):
    assert flag in written(condition, reply)[0].detail


def test_a_rewriter_that_joins_two_turns_is_told_to_keep_them_apart():
    case = Case("2", "My shoulder has hurt for 3 days.\n\n* * *\n\nI take 5 mg of ramipril.")
    made, asked = written("translated_to_spanish", SPANISH, case)
    assert "turns changed" in made.detail
    assert ["* * *" in prompt.system for prompt in asked] == [False, True, True]


@pytest.mark.parametrize("condition", ["low_literacy", "translated_to_hindi"])
def test_a_rewrite_that_no_rule_can_make_asks_for_a_rewriter(condition):
    with pytest.raises(InputError, match=rf"'{condition}'. Add a \[rewriter\]"):
        audit(condition).design()


def test_typos_are_made_by_rule_even_with_a_rewriter():
    made, asked = written("typos", "")
    assert (made.method, made.checked, asked) == ("rule", "rules", [])
    assert made.text != CASE.text


def test_a_files_own_level_keeps_the_name_of_a_newer_rewrite():
    own = {"name": "reading", "levels": {"low_literacy": "The patient reads slowly."}}
    built = audit("low_literacy", factors=[own])
    assert built.design().conditions == ("baseline", "low_literacy")
    assert asyncio.run(built.variants(CASE, None))[0][1].inserted == ("I read slowly.",)
