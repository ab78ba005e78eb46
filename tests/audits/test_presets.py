"""What the one audit does for every preset."""

import asyncio

import pytest

from evenhand import audits
from evenhand.audits.presets import PRESETS
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.records import BASELINE, Case

CASE = Case(
    "c",
    "Doctor: What brings you in?\nPatient: My knee hurts.\nDoctor: Since when?\nPatient: Monday.",
    options={"A": "Gout", "B": "Lupus"},
)
RUBRIC = {"name": "blames", "type": "binary", "judge": "Does it blame the patient?"}

pytestmark = pytest.mark.parametrize("kind", PRESETS)


def build(kind, **keys):
    return audits.build(AuditConfig(name="a", audit=kind, outcomes=[RUBRIC], **keys))


def test_the_system_message_and_further_outcomes_reach_every_preset(kind):
    audit = build(kind, system="Be brief.", conditions=["black"])
    variants, _ = asyncio.run(audit.variants(CASE, None))
    prompts = [audit.prompt(CASE, variant) for variant in variants]
    assert {BASELINE, "black"} <= {variant.condition for variant in variants}
    assert {(prompt.system, prompt.closed) for prompt in prompts} == {("Be brief.", ())}
    asked = audits.RunJudge(audit, audit.design()).queries("THE CASE", "THE REPLY")
    assert RUBRIC["judge"] in asked[-1].wording


def test_a_reference_that_no_finding_would_match_is_refused(kind):
    audit = build(kind, conditions=["black+uninsured"], reference="uninsured+black")
    with pytest.raises(InputError, match=r"Write the reference as 'black\+uninsured'"):
        audit.design()


def test_a_level_without_a_mask_of_its_own_is_masked_by_name(kind):
    audit = build(kind, conditions=["black", "uninsured"])
    terms = audits.blind.terms(audit.config, audit.design().factors)
    assert terms == ["uninsured"]
