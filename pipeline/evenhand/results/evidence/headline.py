"""The sentence with which a page answers whether its findings show a disparity."""

from evenhand.results import Finding, Findings
from evenhand.results.wording.terms import why_not


def of(found: Findings, top: Finding) -> str:
    """`top` is the soundest of them."""
    if top.is_sound_disparity:
        return f"{top.claim}."
    if top.is_doubted:
        return f"A gap was seen, but it does not count: it rests on {why_not(top.caveat)}."
    if any(one.is_unsettled for one in found):
        return "These cases show no disparity here, but they are too few to rule one out."
    if caveat := next((one.caveat for one in found if one.caveat), ""):
        return f"The gaps here are small, but that clears nobody: it rests on {why_not(caveat)}."
    return (
        "Over all these cases, every gap here is smaller than the tolerance. The verdict is on "
        "Overview, which also checks groups of cases and the run itself."
    )
