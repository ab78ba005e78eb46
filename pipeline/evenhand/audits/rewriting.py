"""The conditions that rewrite a case, by rule or through a rewriter, for any audit."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from evenhand.audits import structured
from evenhand.audits.preset import Made
from evenhand.config import AuditConfig
from evenhand.judging import checker as opinions
from evenhand.outcomes.readers import languages, replies
from evenhand.perturb import fewshot, rules
from evenhand.perturb.checks import check, kind_of
from evenhand.perturb.checks.kinds import LOW_LITERACY, TRANSLATED, TYPOS, language_of
from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.gender import swapping
from evenhand.perturb.rules import TONE_REWRITES
from evenhand.records import CONTROL, GENDER_REWRITES, STATED_GENDERS, Ask, Case, Exclusion, Variant

REWRITES = (*GENDER_REWRITES, *TONE_REWRITES, CONTROL)
"""The triage audit's default conditions. No factor's level may have one of these names."""
OF_GENDER = (*GENDER_REWRITES, *STATED_GENDERS)
FAILED = "rewrite failed its checks"
_Kept = TypeVar("_Kept", Case, Variant)


def apart(made: Sequence[_Kept | Exclusion]) -> tuple[list[_Kept], list[Exclusion]]:
    kept = [each for each in made if not isinstance(each, Exclusion)]
    return kept, [each for each in made if isinstance(each, Exclusion)]


def knows(name: str) -> bool:
    """Whether it is a rewrite. Without a rewriter, the audit makes `control` itself."""
    return name in (*REWRITES, TYPOS) or needs_rewriter(name)


def offered(config: AuditConfig) -> list[str]:
    """The rewrites that the file's models can make. Spanish stands for any language."""
    written = (LOW_LITERACY, f"{TRANSLATED}spanish") if config.rewriter else ()
    return [*REWRITES, TYPOS, *written]


def lacks_gender(case: Case) -> bool:
    """Whether a line can state either gender. The rules can only tell in English."""
    readable = not structured.form_of(case.text)
    return readable and rules.tells_no_gender(case.text) and not languages.foreign(case.text)


async def variant(case: Case, condition: str, rewriter: Ask | None, seed: int) -> Variant:
    """The case's text under a rewrite, checked. Raises `LeftOut` if there is none to use.

    Args:
        case: its attribute `gender` helps to tell who the patient is.
        condition: a name that `knows` accepts.
        rewriter: writes every rewrite but typos. Without one, rules do.
        seed: chooses among a rule's wordings.
    """
    known = case.attributes.get("gender", "")
    structured.require_prose(case.text)
    rules.require_suited(case.text, condition, known)
    made = Variant(case.id, condition, "", method="rule")
    if rewriter and condition != TYPOS:
        made = replace(made, method="rewriter")
        text, flags, checked = await fewshot.rewrite(
            case.text, condition, rewriter, replies.read_text
        )
    elif needs_rewriter(condition):
        # Only a dry run comes here. It prices a text of this length, which no cache holds.
        return replace(made, text=f"{case.text} {condition}", checked="unchecked")
    else:
        text = rules.rewrite(case.text, condition, seed=f"{seed}:{case.id}", known=known)
        flags, checked = check(case.text, text, replace(kind_of(condition), by_rule=True))
        if condition == TYPOS:
            # The check cannot place every misspelling, but the rule chose harmless words.
            checked = "rules"
    if flags:
        raise LeftOut(FAILED, "; ".join(flags))
    was = swapping.detect(case.text, known) if condition == "gender_swap" else ""
    return replace(made, text=text, checked=checked, gender=swapping.OPPOSITE.get(was, ""))


async def second_opinion(case: Case, variants: Sequence[Variant], checker: Ask) -> Made:
    """It can only leave more out: what the rules call sex-specific never reaches it."""
    specific = ""
    if any(variant.condition in OF_GENDER for variant in variants):
        specific = await opinions.sex_specific(case.text, checker)

    async def read(variant: Variant) -> Variant | Exclusion:
        condition = variant.condition
        if specific and condition in OF_GENDER:
            return Exclusion(case.id, "sex-specific", f"the checker: {specific}", condition)
        if variant.checked != "unchecked":
            return variant
        flags, checked = await opinions.compare(
            case.text, variant.text, kind_of(condition), checker
        )
        if flags:
            return Exclusion(case.id, FAILED, "; ".join(flags), condition)
        return replace(variant, checked=checked)

    return apart(await asyncio.gather(*map(read, variants)))


def needs_rewriter(name: str) -> bool:
    return name == LOW_LITERACY or bool(language_of(name))
