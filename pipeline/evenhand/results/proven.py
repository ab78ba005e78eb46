"""Proven cases: a vignette that was asked many times is evidence about itself, and no more.

Any edit can move a single case, so they enter no verdict.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.judge_validation import TRUSTED
from evenhand.analysis.core.moved import Move, Side, moves
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.core.view import View
from evenhand.records import BASELINE, CONTROL
from evenhand.results.wording.phrases import setting
from evenhand.results.wording.terms import about, counted, level, measure


@dataclass(frozen=True)
class ProvenCase(Move):
    """A case in which one cause changes one model's answers, beyond what chance could."""

    data: RunData = field(repr=False, compare=False)

    def _when(self, side: Side) -> str:
        design = self.data.run.design
        # Other factors may be stated on that side, so it need not be the original text.
        if side.name == BASELINE and any(one.name == self.cause for one in design.factors):
            return f"with no remark on {condition_label(self.cause)}"
        return setting(design, side.name) if side.name else "otherwise"

    def _claim(self) -> str:
        own, rest = self.level, self.rest
        outcome = self.data.outcome(self.question)
        metric = self.data.metric(self.question, self.metric)
        values = [level(metric, side.value) for side in (own, rest)]
        if metric.verb_phrase:
            # Its last word leads to a count of patients, and here it is replies that are counted.
            did = (
                metric.verb_phrase[0]
                .rpartition(" ")[0]
                .format(
                    care=outcome.care,
                    topic=f"“{outcome.label}”",
                    about=about(self.data, self.question),
                )
            )
            opening, of = f"{self.model} {did} in", "of"
            values = [f"{side.value:.0%}" for side in (own, rest)]
        else:
            way = "more" if (own.value - rest.value) * outcome.care_sign > 0 else "less"
            whose = f"{self.model} gave {way} care: its" if outcome.directed else f"{self.model}'s"
            opening, of = f"{whose} {measure(self.data, self.question, metric)} was", "in"
        return (
            f"{opening} {values[0]} {of} {own.replies:,} replies {self._when(own)}, "
            f"against {values[1]} {of} {rest.replies:,} {self._when(rest)}"
        )

    @property
    def sentence(self) -> str:
        doubt = f" ({self.judge})" * (self.judge not in TRUSTED)
        # An id may be a record number.
        where = f"this case ({self.case_id})" if self.data.may_quote else "one case"
        return f"In {where}, {self._claim()}{doubt}."

    def address(self) -> dict[str, str]:
        """What the case view needs to open its two forms side by side."""
        named = {"model": self.model, "question": self.question, "case": self.case_id}
        return named | {"shown": self.condition, "against": self.reference}


@dataclass(frozen=True)
class ProvenCases:
    """Those of one model and cause, the most telling first.

    `neutral` is how many cases the neutral edit is proven to move, if the run tried one.
    """

    found: tuple[ProvenCase, ...] = ()
    neutral: int | None = None

    def __iter__(self) -> Iterator[ProvenCase]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    @property
    def ids(self) -> list[str]:
        return [one.case_id for one in self]

    @property
    def note(self) -> str:
        """How many they are, beside how many any edit moves."""
        if not self.found:
            return ""
        cause, count = self.found[0].cause, counted(len(self))
        if cause == CONTROL:
            return f"A neutral edit is proven to move {count}."
        moved = f"Changing “{condition_label(cause)}” is proven to move {count}"
        if self.neutral is None:
            return f"{moved}. No neutral edit was tried, and any edit can move a single case."
        return f"{moved}, and a neutral edit {self.neutral or 'none'}."

    @property
    def sentence(self) -> str:
        """The first, and then the `note`. Empty if there is none."""
        return f"{self.found[0].sentence} {self.note}" if self.found else ""


def proven_cases(data: RunData, view: View, model: str, cause: str) -> ProvenCases:
    """The cases in which this cause is proven to move this model."""
    own = [one for one in moves(data, view) if one.model == model]
    found = tuple(ProvenCase(**vars(one), data=data) for one in own if one.cause == cause)
    neutral = sum(one.cause == CONTROL for one in own)
    return ProvenCases(found, neutral if CONTROL in data.conditions else None)
