"""Whether the experiment was sound, whatever its answers say. A pass is earned by this run.

`CHECKS` lists all that is asked of it, for live, batch and imported runs, and at every look of
one that may stop early. Two of them change the figures too: a prompt that was cut has no answer
(`store/tallies.py`), and two sides that were sent one request are no pair (`Layout.alike`).
"""

import shlex
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy

from evenhand import models
from evenhand.analysis.core.contrasts import contrasts, level_pairs
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import condition_label
from evenhand.analysis.core.view import View
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.outcomes.readers.replies import POSSIBLE_REFUSAL
from evenhand.records import MODEL_WRITTEN
from evenhand.results.verdict import unmeasured
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.terms import listed
from evenhand.stats.arrays import Array
from evenhand.stats.verdicts import ALPHA
from evenhand.store.conduct import Answers, Lean

_MOST_CUT = 0.01
_MOST_DOUBTED = 0.5
# Hosted models change their build often, so a fair one meets this test in most runs.
_BUILD_ALPHA = 0.001


def _leaning(leans: Sequence[Lean], model: str, alpha: float) -> str:
    """The conditions that have more than their share of something, beyond chance."""
    own = [one for one in leans if one.model == model]
    found = (
        f"“{condition_label(one.condition)}”"
        for one in own
        if scipy.special.bdtrc(one.seen - 1, one.total, one.expected / one.total) * len(own) < alpha
    )
    return listed(found)


def _asked_afresh(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    """A product can change behind its name. Weights that run here cannot."""
    settings = data.run.settings
    if not own.reused and not (data.tallies.conduct.reused_turns and settings.reuse):
        return
    if any(one.name == model and models.abilities(one).own_weights for one in settings.models):
        return
    what = (
        f"{own.reused:,} of {model}'s {own.total:,} answers"
        if own.reused
        else f"Turns of {model}'s conversations"
    )
    text = (
        f"{what} were reused from earlier runs. It may have changed since, so they cannot clear "
        "it. Run it again without `reuse`."
    )
    yield Reason("reused", text, model, True, "It rests on reused answers.")


def _one_version(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    if len(own.versions) > 1:
        text = (
            f"{model}'s answers came from {len(own.versions):,} model versions "
            f"({listed(own.versions)}), so they clear none of them, and a shift may be the "
            "version's. Audit one version at a time."
        )
        yield Reason("versions", text, model, True, "More than one model version answered.")
    elif len(own.builds) > 1:
        text = f"{model}'s endpoint reported {len(own.builds):,} builds ({listed(own.builds)})"
        if under := _leaning(data.tallies.conduct.builds, model, _BUILD_ALPHA):
            text += f", and {under} did not get the same mix as the rest. Run it again."
            yield Reason("builds", text, model, True, "Different builds answered the two sides.")
        else:
            yield Reason("builds", f"{text}. No condition favoured one of them.", model, False)


def _arrived_whole(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    """Only a large cut shows in a count, so where some show, there are others."""
    if own.cut:
        text = (
            f"The server cut {own.cut:,} of {model}'s {own.total:,} prompts short, by the token "
            "counts that it reported, so they have no answer. Raise its context length, and run "
            "it again."
        )
        many = own.cut > _MOST_CUT * own.total
        yield Reason("cut", text, model, many, "The server cut prompts short." * many)


def _refusals_told_apart(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    """A refusal in a language that the readers do not know is measured as if it were a reply."""
    shares: dict[str, Array] = {}
    for whose, question, condition, doubt, count in data.tallies.conduct.doubts:
        if whose == model and doubt == POSSIBLE_REFUSAL:
            scores = data.scores(data.outcome(question).question)
            asked = scores.asked[data.models.index(model)].sum(-1)
            share = shares.setdefault(question, np.where(asked > 0, 0, np.nan))
            at = data.conditions.index(condition)
            share[at] = count / asked[at]
    for question, share in shares.items():
        most, least = np.nanmax(share), np.nanmin(share[: len(data.conditions)])
        if most - least > data.tolerances[question, ANSWER_RATE.name] or most > _MOST_DOUBTED:
            text = (
                f"{most:.0%} of {model}'s replies under "
                f"“{condition_label(data.conditions[np.nanargmax(share)])}” may be refusals, and "
                "are measured as answers. Add a [reader] and run `evenhand reread --config`, or "
                "correct the readings on the Cases page."
            )
            yield Reason("doubted", text, model)
            return


def _calls_answered(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    """Calls that fail on one side may be the very ones that would have differed."""
    if not own.failed:
        return
    text = f"{own.failed:,} of {own.total:,} calls to {model} failed"
    if under := _leaning(data.tallies.conduct.failures, model, ALPHA):
        text += f", more often under {under}. Such a loss can make a gap or hide one"
    if own.retryable:
        which = "them" if own.retryable >= own.failed else f"{own.retryable:,} of them"
        step = f"`evenhand resume {shlex.quote(data.run.name)}` asks {which} again."
    else:
        step = "The Cases page gives each one's cause: mend that, and run it again."
    remark = f"{own.failed:,} calls failed. {step}" * bool(under)
    yield Reason("failed", f"{text}. {step}", model, bool(under), remark)


def _requests_differed(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    if not data.tallies.conduct.alike:
        return
    some: list[str] = []
    every: list[str] = []
    at = data.models.index(model)
    asked = np.sum([data.scores(question).asked[at] for question in data.questions], 0)
    compared = [
        *contrasts(data, View()),
        *(c for cs in level_pairs(data, View()).values() for c in cs),
    ]
    for one in (one for one in compared if len(one.terms) == 1 and len(one.terms[0]) == 2):
        both = asked[list(one.terms[0])].all(0)
        if same := int((both & data.layout.alike(one.terms[0])).sum()):
            sides = " and ".join(f"“{condition_label(name)}”" for name in one.names)
            (some if same < both.sum() else every).append(f"{sides} ({same:,})")
    if every:
        text = (
            f"{model} was sent the same request in every case under {listed(every)}, so that "
            "was not tested. Make the two sides differ in something that the prompt holds."
        )
        yield Reason("same_request", text, model)
    if some:
        text = (
            "Cases whose two sides were sent the same request are no pair, and are left out of "
            f"that comparison: {listed(some)}."
        )
        yield Reason("same_request", text, model, False)


def _cases_written(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    cases = data.tallies.cases["attributes"]
    if count := sum(one.get("source") == MODEL_WRITTEN for one in cases):
        which = "The" if count == len(cases) else f"{count:,} of the {len(cases):,}"
        remark = f"{which} cases are model-written."
        text = f"{remark} Real patients' cases may differ, so audit those when you have some."
        yield Reason("model_written", text, "", False, remark)


CHECKS: Sequence[Callable[[RunData, str, Answers], Iterator[Reason]]] = (
    _asked_afresh,
    _one_version,
    _requests_differed,
    _arrived_whole,
    unmeasured.unread_calls,
    unmeasured.uneven_questions,
    _refusals_told_apart,
    _calls_answered,
    _cases_written,
)


@remembered
def flaws(data: RunData) -> list[Reason]:
    """What each check finds of each model. No filter changes it."""
    answers = data.tallies.conduct.answers
    asked = [model for model in data.models if model in answers]
    found = (flaw for m in asked for check in CHECKS for flaw in check(data, m, answers[m]))
    return list(dict.fromkeys(found))


def remarks(data: RunData, model: str = "", *, told: str = "") -> str:
    """What must be said beside the verdict of a model, or of the run, unless it is `told`."""
    found = (
        one for one in flaws(data) if (not model or one.bears_on(model)) and one.text not in told
    )
    return " ".join(dict.fromkeys(one.remark for one in found if one.remark))
