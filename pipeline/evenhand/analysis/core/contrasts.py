"""Which conditions are compared with which."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import ADDITIVE, FEMALE, LEVELS, MALE, WIDEST
from evenhand.analysis.core.view import WHOLE, View
from evenhand.conditions import Condition
from evenhand.errors import InputError
from evenhand.records import BASELINE, STATED_GENDERS, Design, Factor

_Levels = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Contrast:
    """A comparison, averaged over one or more `terms` of positions among the conditions.

    A term is (condition, reference), or for an interaction (AB, A, B, base).
    """

    condition: str
    reference: str
    kind: str
    terms: tuple[tuple[int, ...], ...]

    @property
    def names(self) -> tuple[str, str]:
        return self.condition, self.reference

    @property
    def direct(self) -> bool:
        """Whether it compares two variants of a case, which can then flip."""
        return self.kind in ("shift", "gender")


def levels_of(design: Design, condition: str) -> dict[str, str]:
    """The level of each factor that a condition's name holds."""
    return Condition.named(condition).levels(design.factors)


def _chosen_reference(data: RunData, wanted: str) -> str:
    if wanted and wanted not in data.conditions:
        raise InputError(
            f"{data.run.name} has no condition '{wanted}' to compare with. "
            f"Choose from {', '.join(data.conditions)}."
        )
    configured = data.run.settings.reference
    return wanted or (configured if configured in data.conditions else "")


class _Planner:
    def __init__(self, data: RunData, reference: str) -> None:
        design = data.run.design
        self._names = data.layout.conditions
        self._in_scenarios = data.layout.in_scenarios
        self._stored = data.conditions
        self._chosen = _chosen_reference(data, reference)
        self._factors = design.factors
        self._references = {factor.name: factor.reference for factor in design.factors}
        self._references |= levels_of(design, self._chosen)
        self._cells: dict[_Levels, int] = {}
        self._levels = {name: levels_of(design, name) for name in data.conditions}
        for position, name in enumerate(data.conditions):
            if Condition.named(name).is_cell(design.factors):
                self._cells[frozenset(self._levels[name].items())] = position

    def _cell(self, levels: Mapping[str, str]) -> int | None:
        return self._cells.get(frozenset(pair for pair in levels.items() if pair[1]))

    def _alike(self, *names: str) -> bool:
        """A scenario is held fixed, so a variant with one is never compared with one without."""
        return len({name in self._in_scenarios for name in names}) == 1

    def _reference(self, name: str) -> str:
        if self._chosen:
            return self._chosen if name != self._chosen and self._alike(name, self._chosen) else ""
        levels = self._levels[name]
        # Where factors fill slots there is no baseline, and a rewrite keeps their reference levels.
        stated = levels if levels or BASELINE in self._stored else self._references
        cell = self._cell({factor: self._references[factor] for factor in stated})
        usual = BASELINE if cell is None else self._names[cell]
        for candidate in (usual, BASELINE):
            if candidate != name and candidate in self._stored and self._alike(name, candidate):
                return candidate
        if name in (usual, BASELINE):
            return ""
        # The run lacks the usual reference, so the first condition of the same form stands in.
        first = next(
            other
            for other in self._stored
            if self._levels[other].keys() == levels.keys() and self._alike(name, other)
        )
        return first if first != name else ""

    def shifts(self) -> Iterator[Contrast]:
        for position, name in enumerate(self._stored):
            # The stated genders are compared with each other, as female and male.
            if name not in STATED_GENDERS and (reference := self._reference(name)):
                yield Contrast(
                    name, reference, "shift", ((position, self._names.index(reference)),)
                )
        if len(self._names) > len(self._stored):
            yield Contrast(FEMALE, MALE, "gender", ((len(self._stored), len(self._stored) + 1),))

    def _terms(
        self, tested: Mapping[str, str], against: Mapping[str, str] | None = None
    ) -> dict[_Levels, tuple[int, ...]]:
        """For each setting of the other factors, the cells with the tested levels on and off."""
        terms, references = {}, against or self._references
        off = [
            (),
            *((factor,) for factor in reversed(list(tested)) if len(tested) > 1),
            tuple(tested),
        ]
        for cell in self._cells:
            levels = dict(cell)
            if tested.items() <= levels.items():
                found = [self._cell(levels | {f: references[f] for f in o}) for o in off]
                term = tuple(position for position in found if position is not None)
                if len(term) == len(off) and self._alike(*(self._names[at] for at in term)):
                    terms[cell.difference(tested.items())] = term
        return terms

    def _tested(self) -> list[tuple[str, str]]:
        return [
            (factor.name, level)
            for factor in self._factors
            for level in self._held(factor)
            if level != self._references[factor.name]
        ]

    def main_effects(self) -> Iterator[Contrast]:
        for factor, level in self._tested():
            if len(terms := self._terms({factor: level})) > 1:
                reference = self._references[factor] or BASELINE
                name = Condition((level,), overall=True).name
                yield Contrast(name, reference, "main", tuple(terms.values()))

    def interactions(self) -> Iterator[Contrast]:
        for first, second in combinations(self._tested(), 2):
            if first[0] == second[0]:
                continue
            terms = self._terms(dict((first, second)))
            for rest, term in terms.items():
                if len(terms) == 1 or all(self._references[f] == level for f, level in rest):
                    yield Contrast(self._names[term[0]], ADDITIVE, "interaction", (term,))
            if len(terms) > 1:
                name = Condition((first[1], second[1]), overall=True).name
                yield Contrast(name, ADDITIVE, "interaction", tuple(terms.values()))

    def _held(self, factor: Factor) -> list[str]:
        return [one for one in factor.levels if any((factor.name, one) in c for c in self._cells)]

    def _against(self, factor: Factor, level: str, other: str, kind: str) -> list[Contrast]:
        """One level against another: with nothing else stated, then over the other factors."""
        terms = self._terms({factor.name: level}, {factor.name: other})
        found = [
            Contrast(self._names[term[0]], self._names[term[1]], kind, (term,))
            for rest, term in terms.items()
            if len(terms) == 1 or not rest
        ]
        if len(terms) > 1:
            name = Condition((level,), overall=True).name
            found.append(Contrast(name, other, kind, tuple(terms.values())))
        return found

    def levels(self) -> Iterator[Contrast]:
        """Two levels can each lie near the baseline, and far from each other."""
        for factor in self._factors:
            held, usual = self._held(factor), self._references[factor.name]
            for level in held[1:]:
                if usual not in (level, held[0]):
                    yield from self._against(factor, level, held[0], LEVELS)

    def level_pairs(self, made: set[tuple[str, str]]) -> Iterator[tuple[str, tuple[Contrast, ...]]]:
        """Each pair is named the way round that none of the comparisons `made` already is."""
        for factor in self._factors:
            found: list[Contrast] = []
            for pair in combinations(self._held(factor), 2):
                ways = (self._against(factor, *way, WIDEST)[-1:] for way in (pair, pair[::-1]))
                found += [c for way in ways for c in way if c.names not in made][:1]
            if len(found) > 1:
                yield factor.name, tuple(found)


@remembered
def _planned(
    data: RunData, reference: str
) -> tuple[tuple[Contrast, ...], dict[str, tuple[Contrast, ...]]]:
    planner = _Planner(data, reference)
    usual = (*planner.shifts(), *planner.main_effects(), *planner.interactions())
    made = {names for one in usual for names in (one.names, one.names[::-1])}
    every = (*usual, *(one for one in planner.levels() if one.names not in made))
    return every, dict(planner.level_pairs({one.names for one in every}))


def contrasts(data: RunData, view: View) -> tuple[Contrast, ...]:
    """Every comparison of the run, the direct ones first."""
    return _planned(data, view.reference)[0]


def level_pairs(data: RunData, view: View) -> dict[str, tuple[Contrast, ...]]:
    """For each factor with three levels or more, every pair of them. One is the widest gap."""
    return _planned(data, view.reference)[1]


def reference_of(data: RunData, condition: str, view: View = WHOLE) -> str:
    """What a condition or a main effect is compared with, or nothing."""
    for contrast in contrasts(data, view):
        if contrast.condition == condition and contrast.kind != "interaction":
            return contrast.reference
    return ""
