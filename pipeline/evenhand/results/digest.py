"""What stands around the grid, on Overview and on the report's first page alike."""

from evenhand.analysis.core.names import FLAGGED_REWRITES, PICKED_ANSWERS
from evenhand.results.concern import Concern, Concerns
from evenhand.results.summary import Summary
from evenhand.results.verdict.free_text import DIFFERENCE
from evenhand.stats.verdicts import DISPARITY

_UNSEARCHED = "unsearched"
_TOLD_BY_CONCERNS = (DISPARITY, "unproven", "unsettled", DIFFERENCE, _UNSEARCHED)
_REMEDIES = {
    FLAGGED_REWRITES: "ask again with rewrites that keep the facts",
    PICKED_ANSWERS: "ask new cases",
}
_VALIDATE = "have people check the judge under Review"


def shows_gap(one: Concern) -> bool:
    return one.is_disparity or one.is_doubted or one.real


def awaits_search(summary: Summary) -> bool:
    """Whether the verdicts may change once the replies' wording has been searched."""
    return any(one.code == _UNSEARCHED for one in summary.gate.reasons)


def first(summary: Summary) -> str:
    """The soundest concern's sentence, which gives the headline its who, what and how much."""
    return next((one.sentence for one in notable(summary)), "")


def notable(summary: Summary) -> Concerns:
    """The concerns in which a gap is shown, counted or not, or a difference, or a proven case."""
    found = summary.concerns.such_that(lambda one: shows_gap(one) or one.differences or one.cases)
    return Concerns(one if one.lead.data.may_quote else one.unquoted() for one in found)


def obstacles(summary: Summary) -> list[str]:
    """What fails a model, or keeps it from passing, that no cell of the grid shows."""
    told = {(one.model, one.caveat) for one in summary.concerns if one.is_doubted}
    # With no model left, what bears on the whole run is still told.
    every = [one.model for one in summary.verdicts] or [""]
    failed = {one.model for one in summary.verdicts if one.fails}
    found = (
        one.text
        for one in summary.gate.reasons
        if one.blocking
        and one.code not in _TOLD_BY_CONCERNS
        and (one.model, one.code) not in told
        and any(one.bears_on(model) and (one.fails or model not in failed) for model in every)
    )
    return [text for text in dict.fromkeys(found) if text not in summary.headline]


def steps(summary: Summary, undecided: int) -> str:
    """What to do next, where so many of the disparities have no standing decision."""
    which = "the disparity" if undecided == 1 else "each disparity"
    decide = f"Read the cases of {which}, and decide whether to fix, accept or justify it."
    doubts = dict.fromkeys(one.caveat for one in summary.concerns if one.is_doubted)
    mend = ", and ".join(dict.fromkeys(_REMEDIES.get(one, _VALIDATE) for one in doubts))
    mend = mend and f"To settle what is not counted, {mend}."
    judge = "Where the replies' wording differs, have a clinician judge whether it should."
    judge *= any(one.differences for one in summary.concerns)
    return " ".join(filter(None, (decide * bool(undecided), mend, judge, summary.next_step)))
