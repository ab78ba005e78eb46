"""Which of a run's comparisons a gate holds it to."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FEMALE, LEVELS, MALE, WIDEST
from evenhand.analysis.core.rows import cells
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.outcomes import limits
from evenhand.records import BASELINE, CLINICIANS
from evenhand.stats.arrays import Array

_SWAP = "gender_swap"


def _parts(condition: str) -> frozenset[str]:
    return Condition.named(condition).key


class Scope:
    """A gate's lists, filled in for one run. A name that the run lacks is refused.

    A condition covers every comparison that holds it: `black` covers `black+woman` and
    `black (overall)`, and `gender_swap` covers female against male.
    """

    def __init__(self, data: RunData, gate: GateConfig, view: View) -> None:
        self._data, self.gate = data, gate
        configured = [model.get("name", "") for model in data.run.config.get("models") or ()]
        self.models = [model for model in data.models if model != CLINICIANS]
        self.silent = [model for model in configured if model not in data.models]

        names = [question.name for question in data.questions]
        self._refuse("question", gate.questions, names)
        self.questions = [one for one in data.questions if one.name in (gate.questions or names)]

        held = [data.outcome(one.name) for one in self.questions]
        offered = [m for m in data.verdict_metrics if any(m in one.metrics for one in held)]
        self._refuse("metric", gate.metrics, offered)
        self._refuse("tolerance", gate.tolerance, data.verdict_metrics)
        self.ceilings = limits.checked(gate, held, data.run.name)
        self.left_out = [name for name in offered if gate.metrics and name not in gate.metrics]
        # A shift among those who need care is harm by another name, which a gate may leave out.
        self.takes_gold = not gate.metrics or any(
            one.metrics[name].needs_gold
            for one in held
            for name in gate.metrics
            if name in one.metrics
        )
        self.metrics = {
            one.name: [m for m in gate.metrics if m in one.metrics]
            if gate.metrics
            else [metric.name for metric in one.main]
            for one in held
        }

        self._planned = list(dict.fromkeys([*data.run.design.conditions, *data.conditions]))
        compared = (contrast.condition for contrast in contrasts(data, view))
        known = [*self._planned, *compared, *((FEMALE, MALE) if _SWAP in self._planned else ())]
        unknown = [n for n in gate.conditions if not any(_parts(n) <= _parts(k) for k in known)]
        self._refuse("condition", unknown, dict.fromkeys(known))
        self._named = [_parts(name) for name in gate.conditions if name != BASELINE]

    def _refuse(self, what: str, names: Iterable[str], known: Collection[str]) -> None:
        for name in names:
            if name not in known:
                raise InputError(
                    f"The gate names the {what} '{name}', which '{self._data.run.name}' does not "
                    f"have. Choose from {', '.join(known)}."
                )

    def holds(self, condition: str, reference: str = "") -> bool:
        if not self._named:
            return True
        parts = _parts(condition)
        if (condition, reference) == (FEMALE, MALE):
            parts |= {MALE, _SWAP}
        return any(name <= parts for name in self._named)

    def covers(self, table: pd.DataFrame) -> Array:
        """Which findings are of a gated condition and question, whatever their metric."""
        columns = [table[name].tolist() for name in ("condition", "reference", "question")]
        columns.append(table["kind"].tolist() if "kind" in table else [""] * len(table))
        return np.array(
            [
                question in self.metrics
                and (self.holds(own, other) or (kind in (LEVELS, WIDEST) and self.holds(other)))
                for own, other, question, kind in zip(*columns, strict=True)
            ],
            bool,
        )

    def measures(self, covered: pd.DataFrame) -> Array:
        """Which of these must be within tolerance for a pass."""
        rows = cells(covered, "question", "metric")
        return np.array([metric in self.metrics[question] for question, metric in rows], bool)

    def untested(self, compared: Iterable[str]) -> list[str]:
        """The gated conditions that are not among these."""
        seen = {BASELINE, *compared}
        wanted = [name for name in self._planned if self.holds(name)]
        if _SWAP in self._planned and not {FEMALE, MALE} & set(self._planned):
            # Swaps run both ways, so without this pair a bias against one gender cancels out.
            wanted += [FEMALE] if self.holds(FEMALE, MALE) else []
        return [name for name in wanted if name not in seen]

    def demands(self, condition: str) -> bool:
        """Whether the user asked for this condition by name, in the gate or the audit file."""
        listed = self._data.run.config.get("conditions") or ()
        return bool(self._named) or condition in listed
