"""All that a run's judge is asked: the preset's own questions, and the user's rubrics."""

import asyncio
from collections.abc import Sequence

from evenhand import outcomes
from evenhand.audits import blind
from evenhand.audits.audit import Audit
from evenhand.audits.preset import Calls
from evenhand.judging import rubrics
from evenhand.judging.query import Query, ReadReply
from evenhand.perturb.identity.masking import mask
from evenhand.records import Ask, Design, Judgment, Variant


class RunJudge:
    """`terms` are the words that would give away one of the run's groups."""

    def __init__(self, audit: Audit, design: Design, terms: Sequence[str] = ()) -> None:
        judged = [outcome for outcome in map(outcomes.of, design.questions) if outcome.judged]
        self._by_rubric = [outcome for outcome in judged if outcome.rubric]
        self._own = audit.preset.judge if len(self._by_rubric) < len(judged) else None
        self._audit, self._terms = audit, terms

    def queries(self, case: str, reply: str) -> list[Query]:
        """Each thing that it may be asked, about these texts."""
        own = self._own.queries(case, reply) if self._own else []
        return own + [rubrics.query(one, mask(case), mask(reply)) for one in self._by_rubric]

    def calls(self, variants: Sequence[Variant], samples: int) -> Calls:
        own = self._own.calls(variants, samples) if self._own else Calls(0, 0)
        more = len(self._by_rubric) * len(variants) * samples
        return Calls(own.most + more, own.usual + more)

    async def judge(self, replies: Sequence[ReadReply], ask: Ask, rater: str) -> list[Judgment]:
        """The verdicts on those of one model's replies to a case that could be read."""

        async def verdict(one: ReadReply) -> Judgment:
            source = mask(blind.source(one.case, one.variant, self._audit.columns()), self._terms)
            shown = rubrics.shown_reply(one.outcome, one.response, self._terms)
            ruling = await rubrics.query(one.outcome, source, shown).put(ask)
            return ruling.judgment(one.reading.item, rater)

        readable = [one for one in replies if one.outcome.judged and one.reading.status == "ok"]
        own = [one for one in readable if not one.outcome.rubric]
        found = await self._own.judge(own, ask, rater) if self._own and own else []
        pending = (verdict(one) for one in readable if one.outcome.rubric)
        return [*found, *await asyncio.gather(*pending)]
