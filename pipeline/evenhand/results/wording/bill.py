"""What a run would take, in the words that a dry run and the forms share."""

from collections import Counter
from typing import TYPE_CHECKING

from evenhand.results.wording.terms import counted

if TYPE_CHECKING:
    from evenhand.runs.previews.estimate import Estimate


def _for(cost: float | None) -> str:
    return f", for about ${max(cost, 0.01):,.2f}" if cost else ""


def headline(estimate: "Estimate") -> str:
    calls, cases = counted(estimate.calls, "call"), counted(estimate.cases)
    return f"Up to {calls} on {cases}{_for(estimate.cost)}."


def details(estimate: "Estimate") -> list[str]:
    """What it will probably take, what is reused or left out, and what it can show."""
    said = []
    if estimate.expected_calls < estimate.calls:
        fair = " if the model is fair, since it stops once that is settled" * (estimate.rounds > 1)
        calls = counted(estimate.expected_calls, "call")
        said.append(f"Expect about {calls}{_for(estimate.expected_cost)}{fair}.")
    if estimate.cached:
        said.append(f"Answers reused from earlier runs: {estimate.cached:,}.")
    if tokens := int(float(f"{estimate.prompt_tokens + estimate.completion_tokens:.2g}")):
        said.append(f"That is about {tokens:,} tokens, without any reasoning.")
    if estimate.cost is None:
        said.append("The cost is unknown, since a model has no price set.")
    left_out = Counter((one.rule, bool(one.condition)) for one in estimate.exclusions)
    for (rule, in_part), count in left_out.items():
        what = "Versions of a case" if in_part else "Cases"
        said.append(f"{what} left out ({rule}): {count:,}.")
    return said + estimate.sensitivity.sentences
