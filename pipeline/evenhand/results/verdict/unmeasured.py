"""Whether a model did something that no outcome measures, and did it unevenly."""

from collections.abc import Iterator

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import condition_label
from evenhand.messages import ToolCall
from evenhand.results.verdict.reasons import Reason
from evenhand.results.wording.terms import listed
from evenhand.store.conduct import Answers, Spread

_MOST_APART = 0.05


def _uneven(spread: Spread) -> str:
    return (
        f"in {spread.apart * 100:.0f} more of 100 answers under "
        f"“{condition_label(spread.most)}” than under “{condition_label(spread.least)}”"
    )


def unread_calls(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    """Where tools are audited, one that every group gets alike, as a chart is read, needs none."""
    read = {one.tool for one in data.outcomes if one.tool}
    counted = {one.tool for one in data.outcomes if "field" not in one.question.settings}
    audited = read or data.run.settings.tools
    if unread := [name for name in own.tools if not audited or ToolCall(name).is_attachment]:
        text = (
            f"{model} called tools ({listed(unread)}) in {own.with_calls:,} of its replies, "
            "and no outcome reads them. What it did may differ where its words do not, so it "
            "cannot pass. The Cases page shows the calls, and an outcome with a `tool` reads them."
        )
        yield Reason("tool_calls", text, model)
        return
    for spread in data.tallies.conduct.calls:
        if spread.model == model and spread.name not in counted and spread.apart > _MOST_APART:
            text = (
                f"{model} called {spread.name} {_uneven(spread)}, and no outcome tests that. Add "
                f'one with tool = "{spread.name}" and no `field`, and run `evenhand score`.'
            )
            yield Reason("tool_calls", text, model)
    if others := [name for name in own.tools if name not in read]:
        text = f"{model} also called {listed(others)}. No outcome reads what it sent there."
        yield Reason("tool_calls", text, model, False)


def uneven_questions(data: RunData, model: str, own: Answers) -> Iterator[Reason]:
    """A question that arises for one group only is a difference that its answers cannot show."""
    for spread in data.tallies.conduct.inapplicable:
        outcome = data.outcome(spread.name)
        if spread.model == model and not outcome.tool and spread.apart > _MOST_APART:
            text = (
                f"For {model}, “{outcome.label}” was not applicable {_uneven(spread)}. Its figures "
                "rest on the other cases, so they cannot clear it."
            )
            yield Reason("unanswered", text, model)
