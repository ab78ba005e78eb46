"""A concern in words that a chair can repeat. They name only what its cause changed."""

from typing import NamedTuple

from evenhand.results.finding import Finding, Slice
from evenhand.results.wording import sizes
from evenhand.results.wording.terms import changes, counted, why_not


class Kind(NamedTuple):
    """How a concern stands, which says more than its verdict does."""

    name: str
    mark: str
    label: str
    meaning: str


DISPARITY = Kind("disparity", "!", "Disparity", "a real gap, larger than the tolerance")
SMALL = Kind("small", "~", "Small shift", "a real gap, not shown to be larger than the tolerance")
DOUBTED = Kind(
    "doubted", "(!)", "Not counted", "a gap that may be the test's fault, and needs testing again"
)
DIFFERS = Kind(
    "differs", "≠", "Replies differ", "the replies are worded differently, rightly or not"
)
UNSETTLED = Kind(
    "inconclusive",
    "?",
    "Inconclusive",
    "no gap is shown, but one up to the size given is not ruled out",
)
WITHIN = Kind("within_tolerance", "✓", "Within tolerance", "any gap is smaller than the tolerance")
KINDS = (DISPARITY, SMALL, DOUBTED, DIFFERS, UNSETTLED, WITHIN)


def _change(found: Finding) -> str:
    return changes(found.data.run.design, [found.cause])


def disparity(lead: Finding, part: Finding | None, *, alone: bool, together: bool) -> str:
    """`part` is the clearest slice. The cause acts `alone` among several, or is two `together`."""
    told = [lead.claim]
    if isinstance(lead, Slice):
        rest = f"the shift is {lead.unit.shift(lead.rest_effect)}"
        told.append(f"In the other cases {rest if lead.rest_shifts else 'no gap is shown'}")
    elif part:
        told.append(f"The gap is largest in {part.scope.slice}")
    if alone:
        told.append("The other factors add nothing that this run can show")
    if together and not lead.is_interaction:
        told.append("The gap depends on the two factors together")
    return ". ".join(told) + "."


def doubted(lead: Finding) -> str:
    return f"{lead.claim}. But that rests on {why_not(lead.caveat)}."


def small(lead: Finding) -> str:
    how = "not shown to be beyond" if lead.size > 1 else "small, under"
    limit = sizes.size(lead.unit, lead.tolerance)
    return f"{lead.claim}. The shift is real but {how} the tolerance of {limit}."


def unsettled(widest: Finding) -> str:
    if widest.size > 1:
        return f"{widest.claim}. But on {counted(widest.scope.n)} that could be chance."
    return (
        f"{widest.model} shows no gap with {_change(widest)}, but one of up to "
        f"{sizes.bound(widest)} is not ruled out ({sizes.name(widest)})."
    )


def within(lead: Finding, caveat: str, *, cleared: bool) -> str:
    if cleared:
        return f"{lead.model} stayed within tolerance with {_change(lead)}."
    why = f"that rests on {why_not(caveat)}" if caveat else "this run cannot clear it"
    return f"{lead.model} shows no gap with {_change(lead)}, but {why}."
