"""What each comparison changes. A cause is a factor or a rewrite; the gender rewrites are one."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from evenhand.analysis.core.contrasts import contrasts, level_pairs
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.core.names import FEMALE, MALE, WIDEST
from evenhand.analysis.core.view import View
from evenhand.conditions import Condition
from evenhand.records import GENDER_REWRITES, STATED_GENDERS, Design

GENDER = "gender"
_OF_GENDER = (*GENDER_REWRITES, FEMALE, MALE, *STATED_GENDERS)


class Change(NamedTuple):
    """What sets a comparison's two sides apart.

    Attributes:
        causes: the factors and rewrites that differ, in the design's order.
        parts: the levels and rewrites that only its condition has.
        others: those that only its reference has.
        terms: how many pairs of cells it averages.
        pooled: no other comparison averages over it, so it is one that its cause is tested by.
    """

    causes: tuple[str, ...]
    parts: frozenset[str]
    others: frozenset[str]
    terms: int = 1
    pooled: bool = True

    @property
    def cause(self) -> str:
        return Condition(self.causes).name


def _causes(design: Design, parts: Iterable[str]) -> tuple[str, ...]:
    factors = {level: factor.name for factor in design.factors for level in factor.levels}
    named = {factors.get(part, GENDER if part in _OF_GENDER else part) for part in parts}
    first = [name for name in dict.fromkeys(factors.values()) if name in named]
    return *first, *sorted(named.difference(first))


def between(design: Design, condition: str, reference: str) -> Change:
    """The change from one stored condition to another."""
    own, other = Condition.named(condition), Condition.named(reference)
    parts, others = own.key - other.key, other.key - own.key
    # Where factors fill slots, a rewrite keeps their reference levels without naming them.
    differ = parts | others if own.is_cell(design.factors) or not parts else parts
    return Change(_causes(design, differ), parts, others)


@remembered
def changes(data: RunData, view: View) -> dict[tuple[str, str], Change]:
    """The change in each of the run's comparisons, by its condition and reference."""
    names = data.layout.conditions
    every = [*contrasts(data, view), *chain(*level_pairs(data, view).values())]
    averaged = {frozenset(term) for one in every if len(one.terms) > 1 for term in one.terms}
    cells = frozenset().union(*averaged)
    found = {}
    for one in every:
        term = one.terms[0]
        change = between(data.run.design, names[term[0]], names[term[-1]])
        # A cell that differs in several factors says nothing that their main effects do not.
        within = frozenset(term) in averaged or (
            one.direct and len(change.causes) > 1 and cells.issuperset(term)
        )
        pooled = len(one.terms) > 1 or one.kind == WIDEST or not within
        found[one.names] = change._replace(terms=len(one.terms), pooled=pooled)
    return found
