"""Try a judge on the examples that come with the rubrics of a user's own outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from evenhand import outcomes
from evenhand.config import AuditConfig, OperatorConfig, OutcomeConfig
from evenhand.errors import InputError
from evenhand.judging import rubrics
from evenhand.perturb.identity.masking import mask
from evenhand.runs.asking.pool import Pool
from evenhand.runs.planning import judges


@dataclass(frozen=True)
class Tried:
    """One example, and what the judge made of it. `said` is its reply, or why the call failed."""

    outcome: str
    reply: str
    expected: str
    answer: str | None
    agrees: bool
    quote: str
    said: str


def try_judge(configs: Sequence[OutcomeConfig], source: OperatorConfig) -> list[Tried]:
    """Ask the judge about each outcome's `examples`, as a run would. Nothing is stored."""
    judge, pool = judges.of(source), Pool(AuditConfig(name="examples").at(source.file))
    if not any(config.examples for config in configs):
        raise InputError(
            "No outcome has examples to try the judge on. To one with a `judge`, add "
            'examples = [{ reply = "...", answer = "yes" }], with some of each answer.'
        )
    asked = list(map(outcomes.of, outcomes.questions(configs)))

    async def one(outcome: outcomes.Outcome, text: str, reply: str, right: str) -> Tried:
        ruling = await rubrics.query(outcome, mask(text), mask(reply)).put(
            partial(pool.reply, judge)
        )
        answer, expected = ruling.answer, outcome.value(right).answer or ""
        agrees = answer is not None and outcome.scale.agree(answer, expected)
        return Tried(outcome.name, reply, expected, answer, agrees, ruling.quote, ruling.said)

    async def each() -> list[Tried]:
        return [
            await one(outcome, example.text, example.reply, example.answer)
            for config, outcome in zip(configs, asked, strict=True)
            for example in config.examples
        ]

    return pool.run([judge], each)
