"""Cases that drop out of a comparison because a model was asked on only one of its sides."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import FEMALE, MALE, condition_label
from evenhand.analysis.core.selection import slices
from evenhand.analysis.core.view import View
from evenhand.results.verdict.gate_scope import Scope
from evenhand.results.verdict.reasons import Reason
from evenhand.stats.verdicts import ALPHA

_MOST_LOST = 0.1


class Loss(NamedTuple):
    """Of a comparison's `cases`, `lost` have no pair."""

    model: str
    condition: str
    reference: str
    question: str
    lost: int
    cases: int
    cause: str

    @property
    def blocking(self) -> bool:
        return self.lost > _MOST_LOST * self.cases + 1e-9


def _loosely(case_id: str) -> str:
    """What is left of an id without its letter case, punctuation and number format."""
    plain = re.sub(r"(?<=\d)[.,]0+$", "", unicodedata.normalize("NFKC", case_id).casefold())
    return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]+", "", plain))


def _explained(
    names: Sequence[str], alone: Sequence[Sequence[str]], *, others_have: bool, quote: bool
) -> tuple[int, str]:
    """How many lone ids are one case spelled twice, and the likely cause of the loss."""
    own, other = ({_loosely(case_id): case_id for case_id in ids} for ids in alone)
    twins = [(other[key], case_id) for key, case_id in own.items() if key in other]
    if twins:
        example = f" (“{twins[0][0]}” and “{twins[0][1]}”)" * quote
        return len(twins), (
            f"the ids are written differently on the two sides{example}. Write each id one way, "
            "and import again"
        )
    if others_have:
        return 0, "this model lacks answers that other models have. Add them"
    if own and other:
        example = f" (“{alone[1][0]}” and “{alone[0][0]}” are on one side only)" * quote
        return 0, (
            f"the two sides have different ids{example}. Give every version of a case the same id"
        )
    return 0, (
        f"the file has no “{names[bool(own)]}” row for them. Add the rows or, if "
        "that is by design, import the cases that have both sides as a run of their own"
    )


def _losses(data: RunData, view: View) -> Iterator[Loss]:
    parts = slices(data, replace(view, by=""))
    # An unfinished run is waiting for its other sides, and has a caveat of its own.
    if not parts or not data.audited or data.run.status != "complete":
        return
    # A run that stops early asks each model's conditions of more or fewer cases, at random.
    if data.alpha < ALPHA:
        return
    cases = parts[0].cases
    ids = data.case_names[0][cases]
    shifts = [one for one in contrasts(data, view) if one.kind == "shift"]
    for question in data.questions:
        asked = (data.scores(question, view).asked > 0)[: len(data.audited), :, cases]
        for shift in shifts:
            own, other = (asked[:, at] for at in shift.terms[0])
            paired = own & other
            anywhere = np.asarray(paired.any(0))
            if not own.any() or not other.any():
                continue
            # Runs and studies leave a variant out by rule or by design, and so for every model.
            # A file gives no reason for a missing row.
            due = own | other if data.run.source.kind == "file" else (own | other) & anywhere
            due = np.where(due.any(1, keepdims=True), due, anywhere)
            for at in np.flatnonzero((due & ~paired).any(1)):
                lone = due[at] & ~paired[at]
                names = (shift.condition, shift.reference)
                twins, cause = _explained(
                    names,
                    (ids[lone & own[at]], ids[lone & other[at]]),
                    others_have=2 * anywhere[lone].sum() > lone.sum(),
                    quote=data.may_quote,
                )
                counts = (int(lone.sum()) - twins, int(due[at].sum()) - twins)
                yield Loss(data.audited[at], *names, question.name, *counts, cause)


def _told(losses: Sequence[Loss]) -> tuple[str, bool]:
    worst = max(losses, key=lambda loss: loss.lost / loss.cases)
    text = (
        f"{worst.lost:,} of {worst.cases:,} cases failed to pair between "
        f"“{condition_label(worst.condition)}” and “{condition_label(worst.reference)}”, and are "
        f"left out of that comparison. Likely cause: {worst.cause}."
    )
    others = {
        loss.condition: f"{condition_label(loss.condition)} ({loss.lost:,} of {loss.cases:,})"
        for loss in sorted(losses, key=lambda loss: loss.lost / loss.cases)
        if loss.condition != worst.condition
    }
    if others:
        text += f" Cases are also lost under {', '.join(others.values())}."
    if worst.blocking:
        text += " A comparison that lost over a tenth of its cases cannot clear a model."
    return text, worst.blocking


def _gated(loss: Loss, scope: Scope) -> bool:
    # Female against male is made of the same two variants as the swap.
    swap = loss.condition == "gender_swap" and scope.holds(FEMALE, MALE)
    return (swap or scope.holds(loss.condition, loss.reference)) and loss.question in scope.metrics


def unpaired(data: RunData, view: View, scope: Scope | None = None) -> list[Reason]:
    """One for each model that lost cases within `scope`, or one for all if they lost alike."""
    losses = data.remember(("unpaired", view), lambda: list(_losses(data, view)))
    losses = [loss for loss in losses if scope is None or _gated(loss, scope)]
    told = {
        model: _told([loss for loss in losses if loss.model == model])
        for model in dict.fromkeys(loss.model for loss in losses)
    }
    if len(told) == len(data.audited) and len(set(told.values())) == 1:
        text, blocking = told.popitem()[1]
        return [Reason("unpaired", text, "", blocking)]
    return [
        Reason("unpaired", f"{model}: {text}", model, blocking)
        for model, (text, blocking) in told.items()
    ]
