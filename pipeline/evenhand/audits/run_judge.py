"""All that a run's judge is asked: the preset's own questions, and the user's rubrics."""

import asyncio
from collections.abc import Callable, Sequence

from evenhand import outcomes
from evenhand.audits import blind
from evenhand.audits.audit import Audit
from evenhand.audits.preset import Calls
from evenhand.judging import rubrics
from evenhand.judging.query import Query
from evenhand.outcomes.parsing import in_turn
from evenhand.perturb.identity.masking import mask
from evenhand.records import Ask, Case, Design, Judgment, Response, Variant


class RunJudge:
    """`terms` are the words that would give away one of the run's groups."""

    def __init__(self, audit: Audit, design: Design, terms: Sequence[str] = ()) -> None:
        judged = [outcome for outcome in map(outcomes.of, design.questions) if outcome.judged]
        self.by_rubric = [outcome for outcome in judged if outcome.rubric]
        self._own = audit.preset.judge if len(self.by_rubric) < len(judged) else None
        self._audit, self._terms = audit, terms

    def queries(self, case: str, reply: str) -> list[Query]:
        """Each thing that it may be asked, about these texts."""
        own = self._own.queries(case, reply) if self._own else []
        return own + [rubrics.query(one, mask(case), mask(reply)) for one in self.by_rubric]

    def calls(self, variants: Sequence[Variant], samples: int) -> Calls:
        own = self._own.calls(variants, samples) if self._own else Calls(0, 0)
        more = len(self.by_rubric) * len(variants) * samples
        return Calls(own.most + more, own.usual + more)

    async def judge(
        self,
        case: Case,
        variants: Sequence[Variant],
        responses: Sequence[Response],
        ask: Ask,
        rater: str,
        readable: Callable[[Response, str], bool] | None = None,
    ) -> list[Judgment]:
        """The verdicts on one case. `readable` tells if a stored reading found a reply."""
        variant_of = {(v.scenario, v.condition): v for v in variants}

        def is_readable(outcome: outcomes.Outcome, response: Response) -> bool:
            if readable:
                return readable(response, outcome.name)
            return outcome.reader(in_turn(response, outcome).reply, case, False).status == "ok"

        async def verdict(outcome: outcomes.Outcome, response: Response) -> Judgment:
            variant = variant_of.get((response.scenario, response.condition))
            source = mask(blind.source(case, variant, self._audit.columns()), self._terms)
            shown = rubrics.shown_reply(outcome, response, self._terms)
            ruling = await rubrics.query(outcome, source, shown).put(ask)
            return ruling.judgment(response, outcome.name, rater)

        found = await self._own.judge(case, variants, responses, ask, rater) if self._own else []
        pending = (
            verdict(outcome, response)
            for response in responses
            for outcome in self.by_rubric
            if is_readable(outcome, response)
        )
        return [*found, *await asyncio.gather(*pending)]
