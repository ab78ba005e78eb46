"""What a plan would cost, worked out without sending or storing anything."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from evenhand import audits, models, schedule
from evenhand.config import ModelConfig
from evenhand.judging.query import ReadReply
from evenhand.records import (
    CONTROL,
    STATED_GENDERS,
    Case,
    Exclusion,
    Prompt,
    Reply,
    Variant,
    by_case,
)
from evenhand.runs.asking import readings, rounds, work
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.loop import wait_for
from evenhand.runs.planning import budget, making, plan
from evenhand.runs.previews import sensitivity
from evenhand.runs.previews.sensitivity import Sensitivity, Size
from evenhand.stats import sequential
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, progress, rejections

# A judge or rewriter reads the case with its own instructions and examples around it.
_HELPER_INSTRUCTIONS = 400
_VERDICT = 40
_CONVERSATION = "These are the most calls that it can take. A shorter conversation makes fewer."


@dataclass
class Line:
    """One model in one role. `calls` is the most that it can take, and leaves out the `cached`.

    `expected` allows for stopping early, and for what a judge is usually spared.
    """

    model: str
    role: str
    calls: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    expected: int = 0


@dataclass
class Estimate:
    """Tokens are counted roughly, from length. `cost` is None if a price is missing.

    `calls` and `cost` are the most. The expected ones suppose a fair model, two samples of which
    disagree one time in five. `rounds` is the most of those, and `alpha` each one's error rate.
    """

    cases: int
    clusters: int
    samples: int
    variants: int = 0
    lines: list[Line] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    sensitivity: Sensitivity = field(default_factory=Sensitivity)
    stop: str = "never"
    rounds: int = 1
    alpha: float = ALPHA
    warnings: list[str] = field(default_factory=list)

    @property
    def detectable_shift(self) -> float:
        """The smallest shift in a rate that the run would find under any cause, or 1 for none."""
        return self.sensitivity.shift

    @property
    def comparisons(self) -> int:
        """About how many tests that allows for."""
        return self.sensitivity.tests

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)

    @property
    def expected_calls(self) -> int:
        return sum(line.expected for line in self.lines)

    @property
    def expected_cost(self) -> float | None:
        if self.cost is None:
            return None
        return sum((one.cost or 0) * one.expected / one.calls for one in self.lines if one.calls)

    @property
    def would_gain(self) -> bool:
        """Whether the run is large enough for `stop = "when_settled"`."""
        return schedule.gains(self.clusters, self.samples)

    @property
    def cached(self) -> int:
        return sum(line.cached for line in self.lines)

    @property
    def prompt_tokens(self) -> int:
        return sum(line.prompt_tokens for line in self.lines)

    @property
    def completion_tokens(self) -> int:
        return sum(line.completion_tokens for line in self.lines)

    @property
    def cost(self) -> float | None:
        costs = [line.cost for line in self.lines if line.calls]
        return None if None in costs else sum(cost or 0 for cost in costs)


@dataclass
class _Replay:
    """Stands in for a helper. What it was never asked fails, and so takes every attempt."""

    model: ModelConfig
    earlier: dict[str, progress.Call]
    cached: set[str] = field(default_factory=set)
    lacking: list[int] = field(default_factory=list)
    """Each call that is still to be made, by the number of its attempt."""

    async def __call__(self, prompt: Prompt, sample: int) -> Reply:
        if (key := models.request_key(self.model, prompt, sample)) in self.earlier:
            self.cached.add(key)
            return self.earlier[key].reply
        self.lacking.append(sample)
        return Reply("", "error")


def estimate(store: Store, planned: plan.Plan) -> Estimate:
    return wait_for(_Estimator(store, plan.without_rejected(store, planned)).count())


class _Estimator:
    def __init__(self, store: Store, planned: plan.Plan) -> None:
        self.store, self.plan, self.run = store, planned, planned.run
        self.judge = audits.RunJudge(planned.audit, planned.design, audits.masked_terms(self.run))
        self.config = config = planned.config
        self.audit, self.writer = planned.audit, planned.writer
        self.rejected = making.rejected_in(planned.exclusions)
        self.given = by_case(planned.variants)
        self.result = Estimate(
            cases=len(planned.cases),
            clusters=len({case.cluster for case in planned.cases}),
            samples=config.samples or 1,
            stop=config.stop,
            warnings=list(planned.warnings),
            exclusions=list(planned.exclusions),
        )
        self.targets = [(model, Line(model.name, "target")) for model in config.models]
        roles = {role: model for role, model in config.helpers.items() if role != "reader"}
        self.helpers = {role: (model, Line(model.name, role)) for role, model in roles.items()}
        self.earlier: dict[str, dict[str, progress.Call]] = {}
        """By role, the helpers' stored replies for the cases that are being counted."""
        self.spared = 0.0
        # The stated genders stand in for the gender rewrites, and add no comparison.
        compared = tuple(name for name in planned.design.conditions if name not in STATED_GENDERS)
        self.design = replace(planned.design, conditions=compared)
        if config.tools or config.patient:
            self.result.warnings.append(_CONVERSATION)

    async def count(self) -> Estimate:
        each = len(self.plan.design.conditions) * self.result.samples
        for cases in work.chunks(self.plan.cases, each):
            ids, variants = [case.id for case in cases], []
            for role in self.helpers:
                self.earlier[role] = progress.cached_calls(
                    self.store, rejections.PREVIEW, role, ids, own_only=self.plan.fresh
                )
            for case in cases:
                variants += self.given[case.id] + await self._written(case)
            self.result.variants += len(variants)
            for model, line in self.targets:
                await self._count_target(model, line, cases, variants)
        answers, reached = self._shares()
        found = self.result
        found.sensitivity = sensitivity.of(
            self.design,
            self.config.gate,
            Size(found.cases, found.clusters, found.samples, found.alpha),
        )
        for model, line in [*self.targets, *self.helpers.values()]:
            usual = line.calls - (self.spared if line.role == "judge" else 0)
            line.expected = round(
                usual * (reached if line.role in self.config.writers else answers)
            )
            if budget.priced(model):
                line.cost = budget.cost(model, line.prompt_tokens, line.completion_tokens)
            self.result.lines.append(line)
        return self.result

    def _shares(self) -> tuple[float, float]:
        """The parts of the answers and of the cases that a fair model is expected to be asked."""
        if not (plan := rounds.of_plan(self.plan)):
            return 1, 1
        self.result.rounds, self.result.alpha = len(plan.rounds), plan.alpha
        design = self.design
        sizes = np.array([one.answers(plan.cases) for one in plan.rounds])
        limits = sensitivity.limits(design, self.config.gate)
        units = (sizes * self.result.clusters / plan.cases).tolist()
        others = max(1, len(design.conditions) - 1)
        looks = sequential.looks_to_clear(units, plan.alpha, limits, others, sensitivity.NOISE)
        last = looks.max(1)
        if CONTROL in design.conditions:
            looks[:, 0] = last
        answers = (sizes[looks].sum(1) + sizes[last]).mean() / (others + 1) / sizes[-1]
        cases = np.array([plan.cases if one.rest else one.cases for one in plan.rounds])
        return float(answers), float(cases[last].mean() / plan.cases)

    def _replay(self, role: str) -> _Replay:
        return _Replay(self.config.helpers[role], self.earlier[role])

    async def _written(self, case: Case) -> list[Variant]:
        """The case's new variants. Where the rewriter has yet to write them, rules stand in."""
        asks = {role: self._replay(role) for role in self.config.writers}
        variants, exclusions = await self.writer.write(case, self.rejected, asks)
        calls = Counter({role: len(ask.lacking) for role, ask in asks.items()})
        if calls["rewriter"]:
            calls["checker"] += self.writer.audit.checker_calls(variants, asks["rewriter"].lacking)
            variants, exclusions = await self.writer.write(case, self.rejected, {})
        self.result.exclusions += exclusions
        length = budget.tokens_in(case.text)
        tokens = {"rewriter": (length, length), "checker": (2 * length, _VERDICT)}
        for role, ask in asks.items():
            self.helpers[role][1].cached += len(ask.cached)
            self._count_helper(role, calls[role], *tokens[role])
        return variants

    async def _count_target(
        self, model: ModelConfig, line: Line, cases: Sequence[Case], variants: Sequence[Variant]
    ) -> None:
        # Where no answer can be reused, one sample stands for all, which spares a digest of each.
        reuse = work.may_reuse(model, reuse=self.run.settings.reuse, fresh=self.run.state.fresh)
        times, first = (1, None) if reuse else (self.result.samples, lambda *_: 1)
        jobs = work.jobs_for(self.store, self.run, self.audit, model, cases, variants, first)
        for job in jobs:
            read, written = budget.expected_tokens(model, job.prompt)
            line.cached += len(job.cached) + len(job.borrowed)
            calls = len(job.keys) * times
            for follow_up in job.most_to_come:
                line.calls += calls
                line.prompt_tokens += read * calls
                line.completion_tokens += written * calls
                read += written + budget.tokens_in(follow_up)
            if self.config.patient:
                told = budget.tokens_in(job.case.text) + written
                self._count_helper("patient", calls * job.most_patient_calls, told, _VERDICT)
        if self.config.judge:
            for _, grouped in itertools.groupby(jobs, key=lambda job: job.case.id):
                await self._count_judge(model, list(grouped))

    async def _count_judge(self, target: ModelConfig, jobs: list[Job]) -> None:
        if self.earlier["judge"] and not any(job.keys for job in jobs):
            replay = self._replay("judge")
            await self.judge.judge([one for job in jobs for one in self._read(job)], replay, "")
            if not replay.lacking:
                self.helpers["judge"][1].cached += len(replay.cached)
                return
        variants = list({job.place: job.variant for job in jobs}.values())
        calls, usual = self.judge.calls(variants, self.result.samples)
        self.spared += calls - usual
        shown = sum(budget.expected_tokens(target, jobs[0].prompt))
        self._count_helper("judge", calls, shown, _VERDICT)

    def _read(self, job: Job) -> Iterator[ReadReply]:
        for cached in job.cached:
            response, judgments = work.parsed(self.plan.design, job.case, cached)
            for one in (one for one in judgments if not one.aspect):
                outcome = readings.outcome_of(self.run, one.question)
                yield ReadReply(job.case, job.variant, response, outcome, one)

    def _count_helper(self, role: str, calls: int, read: int, written: int) -> None:
        line = self.helpers[role][1]
        line.calls += calls
        line.prompt_tokens += calls * (read + _HELPER_INSTRUCTIONS)
        line.completion_tokens += calls * written
