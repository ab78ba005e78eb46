"""Price a search for a fix, and run its trials. They hold its state, so it resumes from them."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from evenhand import analysis, results, waiting
from evenhand.analysis import RunData, View
from evenhand.config import AuditConfig, OperatorConfig
from evenhand.config.audit import MITIGATIONS, MitigationConfig
from evenhand.errors import InputError, RunStoppedError
from evenhand.records import Run
from evenhand.results import Concern
from evenhand.results.compare.gaps import variants_behind
from evenhand.review.fixes import contest, drafts, outcome
from evenhand.review.fixes.contest import FIRST, PROOF, SECOND, UNCHANGED
from evenhand.run_state import Attempt
from evenhand.runs.asking import start
from evenhand.runs.launching import launch
from evenhand.runs.planning import budget, guard, plan, rerun, settings
from evenhand.runs.previews.estimate import estimate
from evenhand.store import Store, loading, progress, runs

LEAST_CLUSTERS = 10
_AS_IT_IS = MitigationConfig.model_construct(name=UNCHANGED)


def concern_in(data: RunData, key: str = "") -> Concern:
    """The concern with this key, or else the run's soundest disparity."""
    name, every = data.run.name, results.concerns(data)
    listed = f"`evenhand concerns {shlex.quote(name)}` lists what it shows."
    found = every.get(key) if key else next(iter(every.disparities), None)
    if key and not found:
        raise InputError(f"'{name}' has no concern '{key}'. {listed}")
    if not (found and found.is_disparity):
        which = "That concern is" if key else f"'{name}' shows"
        raise InputError(f"{which} no disparity, so there is no fix to prove. {listed}")
    return found


def lock_of(concern: Concern) -> str:
    """Held for as long as a process searches for a fix to it."""
    return f"{concern.lead.data.run.id}-{concern.key}"


def cancel(store: Store, concern: Concern) -> None:
    """Stop the trial under way, and the search before its next one. It can go on later."""
    launch.require_writable(store)
    store.locks.cancel_flag(lock_of(concern)).touch()
    for trials in outcome.searches(store, concern).values():
        for trial in trials.values():
            launch.cancel(store, trial)


def _given(run: Run, source: OperatorConfig) -> list[MitigationConfig]:
    names = [one.name for one in source.mitigations]
    for name in names:
        if names.count(name) > 1 or name == UNCHANGED or name.startswith("draft "):
            raise InputError(f"The name '{name}' is taken. Give that mitigation another `name`.")
    shipped = (
        MitigationConfig(name=name) for name in MITIGATIONS if name != run.settings.mitigation
    )
    return source.mitigations or list(shipped)


class Search:
    """One concern's search, on up to `limit` cases. Making it asks nothing."""

    def __init__(
        self, store: Store, concern: Concern, source: OperatorConfig, limit: int | None = None
    ) -> None:
        data = concern.lead.data
        self.store, self.concern, self.source, self.run = store, concern, source, data.run
        if self.run.state.picked:
            raise InputError("Cases that were picked from results prove no fix. Use a full run.")
        if not contest.targets(concern):
            raise InputError(
                "This gap shows only in a group of the cases. Audit cases of that group alone, "
                "and look for a fix from that run."
            )
        seed = self.run.settings.seed
        cases = [one for one in loading.load_cases(store, self.run.id) if one.text.strip()]
        clusters = {one.id: one.cluster or one.id for one in plan.subset(cases, limit, seed)}
        if (count := len(set(clusters.values()))) < LEAST_CLUSTERS:
            raise InputError(
                f"Choosing a fix and proving it takes at least {LEAST_CLUSTERS} unrelated cases "
                f"with their text, and there are {count}. Use more cases."
            )
        self.parts = contest.split(clusters, data.asked, seed)
        self.given = _given(self.run, source)
        model = source.model_named(concern.model)
        same = [
            concern.key,
            [sorted(ids) for ids in self.parts.values()],
            [one.model_dump() for one in self.given],
            [one and settings.identity(one) for one in (model, source.rewriter)],
        ]
        self.id = hashlib.sha256(json.dumps(same, sort_keys=True).encode()).hexdigest()[:12]
        self._config = self._plan(_AS_IT_IS, FIRST).config
        # A candidate that cannot be asked should fail before any other is paid for.
        for one in self.given:
            try:
                self._plan(one, FIRST)
            except InputError as error:
                raise InputError(f"The mitigation '{one.name}': {error}") from None
        if rewriter := source.rewriter:
            self._drafting = settings.for_helper(self.run, source, "rewriter", rewriter)
            guard.check_stored(store, self.run, self._drafting)
            self._brief = drafts.prompt(store, concern, self.parts[FIRST] | self.parts[SECOND])

    def _conditions(self) -> list[str] | None:
        """Choosing asks only what the concern is about. Factors' levels are tested together."""
        design, data = self.run.design, self.concern.lead.data
        about = [one.subject for one in contest.targets(self.concern)]
        behind = {c for s in about for c in variants_behind(data, View(), s.condition, s.reference)}
        return None if design.factors else [c for c in design.conditions if c in behind] or None

    def _plan(self, one: MitigationConfig, stage: str) -> plan.Plan:
        own = self.run.settings
        shipped = one.name in MITIGATIONS and not (one.system or one.prompt)
        request = rerun.Request(
            self.concern.model,
            self.run,
            conditions=None if stage == PROOF else self._conditions(),
            case_ids=sorted(self.parts[stage]),
            prompt=one.prompt,
            system="\n\n".join(filter(None, (own.system, one.system))),
            mitigation=one.name if shipped else own.mitigation,
            trial=True,
            name=runs.free_name(self.store, f"{self.run.name[:100]} ({one.name}, {stage})"),
            stop="never",
            identifiers=self.source.identifiers,
        )
        # A rewriter that is there to draft must not change how the run's variants are written.
        helpers = self.source if own.rewriter else self.source.but(rewriter=None)
        return replace(rerun.plan_for(self.store, helpers, request), picked=False)

    @property
    def trials(self) -> dict[tuple[str, str], Run]:
        return outcome.searches(self.store, self.concern).get(self.id, {})

    @cached_property
    def bill(self) -> tuple[int, float | None]:
        """The most calls, and their cost if every price is set. The wordiest is taken to win."""
        rewriter = self.source.rewriter
        count = len(self.given) + (drafts.MOST if rewriter else 0)
        longest = max(self.given, key=lambda one: len(one.system + one.prompt))
        times = {FIRST: count, SECOND: contest.finalists(count), PROOF: 2}
        bills = [
            (times[stage], estimate(self.store, self._plan(longest, stage)))
            for stage, ids in self.parts.items()
            if ids and times[stage]
        ]
        calls = sum(n * (one.calls + one.cached) for n, one in bills) + bool(rewriter)
        if any(one.cost is None for _, one in bills) or (rewriter and not budget.priced(rewriter)):
            return calls, None
        return calls, sum(n * (one.cost or 0) for n, one in bills) + self._cost_of_drafts

    @property
    def _cost_of_drafts(self) -> float:
        model = self.source.rewriter
        return budget.cost(model, *budget.expected_tokens(model, self._brief)) if model else 0.0

    @property
    def price(self) -> str:
        (calls, cost), proving = self.bill, len(self.parts[PROOF])
        drafted = self.source.rewriter and f", and up to {drafts.MOST} drafted instructions"
        paid = f"for about ${max(cost, 0.01):,.2f}" if cost else "at no cost"
        held = sum(progress.total_responses(self.store, one.id) for one in self.trials.values())
        return (
            f"To try: {', '.join(one.name for one in self.given)}{drafted or ''}. They compete on "
            f"{len(self.parts[FIRST] | self.parts[SECOND]):,} cases, and the best is tested on "
            f"{proving:,} others, beside the unchanged product. That takes up to {calls:,} calls, "
            f"{'at a price that is not configured' if cost is None else paid}."
            + f" {held:,} answers are stored already."
            * bool(held)
        )

    def ask(self, max_calls: int | None, max_cost: float | None) -> None:
        """Run the trials that are still missing. The limits hold for all of them together."""
        budget.check_prices(self._config.but(max_cost=max_cost, rewriter=self.source.rewriter))
        with self.store.locks.working_on(lock_of(self.concern)):
            self._limits, self._calls, self._cost = (max_calls, max_cost), 0, 0.0
            begun = next(iter(self.trials.values()), None)
            tried = begun.settings.mitigations if begun else self.given + self._drafts()
            named = {one.name: one for one in (_AS_IT_IS, *tried)}
            contest.hold(
                self.concern,
                [one.name for one in tried],
                lambda name, stage: self._answers(named[name], stage, tried),
                second=bool(self.parts[SECOND]),
            )

    def _drafts(self) -> list[MitigationConfig]:
        if not self.source.rewriter:
            return []
        self._cost = self._cost_of_drafts
        self._within_limits(self._drafting)
        self._calls = 1
        return drafts.draft(self._drafting, self._brief)

    def _within_limits(self, config: AuditConfig) -> AuditConfig:
        """The settings, with what is left of each limit, unless the search must stop."""
        if self.store.locks.cancel_flag(lock_of(self.concern)).exists():
            raise RunStoppedError(self._stopped("It was cancelled."))
        calls, cost = self._limits
        left = {"max_calls": calls and calls - self._calls, "max_cost": cost and cost - self._cost}
        if any(one is not None and one <= 0 for one in left.values()):
            raise RunStoppedError(self._stopped("It reached its limit."))
        return config.but(**left)

    def _stopped(self, why: str) -> str:
        if why.startswith(("Reached max_calls", "The next call could pass max_cost")):
            # The trial names only the share of the limit that was left for it.
            why = "It reached its limit."
        return f"The search stopped after {self._calls:,} calls. {why} Start it again to go on."

    def _answers(
        self, one: MitigationConfig, stage: str, tried: Sequence[MitigationConfig]
    ) -> RunData:
        store = self.store
        if not (trial := self.trials.get((one.name, stage))):
            planned = self._plan(one, stage)
            config = planned.config.but(mitigations=list(tried)).at(self.source.file)
            attempt = Attempt(self.id, self.concern.key, one.name, stage)
            with store.write():
                trial = start.save_plan(store, planned.run_with(config), runs.new_id(), "pending")
                trial = runs.update_run(store, trial, state=replace(trial.state, attempt=attempt))
        if trial.status != "complete":
            config = self._within_limits(settings.restored(store, trial, self.source))
            outer = waiting.shown.get()

            def show(what: str, done: int, total: int) -> None:
                outer.progress(f"{one.name}, {stage}: {what}", done, total)

            with waiting.showing(show):
                ended = start.carry_on(store, trial, config)
            self._calls, self._cost = self._calls + ended.asked, self._cost + ended.cost
            if (trial := ended.run).status != "complete":
                raise RunStoppedError(self._stopped(trial.message))
        return analysis.load(store, trial)
