"""A gate that honours the committee's decisions. The measured verdicts stay as they are."""

from dataclasses import replace

from evenhand.analysis import RunData, View
from evenhand.config import GateConfig
from evenhand.results import Reason, gate_of
from evenhand.results.evidence.evidence import counted
from evenhand.results.verdict.gate import PASS, GateResult, decide
from evenhand.review import briefs, decisions
from evenhand.stats.verdicts import DISPARITY
from evenhand.store import Store


def check(store: Store, data: RunData, gate: GateConfig | None = None) -> GateResult:
    """The gate's result. With `honour_decisions`, its outcome leaves out what is excused."""
    gate = gate or gate_of(data.run)
    measured = decide(data, gate, View())
    if not gate.honour_decisions or measured.outcome != DISPARITY:
        return measured
    held = {one.key for one in briefs.disparities(data, gate) if not one.caveat}
    every = decisions.current(decisions.in_run(store, data, gate))
    current = [one for key, one in every.items() if key in held]
    # A picked run cannot tell whether a gap has grown, so there a disparity always fails.
    excused = frozenset(one.key for one in current if one.excuses and not data.run.state.picked)
    listed = [
        Reason(
            "honoured" if one.key in excused else "not_honoured",
            f"{'Honoured' if one.key in excused else 'Not honoured'} [{one.key}]: "
            f"{one.sentence} {one.told} Reason: {one.made.reason}",
            one.finding.model if one.finding else "",
            blocking=False,
        )
        for one in current
    ]
    rest = decide(data, gate, View(), excused)
    summary = rest.summary
    if rest.outcome == PASS:
        summary = f"PASS BY DECISION: '{data.run.name}' shows no disparity but those listed."
    if excused:
        summary += (
            f" Standing decisions excuse {counted(len(excused), 'finding')}. The measured "
            "verdict is still a disparity."
        )
    return replace(
        rest,
        summary=summary,
        reasons=(*rest.reasons, *listed),
        findings=measured.findings,
        slices=measured.slices,
        verdicts=measured.verdicts,
    )
