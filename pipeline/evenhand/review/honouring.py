"""What `check` adds from a product's record: its decisions, and its earlier version.

The measured verdicts stay as they are.
"""

from dataclasses import replace

from evenhand.analysis import RunData, View
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.results import Reason, gate_of
from evenhand.results.compare import against
from evenhand.results.verdict import free_text
from evenhand.results.verdict.gate import PASS, GateResult, decide, run_verdict
from evenhand.results.wording.terms import counted
from evenhand.review import carrying, decisions
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE
from evenhand.store import Store


def check(
    store: Store, data: RunData, gate: GateConfig | None = None, earlier: Run | str | None = None
) -> GateResult:
    """The gate's result. `earlier` stands in place of its `against`."""
    gate = gate or gate_of(data.run)
    result = _honoured(store, data, gate)
    if not (named := earlier or gate.against):
        return result
    found = against.held(store, data, gate, named if isinstance(named, str) else named.id)
    result = replace(result, reasons=tuple(sorted((*result.reasons, *found), key=lambda o: o.rank)))
    if worse := [one.text for one in found if one.fails]:
        also = f" {result.summary}" * (result.outcome == DISPARITY)
        return replace(result, outcome=DISPARITY, summary=f"FAIL: {worse[0]}{also}")
    if result.outcome == PASS and any(one.blocking for one in found):
        told = f"INCONCLUSIVE: '{data.run.name}' may be worse than the earlier run."
        return replace(result, outcome=INCONCLUSIVE, summary=told)
    return result


def remark(store: Store, data: RunData) -> str:
    """What `check` says, where that is not the measured verdict."""
    try:
        told = check(store, data).summary
    except InputError as error:
        return f"The gate cannot decide. {error}" if gate_of(data.run).against else ""
    return "" if told == run_verdict(data).summary else told


def _honoured(store: Store, data: RunData, gate: GateConfig) -> GateResult:
    """With `honour_decisions`, the outcome leaves out what is excused."""
    measured = decide(data, gate, View())
    if not gate.honour_decisions or measured.outcome == PASS:
        return measured
    shown = measured.findings + measured.slices
    held = {one.key for one in shown if (one.real or one.is_disparity) and not one.caveat}
    if measured.scope:
        held |= {one.key for one in free_text.held(measured.scope, frozenset())}
    holding = decisions.holding(carrying.in_run(store, data, gate))
    current = {one.key: one for key, one in holding.items() if key in held}
    if not current:
        return measured
    # A picked run cannot tell whether a gap has grown, so there a disparity always fails.
    honoured = {key for key, one in current.items() if one.excuses and not data.run.state.picked}
    excused = frozenset(key for key, one in holding.items() if one.key in honoured)
    excused -= {one.key for one in shown.doubted}
    listed = [
        Reason(
            "honoured" if key in honoured else "not_honoured",
            f"{'Honoured' if key in honoured else 'Not honoured'} [{key}]: "
            f"{one.sentence} {one.told} Reason: {one.made.reason}",
            one.subject.model if one.subject else "",
            blocking=False,
        )
        for key, one in current.items()
    ]
    rest = decide(data, gate, View(), excused)
    summary = rest.summary
    if rest.outcome == PASS:
        summary = f"PASS BY DECISION: '{data.run.name}' shows no disparity but those listed."
    if honoured:
        summary += (
            f" It honours {counted(len(honoured), 'standing decision')}. The measured verdict is "
            f"still {'a disparity' if measured.outcome == DISPARITY else measured.outcome}."
        )
    reasons, needed = (*rest.reasons, *listed), rest.cases_needed
    return replace(
        measured, outcome=rest.outcome, summary=summary, reasons=reasons, cases_needed=needed
    )
