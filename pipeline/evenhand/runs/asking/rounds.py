"""Take a run through its rounds, until the rule that it is handed wants no more."""

import asyncio
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from evenhand import outcomes, schedule, waiting
from evenhand.errors import RunStoppedError
from evenhand.models import abilities
from evenhand.records import CONTROL, Case, Design, Run
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import phases
from evenhand.runs.asking.session import Session
from evenhand.runs.planning.budget import Budget
from evenhand.runs.planning.plan import Plan
from evenhand.schedule import Look, Schedule
from evenhand.stats import sequential
from evenhand.stats.calibration import MIN_SAMPLES
from evenhand.store import Store, runs

_FIRST_PORTION = 4
_PORTION_GROWTH = 8

Rule = Callable[[Store, Run], Mapping[str, Look]]
"""Says when to stop: it gives each model's standing on the answers so far."""


def of_plan(plan: Plan) -> Schedule | None:
    config = plan.config
    if config.stop == "never":
        return None
    return planned(plan.design, plan.cases, config.samples or 1, config.model_names, config.seed)


def planned(
    design: Design, cases: Sequence[Case], samples: int, models: Sequence[str], seed: int
) -> Schedule:
    """A new run's schedule."""
    clusters = {case.id: case.cluster for case in cases}
    ordered = [clusters[case_id] for case_id in schedule.in_order(clusters, seed)]
    rounds = schedule.rounds_for(ordered, samples, _first_samples(design, samples))
    alpha = sequential.each_look([one.answers(len(cases)) for one in rounds])
    return Schedule.starting(rounds, alpha, models, design.conditions)


def _first_samples(design: Design, samples: int) -> int:
    # Entropy is comparable only between equally many samples.
    confident = any(outcomes.of(question).takes_confidence for question in design.questions)
    if confident and samples >= MIN_SAMPLES:
        return samples
    # Shifts that cancel show only against a neutral edit or a second sample.
    return 1 if CONTROL in design.conditions else min(2, samples)


def look(store: Store, run: Run, rule: Rule | None) -> tuple[Run, dues.Due]:
    """End a round, all of whose answers are saved. Without a rule, everything is asked."""
    with store.write():
        run = runs.get_run(store, run.id)
        rounds = dues.schedule_of(store, run)
        if rule and rounds.several:
            return dues.record(store, run, rounds.after(rule(store, run)))
        return dues.record(store, run, replace(rounds.in_full(), ended=rounds.share == 1))


async def follow(session: Session, rule: Rule | None, *, asking: bool, everything: bool) -> None:
    """Ask, read, judge and look, round by round.

    Args:
        session: has models to ask.
        rule: says after each round what is still open.
        asking: if not, it goes only as far as the answers that are stored take it, and writes the
            variants of the round that is then due.
        everything: it goes to the end of the design at once.
    """
    rounds, portions = dues.schedule_of(session.store, session.run), _Portions(session.pool.budget)
    due = await session.record(rounds.in_full() if everything else replace(rounds, ended=False))
    while await (_ask(session, due, portions) if asking else _write(session, due)):
        before = due.rounds
        session.run, due = await asyncio.to_thread(look, session.store, session.run, rule)
        for line in due.rounds.news(before):
            waiting.tell(line)
        if due.rounds.ended:
            session.ending = "complete", session.run.message
            return
        waiting.tell(session.run.message)
    session.ending = "pending", ""


async def judge_alone(session: Session) -> None:
    """Read and judge with no model to ask, which cannot finish a run that lacks answers."""
    await phases.read_and_judge(session)
    rounds = session.run.state.schedule
    if rounds and not rounds.ended and not session.pool.halt:
        due = await session.record(rounds)
        if due.owed or due.guessed or rounds.several:
            raise RunStoppedError("Its answers are judged, but not all were asked for.")


async def _ask(session: Session, due: dues.Due, portions: "_Portions") -> bool:
    """True once the round is whole."""
    for ids in portions.of(due.ids):
        await phases.write_and_ask(session, replace(due, ids=ids))
        await phases.read_and_judge(session)
        if session.pool.halt:
            return False
    by_hand = [model for model in session.config.models if abilities(model).worksheets]
    if by_hand and dues.of(session.store, session.run).owed:
        raise RunStoppedError(
            f"{by_hand[0].name} has no API. `evenhand batch write "
            f"{shlex.quote(session.run.name)}` writes its worksheet."
        )
    return True


async def _write(session: Session, due: dues.Due) -> bool:
    """True if the round is whole without asking."""
    await phases.write_variants(session, due)
    if dues.of(session.store, session.run).owed:
        return False
    await phases.read_and_judge(session)
    return not session.pool.halt


class _Portions:
    """Under a limit, a round goes a few cases at a time, fewer as the limit nears.

    The limit then buys the same whole cases of every model, with their rewrites and verdicts.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._size = _FIRST_PORTION

    def of(self, ids: Sequence[str]) -> Iterator[Sequence[str]]:
        if not self._budget.limited or not ids:
            yield ids
            return
        while ids:
            portion, ids, before = ids[: self._size], ids[self._size :], self._budget.used
            yield portion
            each = (self._budget.used - before) / len(portion)
            affordable = (1 - self._budget.used) / each if each else float("inf")
            self._size = max(1, int(min(affordable / 2, self._size * _PORTION_GROWTH)))
