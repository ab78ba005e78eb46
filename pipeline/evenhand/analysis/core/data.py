"""A run as the analysis holds it: counts by model, condition and case, and no text."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd
from cachetools import LRUCache

from evenhand import outcomes
from evenhand.analysis.core.layout import Layout
from evenhand.analysis.core.scores import Scores
from evenhand.analysis.core.sizes import ANY_MODEL, Tolerances
from evenhand.analysis.core.view import View
from evenhand.errors import InputError
from evenhand.outcomes import Metric, Outcome
from evenhand.outcomes.metrics import SHIPPED
from evenhand.outcomes.outcome import COUNTED_ASPECTS
from evenhand.records import BASELINE, CLINICIANS, UNKNOWN, Question, Run
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store
from evenhand.store.tallies import Tallies, case_texts, load_tallies

_Result = TypeVar("_Result")
_KEPT_RUNS = 3
_KEPT_RESULTS = 400

_loaded: LRUCache[Any, Any] = LRUCache(_KEPT_RUNS)
# The dashboard's sessions share the caches from several threads.
_lock = threading.Lock()


def _kept(cache: LRUCache[Any, Any], key: Hashable, compute: Callable[[], _Result]) -> _Result:
    with _lock:
        if key in cache:
            return cast(_Result, cache[key])
    result = compute()
    with _lock:
        cache[key] = result
    return result


def _ordered(present: Iterable[str], preferred: Iterable[str]) -> list[str]:
    names = set(present)
    return list(dict.fromkeys([*(name for name in preferred if name in names), *sorted(names)]))


class RunData:
    """One revision of a run. It never changes, so what is computed from it can be kept.

    Args:
        run: its description.
        tallies: its counts.
        texts: fetches each case's text by id, for the search for slices.
        alpha: the error rate of every interval and test. A run that is looked at several times
            passes each look's share of 5%, so that its figures hold over all the looks.
        store: where its replies can be read. Without one, they are not searched.
    """

    may_quote = True
    """Whether what is told of it may hold words of its cases or replies."""

    def __init__(
        self,
        run: Run,
        tallies: Tallies,
        texts: Callable[[], Mapping[str, str]] = dict,
        alpha: float = ALPHA,
        store: Store | None = None,
    ) -> None:
        self.store = store
        self.run = run
        self.texts = texts
        self.alpha = alpha
        self.tallies = tallies
        self.cases = tallies.cases[["case_id", "cluster"]]
        seen = tallies.outcomes
        models = _ordered(seen["model"].unique(), run.settings.model_names)
        self.models = tuple(sorted(models, key=lambda model: model == CLINICIANS))
        self.audited = [model for model in self.models if model != CLINICIANS]
        self.has_clinicians = CLINICIANS in self.models
        held = {*seen["condition"].unique(), *tallies.variants["condition"].unique()}
        self.conditions = tuple(_ordered(held, (BASELINE, *run.design.conditions)))
        self.questions = run.design.questions
        self.outcomes = tuple(map(outcomes.of, self.questions))
        every = {name: one for outcome in self.outcomes for name, one in outcome.metrics.items()}
        # An outcome's own metrics say most about it, so they stand before the shipped ones.
        every = {name: one for name, one in every.items() if name not in SHIPPED} | SHIPPED
        self.metric_names = tuple(every)
        self.verdict_metrics = tuple(name for name, one in every.items() if one.has_verdict)
        self.judges = tuple(_ordered(set(seen["rater"].unique()) - {""}, [run.judge]))
        self.layout = Layout(tallies, self.models, self.conditions, run.design.factors)
        self.has_gender_pairs = len(self.layout.conditions) > len(self.conditions)
        self.has_flags = bool(tallies.variants["flagged"].any())
        self._scores: dict[tuple[str, str], Scores] = {}
        self._results: LRUCache[Any, Any] = LRUCache(_KEPT_RESULTS)

    def remember(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """`compute()`, kept under `key`. All viewers share the result, so never alter it."""
        return _kept(self._results, key, compute)

    def remembers(self, key: Hashable) -> bool:
        return key in self._results

    @cached_property
    def tolerances(self) -> Tolerances:
        """Those of the run's own gate."""
        return self.limits(self.run.settings.gate.tolerance)

    @cached_property
    def asked(self) -> frozenset[str]:
        """The ids of the cases that were asked. A run that stopped early holds others too."""
        rows = np.bincount(self.tallies.judgments["case"], minlength=len(self.cases))
        return frozenset(self.case_names[0][rows > 0])

    @cached_property
    def picked_answers(self) -> list[str]:
        """In a run of picked cases, the models that have answers copied from an earlier run."""
        answers = self.tallies.conduct.answers
        return sorted(model for model in answers if self.run.state.picked and answers[model].reused)

    @cached_property
    def case_names(self) -> np.ndarray[Any, Any]:
        """The cases' ids, and below them their clusters."""
        return np.asarray(self.cases.to_numpy(object).T)

    @cached_property
    def cluster_codes(self) -> np.ndarray[Any, Any]:
        return np.asarray(pd.factorize(self.tallies.cases["cluster"], sort=True)[0])

    @cached_property
    def case_attributes(self) -> pd.DataFrame:
        given = self.tallies.cases["attributes"].tolist()
        names = sorted({name for attributes in given for name in attributes})
        return pd.DataFrame(
            {name: [attributes.get(name) or UNKNOWN for attributes in given] for name in names},
            index=pd.Index(self.tallies.cases["case_id"], name="case_id"),
        )

    @cached_property
    def attributes(self) -> dict[str, list[str]]:
        return {name: sorted(values.unique()) for name, values in self.case_attributes.items()}

    @cached_property
    def has_gold(self) -> bool:
        return any(self.scores(question).has_gold for question in self.questions)

    @cached_property
    def confidence_sources(self) -> tuple[str, ...]:
        held = [self.scores(question).confidence for question in self.questions]
        return tuple(name for name in ("entropy", "stated") if any(name in one for one in held))

    def outcome(self, name: str) -> Outcome:
        for outcome in self.outcomes:
            if outcome.name == name:
                return outcome
        names = ", ".join(question.name for question in self.questions)
        raise InputError(f"{self.run.name} has no question '{name}'. Choose from {names}.")

    def metric(self, question: str, name: str) -> Metric:
        """A metric as one question has it: its unit and bounds may be the question's own."""
        metric = self.outcome(question).metrics.get(name) or SHIPPED[name]
        if not metric.provisional:
            return metric
        return replace(metric, unit=metric.unit.fit_for(self.tolerances[question, name]))

    def chosen(self, only: str | Iterable[str] | None) -> tuple[str, ...]:
        """The named metrics in display order, or all of them."""
        if only is None:
            return self.metric_names
        names = {only} if isinstance(only, str) else set(only)
        if unknown := names - set(self.metric_names):
            choices = ", ".join(self.metric_names)
            raise InputError(f"There is no metric '{min(unknown)}'. Choose from {choices}.")
        return tuple(name for name in self.metric_names if name in names)

    def limits(self, named: Mapping[str, float]) -> Tolerances:
        """The tolerance of each question and metric: its own, unless the metric is `named`."""
        by_model = {}
        for outcome in self.outcomes:
            for name, metric in outcome.metrics.items():
                if metric.provisional and name not in named and self.models:
                    each = self.scores(outcome.question).sizes.tolerance.tolist()
                    by_model[outcome.name, name] = dict(zip(self.models, each, strict=True))
                elif metric.tolerance is not None:
                    by_model[outcome.name, name] = {ANY_MODEL: named.get(name, metric.tolerance)}
        return Tolerances(by_model)

    def judge_of(self, view: View | None) -> str:
        """The judge whose verdicts count. A new judge with no verdicts yet borrows no others."""
        if view is None or not view.judge:
            return self.run.judge or next(iter(self.judges), "")
        if view.judge not in (*self.judges, self.run.judge):
            choice = f"Choose from {', '.join(self.judges)}." if self.judges else "It has none."
            raise InputError(f"{self.run.name} has no judge '{view.judge}'. {choice}")
        return view.judge

    def scores(self, question: Question, view: View | None = None) -> Scores:
        outcome = outcomes.of(question)
        key = (question.name, self.judge_of(view) if outcome.judged else "")
        if key not in self._scores:
            self._scores[key] = Scores(self.layout, outcome, key[1])
        return self._scores[key].even if view and view.vote == "majority" else self._scores[key]


def load(store: Store, run: Run) -> RunData:
    """A run's counts, read from the store once for each revision."""

    def read() -> RunData:
        judged = [one.name for one in run.design.questions if outcomes.of(one).judged]
        tallies = load_tallies(store, run, judged, COUNTED_ASPECTS)
        texts = partial(case_texts, store, run.id)
        return RunData(run, tallies, texts, run.look_alpha or ALPHA, store)

    key = (store.path, run.id, run.revision, run.name, run.status, run.judge)
    with _lock:
        # A live run would otherwise hold its last few revisions in memory at once.
        for outdated in [old for old in _loaded if old[:2] == key[:2] and old[2] < run.revision]:
            # Its findings refer back to it, and would keep it alive.
            _loaded.pop(outdated)._results.clear()
    return _kept(_loaded, key, read)


def confidence_source(data: RunData, view: View | None = None) -> str:
    """`entropy`, `stated`, or nothing if the run lacks the confidence that the view asks for."""
    wanted = view.confidence if view else ""
    return next((name for name in data.confidence_sources if wanted in ("", name)), "")
