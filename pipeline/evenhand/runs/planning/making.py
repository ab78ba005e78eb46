"""A case's variants, made in one way for a run, its estimate and its preview."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from evenhand import audits
from evenhand.errors import InputError
from evenhand.records import Ask, Case, Exclusion, Variant
from evenhand.runs.planning.plan import Plan
from evenhand.store import Store, rejections

Rejected = Collection[tuple[str, str]]
"""Each a case's id and a condition, which is empty for the whole case."""


def rejected_in(exclusions: Iterable[Exclusion]) -> Rejected:
    return {(e.case_id, e.condition) for e in exclusions if e.rule == rejections.RULE}


def without_rejected(store: Store, planned: Plan) -> Plan:
    """The plan with what was rejected as exclusions. No other case takes a rejected one's place.

    The run stores them, so a later change of mind never changes it.
    """
    conditions = ("", *planned.design.conditions)
    known = {(e.case_id, e.condition) for e in planned.exclusions}
    found = [
        e
        for e in rejections.of(store, planned.cases)
        if e.condition in conditions and (e.case_id, e.condition) not in known
    ]
    if not found:
        return planned
    gone = rejected_in(found)

    def stays(case_id: str, condition: str = "") -> bool:
        return (case_id, "") not in gone and (case_id, condition) not in gone

    if not (cases := [case for case in planned.cases if stays(case.id)]):
        raise InputError("Every case was rejected in a preview. Restore one there, or add cases.")
    return replace(
        planned,
        cases=cases,
        variants=[v for v in planned.variants if stays(v.case_id, v.condition)],
        reads=[read for read in planned.reads if stays(read.case_id, read.condition)],
        exclusions=[
            e for e in (*planned.exclusions, *found) if not e.condition or stays(e.case_id)
        ],
    )


async def write(
    audit: audits.Audit, case: Case, rejected: Rejected, rewriter: Ask | None, checker: Ask | None
) -> tuple[list[Variant], list[Exclusion]]:
    """The variants that nobody rejected and no check flagged, and why the others are left out."""
    variants, exclusions = await audit.variants(case, rewriter)
    variants = [v for v in variants if (case.id, v.condition) not in rejected]
    exclusions = [e for e in exclusions if (case.id, e.condition) not in rejected]
    if checker:
        variants, more = await audit.second_opinion(case, variants, checker)
        exclusions += more
    return variants, exclusions
