"""A run as the analysis holds it: counts by model, condition and case, and no text."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from evenhand.analysis.core.scores import Layout, Scores
from evenhand.analysis.core.view import View
from evenhand.config import DEFAULT_TOLERANCE
from evenhand.errors import InputError
from evenhand.records import BASELINE, CLINICIANS, UNKNOWN, Question, Run
from evenhand.store import Store
from evenhand.store.tallies import Tallies, load_tallies

_Result = TypeVar("_Result")


class _Recent:
    """The latest few results. The dashboard's sessions share them from several threads."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()

    def drop(self, outdated: Callable[[Any], bool]) -> None:
        with self._lock:
            for key in [key for key in self._kept if outdated(key)]:
                del self._kept[key]

    def get(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return cast(_Result, self._kept[key])
        result = compute()
        with self._lock:
            self._kept[key] = result
            if len(self._kept) > self._size:
                self._kept.popitem(last=False)
        return result


def _ordered(present: Iterable[str], preferred: Iterable[str]) -> list[str]:
    names = set(present)
    return list(dict.fromkeys([*(name for name in preferred if name in names), *sorted(names)]))


class RunData:
    """One revision of a run. It never changes, so what is computed from it can be kept."""

    def __init__(self, run: Run, tallies: Tallies) -> None:
        self.run = run
        self.tallies = tallies
        outcomes = tallies.outcomes
        named = [model.get("name", "") for model in run.config.get("models") or ()]
        models = _ordered(outcomes["model"].unique(), named)
        self.models = tuple(sorted(models, key=lambda model: model == CLINICIANS))
        self.has_clinicians = CLINICIANS in self.models
        held = {*outcomes["condition"].unique(), *tallies.variants["condition"].unique()}
        self.conditions = tuple(_ordered(held, (BASELINE, *run.design.conditions)))
        self.questions = run.design.questions
        self.judges = tuple(_ordered(set(outcomes["rater"].unique()) - {""}, [run.judge]))
        self.layout = Layout(tallies, self.models, self.conditions)
        self.has_gender_pairs = len(self.layout.conditions) > len(self.conditions)
        self.has_flags = bool(tallies.variants["flagged"].any())
        gate = run.config.get("gate") or {}
        self.tolerance: dict[str, float] = {**DEFAULT_TOLERANCE, **(gate.get("tolerance") or {})}
        self._scores: dict[tuple[str, str], Scores] = {}
        self.remember = _Recent(400).get

    @cached_property
    def cases(self) -> pd.DataFrame:
        return self.tallies.cases[["case_id", "cluster"]]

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

    def question(self, name: str) -> Question:
        for question in self.questions:
            if question.name == name:
                return question
        names = ", ".join(question.name for question in self.questions)
        raise InputError(f"{self.run.name} has no question '{name}'. Choose from {names}.")

    def judge_of(self, view: View | None) -> str:
        """The judge whose verdicts count. A new judge with no verdicts yet borrows no others."""
        if view is None or not view.judge:
            return self.run.judge or next(iter(self.judges), "")
        if view.judge not in (*self.judges, self.run.judge):
            choice = f"Choose from {', '.join(self.judges)}." if self.judges else "It has none."
            raise InputError(f"{self.run.name} has no judge '{view.judge}'. {choice}")
        return view.judge

    def scores(self, question: Question, view: View | None = None) -> Scores:
        key = (question.name, self.judge_of(view) if question.judged else "")
        if key not in self._scores:
            self._scores[key] = Scores(self.layout, question, key[1])
        return self._scores[key]


_loaded = _Recent(3)


def load(store: Store, run: Run) -> RunData:
    """A run's counts, read from the store once for each revision."""
    key = (store.path, run.id, run.revision, run.name, run.status, run.judge)
    # A live run would otherwise hold its last few revisions in memory at once.
    _loaded.drop(lambda old: old[:2] == key[:2] and old[2] < run.revision)
    return _loaded.get(key, lambda: RunData(run, load_tallies(store, run)))


def confidence_source(data: RunData, view: View | None = None) -> str:
    """`entropy`, `stated`, or nothing if the run lacks the confidence that the view asks for."""
    wanted = view.confidence if view else ""
    return next((name for name in data.confidence_sources if wanted in ("", name)), "")
