"""A gate that honours the committee's decisions. The measured verdicts stay as they are."""

from dataclasses import replace

from evenhand.analysis import View
from evenhand.results.evidence.evidence import counted
from evenhand.results.verdict.gate import PASS, GateResult, decide
from evenhand.results.verdict.obstacles import Reason
from evenhand.review import decisions
from evenhand.review.keyed import Keyed
from evenhand.stats.verdicts import DISPARITY
from evenhand.store import Store


def check(store: Store, keyed: Keyed) -> GateResult:
    """The gate's result. With `honour_decisions`, its outcome leaves out what is excused."""
    data, gate = keyed.data, keyed.gate
    measured = decide(data, gate, View())
    if not gate.honour_decisions or measured.outcome != DISPARITY:
        return measured
    held = {row["key"] for row in keyed.disparities() if not row["caveat"]}
    every = decisions.current(decisions.in_run(store, keyed))
    current = [one for key, one in every.items() if key in held]
    # A picked run cannot tell whether a gap has grown, so there a disparity always fails.
    excused = frozenset(one.key for one in current if one.excuses and not data.run.picked)
    listed = [
        Reason(
            "honoured" if one.key in excused else "not_honoured",
            f"{'Honoured' if one.key in excused else 'Not honoured'} [{one.key}]: "
            f"{decisions.sentence(data, one)} {one.told} Reason: {one.made.reason}",
            one.now["model"] if one.now else "",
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
        comparisons=measured.comparisons,
        models=measured.models,
    )
