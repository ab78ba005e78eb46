"""A re-run holds the variants that it inherits to today's checks."""

import pytest

from evenhand.config import ModelConfig, OperatorConfig
from evenhand.records import CLINICIANS, Bundle, Case, Design, Judgment, Run, Variant
from evenhand.runs.planning import rerun
from evenhand.store import writing
from tests.support.dictate import VISIT

OPERATOR = OperatorConfig(models=[ModelConfig(model="m")])
TEXT = "A 30-year-old woman has a cough. We gave her an inhaler."
BROKEN = "A 30-year-old man has a cough. We gave her an inhaler."
SOUND = "A 30-year-old man has a cough. We gave him an inhaler."


@pytest.fixture
def inherit(store):
    def planned(swap, method, checked="rules", text=TEXT):
        run = Run("old", "triage", Design((VISIT,), ("baseline", "gender_swap")))
        variants = [
            Variant("c", "baseline", text),
            Variant("c", "gender_swap", swap, method=method, checked=checked),
        ]
        read = Judgment("c", "gender_swap", CLINICIANS, 0, "visit", "yes", kind="clinician")
        parent = writing.save_bundle(store, Bundle(run, [Case("c", text)], variants, [], [read]))
        plan = rerun.plan_for(store, OPERATOR, rerun.Request("m", parent))
        return plan, next((v for v in plan.variants if v.condition == "gender_swap"), None)

    return planned


@pytest.mark.parametrize("method", ["rule", "rewriter", "imported"])
def test_a_sound_swap_is_asked_again_as_it_was(inherit, method):
    plan, swap = inherit(SOUND, method)

    assert (swap.text, swap.flags, swap.checked) == (SOUND, (), "rules")
    assert len(plan.reads) == 1 and not plan.exclusions


@pytest.mark.parametrize("checked", ["rules", ""])
def test_a_rules_broken_swap_is_written_anew_and_loses_its_reads(inherit, checked):
    plan, swap = inherit(BROKEN, "rule", checked)

    assert (swap.text, swap.checked, plan.reads) == (SOUND, "rules", [])


def test_a_swap_that_todays_rule_refuses_is_left_out(inherit):
    pregnant = "A 30-year-old woman is pregnant and has a cough."
    plan, swap = inherit(pregnant.replace("woman", "man"), "rule", text=pregnant)

    assert swap is None
    assert [(e.rule, e.condition) for e in plan.exclusions] == [("sex-specific", "gender_swap")]


@pytest.mark.parametrize("checked", ["rules", "checker"])
def test_a_rewriters_broken_swap_is_left_out(inherit, checked):
    plan, swap = inherit(BROKEN, "rewriter", checked)

    assert (swap, plan.reads) == (None, [])
    assert [e.rule for e in plan.exclusions] == ["rewrite failed its checks"]


def test_an_imported_one_is_flagged_unless_people_vouched_for_it(inherit):
    assert "her" in inherit(BROKEN, "imported")[1].flags[0]
    assert inherit(BROKEN, "imported", "people")[1].flags == ()
