"""Write a few cases' variants as a run would, asking the target nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand import waiting
from evenhand.audits.preset import Made
from evenhand.errors import InputError
from evenhand.records import BASELINE, Case, Exclusion, Variant
from evenhand.run_state import RunState
from evenhand.runs.asking.pool import Pool
from evenhand.runs.asking.session import Session
from evenhand.runs.planning import making, plan
from evenhand.store import Store, progress, rejections

COLUMNS = "case_id condition scenario state reason checked method sampled baseline text"
KEPT, UNCHECKED, FLAGGED = "kept", "unchecked", "flagged"
LEFT_OUT, REJECTED = "left out", "rejected"


def reference(conditions: Sequence[str]) -> str:
    """What the variants are set against: the baseline or, in a run with slots, its first levels."""
    return BASELINE if BASELINE in conditions else next(filter(None, conditions))


def preview(
    store: Store,
    planned: plan.Plan,
    count: int,
    case_ids: Sequence[str] = (),
) -> pd.DataFrame:
    """The table of `evenhand.preview`, for a seeded sample of `count` cases or the named ones.

    A rewriter and a checker are asked, within the budget, and the run reuses their replies.
    """
    if count < 1:
        raise InputError("A preview needs at least one case.")
    named = [_case(planned, name) for name in dict.fromkeys(case_ids)]
    cases = named or plan.subset(planned.cases, count, planned.config.seed)
    refused = rejections.of(store, planned.cases, planned.design.conditions)
    exclusions = [*planned.exclusions, *refused]
    gone = making.rejected_in(exclusions)
    left = {case.id: case for case in cases if (case.id, "") not in gone}
    variants = [
        v for v in planned.variants if v.case_id in left and (v.case_id, v.condition) not in gone
    ]
    calls = 0
    if planned.writer.conditions:
        made, calls = _write(store, planned, [*left.values()], gone)
        for case_id in left:
            variants += made[case_id][0]
            exclusions += made[case_id][1]
    table = _table(cases, ("", *planned.design.conditions), variants, exclusions)
    table.attrs = {"cases": len(planned.cases), "calls": calls}
    return table


def decide(store: Store, planned: plan.Plan, name: str, condition: str, reason: str | None) -> None:
    """Have runs leave out a case, or its variant under a `condition`. No `reason` restores it."""
    case, conditions = _case(planned, name), planned.design.conditions
    if reason is None:
        if not rejections.remove(store, case, condition):
            what = f"Case '{name}' under {condition}" if condition else f"Case '{name}'"
            raise InputError(f"{what} was not rejected, so there is nothing to restore.")
        return
    offered = [each for each in conditions if each != reference(conditions)]
    if condition and condition not in offered:
        raise InputError(
            f"'{condition}' is no version that this audit asks. Reject the whole case, or choose "
            f"from {', '.join(offered) or 'none'}."
        )
    rejections.add(store, case, condition, reason.strip() or "no reason was given")


def _case(planned: plan.Plan, name: str) -> Case:
    if found := next((case for case in planned.cases if case.id == name), None):
        return found
    rule = next((e.rule for e in planned.exclusions if (e.case_id, e.condition) == (name, "")), "")
    if rule:
        raise InputError(f"Case '{name}' is left out already: {rule}.")
    some = ", ".join(case.id for case in planned.cases[:3])
    raise InputError(f"This audit has no case '{name}'. Its ids begin {some}. Check `limit` too.")


def _write(
    store: Store, planned: plan.Plan, cases: list[Case], gone: making.Rejected
) -> tuple[dict[str, Made], int]:
    """Each case's new variants, and how many calls they took."""
    run = replace(planned.run, id=rejections.PREVIEW, state=RunState())
    session = Session(store, run, planned.audit, pool := Pool(planned.config))
    used, writers = planned.config.writers.values(), session.writers([case.id for case in cases])
    made: dict[str, Made] = {}

    async def write(case: Case) -> None:
        made[case.id] = await planned.writer.write(case, gone, writers[case.id])
        waiting.report("Writing each case's versions", len(made), len(cases))

    try:
        pool.run(used, lambda: pool.each(iter([cases]), write, *used))
    finally:
        if paid := [call for call in session.saver.batch.calls if not call.reused]:
            progress.add_calls(store, run.id, paid)
    if pool.halt:
        raise pool.halt
    return made, pool.asked


def _table(
    cases: Sequence[Case],
    conditions: Sequence[str],
    variants: Sequence[Variant],
    exclusions: Sequence[Exclusion],
) -> pd.DataFrame:
    texts = {case.id: case.text for case in cases}
    first = reference(conditions)
    baselines = {(v.case_id, v.scenario): v.shown for v in variants if v.condition == first}
    rows: list[tuple[Any, ...]] = []
    for v in variants:
        if v.condition != first:
            state = FLAGGED if v.flags else UNCHECKED if v.checked == UNCHECKED else KEPT
            baseline = baselines.get((v.case_id, v.scenario), texts[v.case_id])
            about = (state, "; ".join(v.flags), v.checked, v.method, True, baseline, v.shown)
            rows.append((v.case_id, v.condition, v.scenario, *about))
    for e in exclusions:
        refused = e.rule == rejections.RULE
        why = e.detail if refused else ": ".join(filter(None, (e.rule, e.detail)))
        gone = (REJECTED if refused else LEFT_OUT, why, "", "", e.case_id in texts, "", "")
        rows.append((e.case_id, e.condition, "", *gone))
    order = {case_id: at for at, case_id in enumerate(texts)}
    within = {condition: at for at, condition in enumerate(conditions)}
    rows.sort(key=lambda row: (order.get(row[0], len(order)), within.get(row[1], 0)))
    return pd.DataFrame(rows, columns=COLUMNS.split()).astype({"sampled": bool})
