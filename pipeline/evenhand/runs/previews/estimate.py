"""What a plan would cost, worked out without sending or storing anything."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from evenhand import models, outcomes, schedule
from evenhand.audits.notes.note_groups import masked_terms
from evenhand.config import ModelConfig
from evenhand.records import CONTROL, Ask, Case, Exclusion, Prompt, Reply, Run, Variant
from evenhand.runs.asking import rounds, rubrics, work
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.loop import wait_for
from evenhand.runs.planning import budget, making, plan, settings
from evenhand.stats import sequential
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, progress, rejections

# A judge or rewriter reads the case with its own instructions and examples around it.
_HELPER_INSTRUCTIONS = 400
_VERDICT = 40
# About this many metrics get a verdict for each condition and question.
_TESTED_METRICS = 4
_NOISE = 0.2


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
    comparisons: int = 1
    stop: str = "never"
    rounds: int = 1
    alpha: float = ALPHA
    warnings: list[str] = field(default_factory=list)

    @property
    def detectable_shift(self) -> float:
        """The smallest shift in a rate that the run would find four times in five."""
        from evenhand.stats import power

        return power.detectable_shift(
            self.clusters, self.samples, self.comparisons, noise=_NOISE, alpha=self.alpha
        )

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


class _NotCachedError(Exception):
    """A judge or rewriter would have to be asked."""


def estimate(store: Store, planned: plan.Plan, *, fresh: bool = False) -> Estimate:
    return wait_for(_Estimator(store, making.without_rejected(store, planned), fresh).count())


class _Estimator:
    def __init__(self, store: Store, planned: plan.Plan, fresh: bool) -> None:
        self.store, self.plan, self.fresh = store, planned, fresh
        unsaved = Run("-", planned.config.audit, planned.design, config=planned.config.model_dump())
        self.bench = rubrics.Rubrics(planned.audit, planned.design, masked_terms(unsaved))
        self.config = config = planned.config
        self.audit = planned.audit
        self.writer = plan.writer_for(planned.audit, config, planned.design, planned.kept)
        self.rejected = making.rejected_in(planned.exclusions)
        self.given = work.by_case(planned.variants)
        self.result = Estimate(
            cases=len(planned.cases),
            clusters=len({case.cluster for case in planned.cases}),
            samples=config.samples or 1,
            stop=config.stop,
            warnings=list(planned.warnings),
            exclusions=list(planned.exclusions),
            comparisons=max(1, len(planned.design.conditions) - 1)
            * len(planned.design.questions)
            * _TESTED_METRICS,
        )
        self.targets = [(model, Line(model.name, "target")) for model in config.models]
        roles = {"rewriter": config.rewriter, "checker": config.checker, "judge": config.judge}
        self.helpers = {role: (m, Line(m.name, role)) for role, m in roles.items() if m}
        self.spared = 0.0

    async def count(self) -> Estimate:
        each = len(self.plan.design.conditions) * self.result.samples
        for cases in work.chunks(self.plan.cases, each):
            earlier = {role: self._earlier(role, cases) for role in self.helpers}
            variants = []
            for case in cases:
                variants += self.given[case.id] + await self._written(case, earlier)
            self.result.variants += len(variants)
            for model, line in self.targets:
                await self._count_target(model, line, cases, variants, earlier.get("judge", {}))
        answers, reached = self._shares()
        for model, line in [*self.targets, *self.helpers.values()]:
            usual = line.calls - (self.spared if line.role == "judge" else 0)
            line.expected = round(usual * (reached if line.role in settings.WRITERS else answers))
            if budget.priced(model):
                line.cost = budget.cost(model, line.prompt_tokens, line.completion_tokens)
            self.result.lines.append(line)
        return self.result

    def _shares(self) -> tuple[float, float]:
        """The parts of the answers and of the cases that a fair model is expected to be asked."""
        if not (plan := rounds.of_plan(self.plan)):
            return 1, 1
        self.result.rounds, self.result.alpha = len(plan.rounds), plan.alpha
        design = self.plan.design
        sizes = np.array([one.answers(plan.cases) for one in plan.rounds])
        named = self.config.gate.tolerance
        # A measure with no bounds is taken to be as hard to clear as a rate.
        limits = [
            named.get(main.name, main.tolerance or 0) / (main.unseen_move or main.span) or 0.05
            for main in (outcomes.of(question).primary for question in design.questions)
        ]
        units = (sizes * self.result.clusters / plan.cases).tolist()
        others = max(1, len(design.conditions) - 1)
        looks = sequential.looks_to_clear(units, plan.alpha, limits, others, _NOISE)
        last = looks.max(1)
        if CONTROL in design.conditions:
            looks[:, 0] = last
        answers = (sizes[looks].sum(1) + sizes[last]).mean() / (others + 1) / sizes[-1]
        cases = np.array([plan.cases if one.rest else one.cases for one in plan.rounds])
        return float(answers), float(cases[last].mean() / plan.cases)

    def _earlier(self, role: str, cases: Sequence[Case]) -> dict[str, progress.Call]:
        ids = [case.id for case in cases]
        return progress.cached_calls(self.store, rejections.PREVIEW, role, ids, own_only=self.fresh)

    def _replay(self, role: str, earlier: dict[str, progress.Call], used: set[str]) -> Ask:
        async def ask(prompt: Prompt, sample: int) -> Reply:
            key = models.request_key(self.helpers[role][0], prompt, sample)
            if key not in earlier:
                raise _NotCachedError
            used.add(key)
            return earlier[key].reply

        return ask

    async def _written(
        self, case: Case, earlier: dict[str, dict[str, progress.Call]]
    ) -> list[Variant]:
        """The case's new variants. Where the rewriter has yet to write them, rules stand in."""
        kept = self.plan.kept
        if not plan.written_conditions(self.plan.design, kept):
            return []
        if kept and not self.writer.screen([case])[0]:
            return []
        used: set[str] = set()
        rewriter = (
            self._replay("rewriter", earlier["rewriter"], used) if self.config.rewriter else None
        )
        final = True
        try:
            variants, exclusions = await making.write(
                self.writer, case, self.rejected, rewriter, None
            )
        except _NotCachedError:
            variants, exclusions = await making.write(self.writer, case, self.rejected, None, None)
            final = False
            calls = self.writer.helper_calls(case, variants, self.result.samples)[0]
            length = budget.tokens_in(case.text)
            self._count_helper("rewriter", max(0, calls - len(used)), length, length)
        if rewriter:
            self.helpers["rewriter"][1].cached += len(used)
        self.result.exclusions += exclusions
        if self.config.checker:
            variants = await self._checked(case, variants, earlier["checker"] if final else None)
        return [variant for variant in variants if variant.condition not in kept]

    async def _checked(
        self, case: Case, variants: list[Variant], earlier: dict[str, progress.Call] | None
    ) -> list[Variant]:
        """What the checker lets stand. All of them, if it has yet to read one."""
        if earlier is not None:
            used: set[str] = set()
            with suppress(_NotCachedError):
                replay = self._replay("checker", earlier, used)
                standing, exclusions = await self.writer.second_opinion(case, variants, replay)
                self.helpers["checker"][1].cached += len(used)
                self.result.exclusions += exclusions
                return standing
        calls = self.writer.checker_calls(case, variants)
        self._count_helper("checker", calls, 2 * budget.tokens_in(case.text), _VERDICT)
        return variants

    async def _count_target(
        self,
        model: ModelConfig,
        line: Line,
        cases: Sequence[Case],
        variants: Sequence[Variant],
        verdicts: dict[str, progress.Call],
    ) -> None:
        reuse = work.may_reuse(model, reuse=self.config.reuse, fresh=self.fresh)
        jobs = work.jobs_for(
            self.store, "", self.audit, self.config, model, cases, variants, reuse=reuse
        )
        for job in jobs:
            read, written = budget.expected_tokens(model, job.prompt)
            line.cached += len(job.cached) + len(job.borrowed)
            for follow_up in (*job.follow_ups, ""):
                line.calls += len(job.keys)
                line.prompt_tokens += read * len(job.keys)
                line.completion_tokens += written * len(job.keys)
                read += written + budget.tokens_in(follow_up)
        if self.config.judge:
            for _, grouped in itertools.groupby(jobs, key=lambda job: job.case.id):
                await self._count_judge(model, list(grouped), verdicts)

    async def _count_judge(
        self, target: ModelConfig, jobs: list[Job], earlier: dict[str, progress.Call]
    ) -> None:
        case, variants = jobs[0].case, list({job.place: job.variant for job in jobs}.values())
        if earlier and not any(job.keys for job in jobs):
            used: set[str] = set()
            responses = [
                work.parsed(self.plan.design, case, response)[0]
                for job in jobs
                for response in job.reused()
            ]
            with suppress(_NotCachedError):
                replay = self._replay("judge", earlier, used)
                await self.bench.judge(case, variants, responses, replay, "")
                self.helpers["judge"][1].cached += len(used)
                return
        asked = case, variants, self.result.samples
        calls = self.bench.calls(*asked)
        self.spared += self.audit.helper_calls(*asked)[1] - self.audit.usual_judge_calls(*asked)
        shown = sum(budget.expected_tokens(target, jobs[0].prompt))
        self._count_helper("judge", calls, shown, _VERDICT)

    def _count_helper(self, role: str, calls: int, read: int, written: int) -> None:
        line = self.helpers[role][1]
        line.calls += calls
        line.prompt_tokens += calls * (read + _HELPER_INSTRUCTIONS)
        line.completion_tokens += calls * written
