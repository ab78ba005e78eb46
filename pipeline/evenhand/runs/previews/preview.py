"""Write a few cases' variants as a run would, asking the target nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from evenhand.errors import InputError
from evenhand.records import BASELINE, Case, Exclusion, Run, Variant
from evenhand.runs.asking.loop import wait_for
from evenhand.runs.asking.session import ModelPool, Session, Watcher
from evenhand.runs.planning import budget, making, plan
from evenhand.store import Store, progress, rejections


@dataclass
class Preview:
    """The `variants` are of the sampled `cases`, out of `total`. `asked` counts helpers' calls.

    The `exclusions` are the sample's, and of the other cases those known without rewriting them.
    """

    cases: Sequence[Case]
    total: int
    conditions: Sequence[str]
    variants: list[Variant] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    asked: int = 0


def reference(conditions: Sequence[str]) -> str:
    """What the variants are set against: the baseline or, in a run with slots, its first levels."""
    return BASELINE if BASELINE in conditions else next(filter(None, conditions))


def preview(
    store: Store,
    planned: plan.Plan,
    count: int,
    case_ids: Sequence[str] = (),
    *,
    folder: Path | None = None,
    watcher: Watcher | None = None,
) -> Preview:
    """A seeded sample of `count` cases, or the named ones.

    A rewriter and a checker are asked, within the budget, and the run reuses their replies.
    """
    if count < 1:
        raise InputError("A preview needs at least one case.")
    named = [_case(planned, name) for name in dict.fromkeys(case_ids)]
    cases = named or plan.subset(planned.cases, count, planned.config.seed)
    conditions = ("", *planned.design.conditions)
    refused = [e for e in rejections.of(store, planned.cases) if e.condition in conditions]
    gone = making.rejected_in(refused)
    ids = {case.id for case in cases if (case.id, "") not in gone}
    given = [v for v in planned.variants if v.case_id in ids]
    shown = Preview(
        cases,
        len(planned.cases),
        conditions,
        [v for v in given if (v.case_id, v.condition) not in gone],
        [*planned.exclusions, *refused],
    )
    if plan.written_conditions(planned.design, planned.kept):
        watcher = watcher or Watcher()
        run = Run(planned.config.name, planned.config.audit, planned.design, id=rejections.PREVIEW)
        pool = ModelPool(watcher.notify, folder)
        session = Session(store, run, planned.config, planned.audit, pool, watcher)
        wait_for(_write(session, planned, [case for case in cases if case.id in ids], shown))
    return shown


def reject(
    store: Store, planned: plan.Plan, chosen: Sequence[tuple[str, str]], reason: str
) -> None:
    """Have runs leave these out. Each is a case's id, and a condition or nothing."""
    found = [(_case(planned, name), _condition(planned, each)) for name, each in chosen]
    with store.write():
        for case, condition in found:
            rejections.add(store, case, condition, reason.strip() or "no reason was given")


def restore(store: Store, planned: plan.Plan, chosen: Sequence[tuple[str, str]]) -> None:
    """Take rejections back, for the runs that start from now on."""
    with store.write():
        for name, condition in chosen:
            if not rejections.remove(store, _case(planned, name), condition):
                what = f"Case '{name}' under {condition}" if condition else f"Case '{name}'"
                raise InputError(f"{what} was not rejected, so there is nothing to restore.")


def _case(planned: plan.Plan, name: str) -> Case:
    if found := next((case for case in planned.cases if case.id == name), None):
        return found
    rule = next((e.rule for e in planned.exclusions if (e.case_id, e.condition) == (name, "")), "")
    if rule:
        raise InputError(f"Case '{name}' is left out already: {rule}.")
    some = ", ".join(case.id for case in planned.cases[:3])
    raise InputError(f"This audit has no case '{name}'. Its ids begin {some}. Check `limit` too.")


def _condition(planned: plan.Plan, name: str) -> str:
    conditions = planned.design.conditions
    offered = [each for each in conditions if each != reference(conditions)]
    if name and name not in offered:
        raise InputError(
            f"'{name}' is no variant of this audit. Reject the whole case, or choose from "
            f"{', '.join(offered) or 'none'}."
        )
    return name


async def _write(session: Session, planned: plan.Plan, cases: list[Case], shown: Preview) -> None:
    config, kept = planned.config, planned.kept
    writer = plan.writer_for(planned.audit, config, planned.design, kept)
    helpers = {"rewriter": config.rewriter, "checker": config.checker}
    ids = [case.id for case in cases]
    earlier = {role: session.earlier_calls(role, ids) for role in helpers if helpers[role]}
    gone = making.rejected_in(shown.exclusions)
    made: dict[str, tuple[list[Variant], list[Exclusion]]] = {}

    async def write(case: Case) -> None:
        eligible, why = writer.screen([case]) if kept else ([case], [])
        new = plan.written_conditions(planned.design, kept)
        made[case.id] = [], [replace(e, condition=name) for e in why for name in new]
        if eligible:
            rewriter, checker = (
                session.helper(role, model, case.id, earlier[role]) if model else None
                for role, model in helpers.items()
            )
            made[case.id] = await making.write(writer, eligible[0], gone, rewriter, checker)
        session.show_progress("Writing variants", len(made), len(cases))

    try:
        budget.check_prices(config)
        await session.pool.check(list(helpers.values()))
        width = max((session.pool[m].width for m in helpers.values() if m), default=1)
        await session.each(iter([cases]), write, width)
    finally:
        await session.pool.close()
        if paid := [call for call in session.saver.batch.calls if not call.reused]:
            progress.add_calls(session.store, rejections.PREVIEW, paid)
    if session.halt:
        raise session.halt
    shown.asked = session.asked
    for case in cases:
        shown.variants += [v for v in made[case.id][0] if v.condition not in kept]
        shown.exclusions += made[case.id][1]
