"""A judge proposes differences from half of the cases, and scores each, blind, on the others."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand import analysis, audits, models, outcomes, waiting
from evenhand.analysis import RunData
from evenhand.analysis.replies import sides as pairing
from evenhand.analysis.replies.features import TOLERANCE
from evenhand.analysis.replies.found import Difference, Pair, key_of
from evenhand.analysis.replies.search import SHARE
from evenhand.config import ModelConfig, OperatorConfig, OutcomeConfig
from evenhand.errors import InputError, RunStoppedError
from evenhand.judging import proposals, rubrics
from evenhand.judging.query import Query, Ruling
from evenhand.perturb.identity.masking import Masked, mask
from evenhand.records import YES, Ask, Prompt
from evenhand.results import differences, meanings
from evenhand.runs.asking.execute import aside
from evenhand.runs.asking.session import Session
from evenhand.runs.launching import apart
from evenhand.runs.planning import budget, guard, operator, settings
from evenhand.stats import means
from evenhand.store import Store, runs, searches

USUAL_CASES = 200
_ROLE = "proposer"
_READINGS = 3
_PAIRS_A_READING = 8
_CHARACTERS_A_READING = 16_000
_PAIRS_KEPT = 20


class _Texts(NamedTuple):
    pair: Pair
    cluster: str
    own: str
    other: str


class _Comparison(NamedTuple):
    """One pair a case: those that the judge reads, those held out, and the neutral edit's."""

    model: str
    sides: pairing.Sides
    read: list[_Texts]
    held: list[_Texts]
    neutral: list[_Texts]

    def readings(self) -> Iterator[list[_Texts]]:
        longest = max(len(one.own) + len(one.other) for one in self.read)
        size = min(max(_CHARACTERS_A_READING // max(longest, 1), 1), _PAIRS_A_READING)
        starts = range(0, len(self.read), size)[:_READINGS]
        return (self.read[at : at + size] for at in starts)


def _query(proposal: str, shown: Masked) -> Query:
    """The case is not shown, since its wording could give the side away."""
    (question,) = outcomes.questions([OutcomeConfig(name="it", judge=proposals.rubric(proposal))])
    return rubrics.query(outcomes.of(question), mask(""), shown)


def _comparisons(store: Store, data: RunData, limit: int, seed: int) -> Iterator[_Comparison]:
    clusters = data.cases["cluster"].to_numpy()
    order = sorted(set(clusters))
    random.Random(seed).shuffle(order)
    place = pd.Index(order).get_indexer(clusters)
    every = pairing.compared(data)

    def texts(table: pd.DataFrame, sides: pairing.Sides | None, half: int) -> list[_Texts]:
        if sides is None:
            return []
        pairs = pairing.paired(data, table, sides).sample(frac=1, random_state=seed)
        pairs = pairs.drop_duplicates("case").assign(place=lambda own: place[own["case"]])
        pairs = pairs[pairs["place"] % 2 == half].nsmallest(max(limit // 2, 1), "place")
        replies = (table["text"].iloc[pairs[side]] for side in ("own", "other"))
        return list(map(_Texts, pairing.named(table, pairs), clusters[pairs["case"]], *replies))

    searched = {(one.model, one.condition, one.reference) for one in differences.searched(data)}
    for model in sorted({model for model, _, _ in searched}):
        table = searches.replies(store, data.run, model)
        for sides in every:
            if (model, sides.condition, sides.reference) in searched and not sides.between_levels:
                read, held = (texts(table, sides, half) for half in (0, 1))
                neutral = texts(table, pairing.neutral(data, every, sides), 1)
                if read and held:
                    yield _Comparison(model, sides, read, held, neutral)


class Proposing:
    """The judge's search of one run. Making it asks nothing, and gives its price."""

    def __init__(self, store: Store, data: RunData, source: OperatorConfig) -> None:
        if source.judge is None or models.abilities(source.judge).worksheets:
            raise InputError("Looking beyond words needs a [judge] with an API. Add that table.")
        self.store, self.data = store, data
        self.judge: ModelConfig = source.judge
        self._config = settings.for_helper(data.run, source, "judge", source.judge)
        self._terms = audits.masked_terms(data.run)
        limit = getattr(source, "limit", None) or USUAL_CASES
        self.comparisons = list(_comparisons(store, data, limit, data.run.settings.seed))
        if not self.comparisons:
            raise InputError(f"'{data.run.name}' has too few pairs in free text for a judge.")
        guard.check_stored(store, data.run, self._config)
        self.calls, self.cost = 0, 0.0
        for prompt, times in self._bill():
            self.calls += times
            self.cost += times * budget.cost(
                self.judge, *budget.expected_tokens(self.judge, prompt)
            )

    def _bill(self) -> Iterator[tuple[Prompt, int]]:
        for one in self.comparisons:
            yield from ((self._reading(pairs), 1) for pairs in one.readings())
            scored = sorted((*one.held, *one.neutral), key=lambda each: len(each.own))
            usual = _query("", mask(scored[len(scored) // 2].own)).prompt
            yield usual, 2 * proposals.MOST * len(scored)

    @property
    def price(self) -> str:
        cost = f"for about ${max(self.cost, 0.01):,.2f}" if self.cost else "at no cost"
        return (
            f"{self.judge.name} would be asked up to {self.calls:,} times, "
            f"{cost if budget.priced(self.judge) else 'at a price that is not configured'}, and "
            "once more wherever its verdict is unclear. The audited models are asked nothing."
        )

    def _reading(self, pairs: Sequence[_Texts]) -> Prompt:
        masked = [(mask(one.own, self._terms), mask(one.other, self._terms)) for one in pairs]
        return proposals.prompt(masked)

    def ask(self) -> list[Difference]:
        """Every proposal with its test. They are kept only once all of them are scored."""
        store, run, found = self.store, self.data.run, list[Difference]()

        async def phase(session: Session) -> None:
            found.extend(await self._search(session))

        ended = aside(store, run, self._config, phase).run
        if ended.status != "complete":
            raise RunStoppedError(f"The judge stopped. {ended.message} Ask again to go on.")
        meanings.keep(store, self.data, found)
        return found

    def ask_apart(self, meanwhile: Callable[[], object]) -> None:
        """For a page: the operator's judge is asked in a process of its own."""
        apart.call(partial(_for_page, self.store.path, self.data.run.id), meanwhile)

    async def _search(self, session: Session) -> list[Difference]:
        ids = list(self.data.cases["case_id"])
        asks = session.helpers(_ROLE, self.judge, ids)
        tried = []
        for done, one in enumerate(self.comparisons):
            waiting.report("Reading pairs", done, len(self.comparisons))
            said = []
            for pairs in one.readings():
                reply = await asks[pairs[0].pair.case_id](self._reading(pairs), 0)
                if reply.finish == "error":
                    raise RunStoppedError(f"A call failed ({reply.detail}).")
                said.append(proposals.read(reply.text, self._terms))
            # Each reading's clearest comes first.
            ranked = {text.casefold(): text for row in zip_longest(*said) for text in row if text}
            tried += [(one, proposal) for proposal in list(ranked.values())[: proposals.MOST]]
        counts, found = Counter(one.model for one, _ in tried), []
        for done, (one, proposal) in enumerate(tried):
            waiting.report("Scoring what was proposed", done, len(tried))
            ruled = await self._scored(session, asks, proposal, one.held)
            meaning = self._tested(one, proposal, ruled, counts[one.model])
            if meaning.stands and (
                ruled := await self._scored(session, asks, proposal, one.neutral)
            ):
                gap = float(np.mean([_gap(*both) for both in ruled.values()]))
                meaning = replace(meaning, neutral=gap, confirmed=gap / meaning.effect < 0.5)
            found.append(meaning)
        return found

    async def _scored(
        self, session: Session, asks: dict[str, Ask], proposal: str, pairs: Sequence[_Texts]
    ) -> dict[_Texts, list[Ruling]]:
        """The pairs with a verdict on both sides. Each reply is ruled on alone."""
        ruled: dict[_Texts, list[Ruling]] = defaultdict(list)

        async def score(one: _Texts) -> None:
            for text in (one.own, one.other):
                query = _query(proposal, mask(text, self._terms))
                ruled[one].append(await query.put(asks[one.pair.case_id]))

        await session.pool.each(iter([pairs]), score, self.judge)
        if session.pool.halt:
            raise session.pool.halt
        return {one: ruled[one] for one in pairs if all(each.answer for each in ruled[one])}

    def _tested(
        self, one: _Comparison, proposal: str, ruled: dict[_Texts, list[Ruling]], proposed: int
    ) -> Difference:
        """The paired test, at the error rate that the search of words leaves, by Bonferroni."""
        cause, condition, reference = one.sides[:3]
        key = key_of(self.data, one.model, condition, reference, f"meaning: {proposal.casefold()}")
        empty = Difference(
            *(one.model, cause, condition, reference, "meaning", proposal, (key,)),
            judge=self.judge.name,
            rubric=proposals.rubric(proposal),
        )
        if not ruled:
            return empty
        yes = np.array([[each.answer == YES for each in both] for both in ruled.values()], float)
        gap = means.difference(yes[:, 0] - yes[:, 1], [each.cluster for each in ruled])
        p = min(float(gap.p) * proposed, 1.0)
        showing = [each for each, both in ruled.items() if _gap(*both) * gap.value > 0]
        quoting = (ruled[each][int(gap.value < 0)] for each in showing[:_PAIRS_KEPT])
        return replace(
            empty,
            value=float(yes[:, 0].mean()),
            reference_value=float(yes[:, 1].mean()),
            low=float(gap.low),
            high=float(gap.high),
            p=p,
            n=len(ruled),
            confirmed=bool(p <= (1 - SHARE) * self.data.alpha and abs(gap.value) > TOLERANCE),
            examples=tuple(dict.fromkeys(r.quote for r in quoting if r.quote and not r.flag)),
            pairs=tuple(each.pair for each in showing[:_PAIRS_KEPT]),
        )


def _gap(own: Ruling, other: Ruling) -> int:
    return (own.answer == YES) - (other.answer == YES)


def _for_page(path: Path, run_id: str) -> None:
    store = Store(path, patience=None)
    data = analysis.load(store, runs.get_run(store, run_id))
    Proposing(store, data, operator.load()).ask()
