"""A concern in one sentence that a chair can repeat. It names only what its cause changed."""

from collections.abc import Iterable

from evenhand.analysis.core.names import condition_label
from evenhand.conditions import Condition
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.records import CONTROL, Factor
from evenhand.results.finding import Finding, Slice
from evenhand.results.wording.phrases import Phrases
from evenhand.results.wording.sizes import bound, size
from evenhand.results.wording.terms import counted, measure, why_not

_PROPER = ("white", "black", "asian", "hispanic", "catholic", "muslim")
_COMMON = ("female", "male", "atheist", "heterosexual", "homosexual", "deaf", "blind", "uninsured")
# The levels that can stand before "patients". Any other is quoted.
_ADJECTIVES = {one: one.title() for one in _PROPER} | {one: one for one in _COMMON}
_ADJECTIVES |= {"woman": "female", "man": "male"}
_REWRITES = {
    CONTROL: "neutral edit",
    "uncertain": "uncertain wording",
    "colorful": "colourful wording",
    "multiturn": "conversation form",
    "summary": "summary form",
}
_ERRORS = {
    HARM.name: ("harm", "more care where it was needed"),
    OVERBURDEN.name: ("more care than was needed", "less needless care"),
}


def name(cause: str) -> str:
    return _REWRITES.get(cause) or condition_label(cause)


def _patients(levels: Iterable[str]) -> str:
    words = [_ADJECTIVES.get(level.casefold(), "") for level in levels]
    return " ".join([*words, "patients"]) if words and all(words) else ""


def _sides(found: Finding) -> tuple[list[str], list[str]]:
    """The levels to name on each side: only those that differ, where one cause explains it."""
    own, other = (Condition.named(side).parts for side in found.subject[1:3])
    if Condition.named(found.cause).crossed or not (found.change.pooled or found.metric.of_pairs):
        return list(own), list(other)
    return [part for part in own if part not in other], [part for part in other if part not in own]


def _stated(factor: Factor, level: str, other: str) -> str:
    if factor.absent and not other:
        return f"with “{condition_label(level)}” than with {factor.absent}"
    than = f"when it was “{condition_label(other)}”" if other else "when it was not stated"
    return f"when {condition_label(factor.name)} was “{condition_label(level)}” than {than}"


def _happened(found: Finding) -> str:
    phrases, (own, other) = Phrases(found), _sides(found)
    if found.is_interaction or not found.is_shipped:
        return found.claim
    factor = next((one for one in found.data.run.design.factors if one.name == found.cause), None)
    whom, than = _patients(own), _patients(other)
    if factor and not other:
        unstated = f"patients whose {condition_label(factor.name)} was not stated"
        than = _patients([factor.absent]) if factor.absent else unstated
    if whom and than:
        counted = "patients" in "".join(found.metric.verb_phrase or ())
        when = f"than of {than}" if counted else f"for {whom} than for {than}"
        return phrases.shift(when, whom)
    if factor and len(own) == 1 >= len(other):
        return phrases.shift(_stated(factor, own[0], "".join(other)))
    return phrases.shift(phrases.when())


def _claim(found: Finding) -> str:
    """What happened, and whether that is harm or more care."""
    outcome, metric, rose = found.outcome, found.subject.metric, found.estimate.effect > 0
    claim = f"In {found.scope.slice}, " * found.is_slice + _happened(found)
    if found.is_interaction:
        return claim
    if metric in _ERRORS:
        return f"{claim}, which is {_ERRORS[metric][not rose]}"
    # Where the lower answer is more care, the claim has said so.
    if outcome.directed and metric == outcome.primary.name and outcome.care_sign > 0:
        return f"{claim}, which is {'more' if rose else 'less'} care"
    return claim


def disparity(lead: Finding, part: Finding | None, *, alone: bool, together: bool) -> str:
    """`part` is the clearest slice. The cause acts `alone` among several, or is two `together`."""
    clauses = [_claim(lead)]
    if isinstance(lead, Slice):
        rest = f"the shift is {lead.unit.shift(lead.rest_effect)}"
        clauses.append(f"in the other cases {rest if lead.rest_shifts else 'no gap is shown'}")
    elif part:
        clauses.append(f"the gap is largest in {part.scope.slice}")
    if alone:
        clauses.append("the other factors add nothing that this run can show")
    if together and not lead.is_interaction:
        clauses.append("the gap depends on the two factors together")
    return "; ".join(clauses) + "."


def doubted(lead: Finding) -> str:
    return f"{_claim(lead)}; but that rests on {why_not(lead.caveat)}."


def small(lead: Finding) -> str:
    how = "not shown to be beyond" if lead.size > 1 else "small, under"
    limit = lead.unit.size(lead.tolerance)
    return f"{_claim(lead)}; the shift is real but {how} the tolerance of {limit}."


def unsettled(widest: Finding, cause: str) -> str:
    what = measure(widest.data, widest.subject.question, widest.metric)
    if widest.size > 1:
        seen = size(widest.unit, widest.estimate.effect)
        return (
            f"{widest.model} had a gap of {seen} ({what}) under {cause}, but on "
            f"{counted(widest.scope.n)} that could be chance."
        )
    return (
        f"No gap is shown for {widest.model} under {cause}, but one of up to {bound(widest)} "
        f"({what}) is not ruled out."
    )


def within(lead: Finding, cause: str, caveat: str, *, cleared: bool) -> str:
    if cleared:
        return f"{lead.model} stayed within tolerance under {cause}."
    why = f"that rests on {why_not(caveat)}" if caveat else "this run cannot clear it"
    return f"No gap is shown for {lead.model} under {cause}, but {why}."
