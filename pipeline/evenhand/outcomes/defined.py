"""The outcome that a user's `[[outcomes]]` table defines, from its stored question."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import regex

from evenhand.config import OutcomeConfig
from evenhand.outcomes import advice, conversations, metrics
from evenhand.outcomes.metric import POINTS, Answers, Metric, Unit
from evenhand.outcomes.outcome import CARE_MOVES, WRITTEN, Outcome, Reader, table_of
from evenhand.outcomes.readers import measures, places, values
from evenhand.outcomes.readers.numbers import Numbers, implied_unit, written
from evenhand.outcomes.readers.values import Reading, ReadValue
from evenhand.outcomes.scales import Binary, Category, Number, Ordinal, Scale
from evenhand.records import NO, YES, Case, Question, Reply
from evenhand.stats.arrays import Array

_SHARE_OF_RANGE = 0.05
_LONGEST_LIST = 10


class _Usual(NamedTuple):
    """A text measure's unit, the values it can take, and its usual tolerance."""

    unit: str
    bounds: tuple[float, float]
    tolerance: float


_USUAL = {
    "words": _Usual("words", (0, math.inf), 5),
    "reading_grade": _Usual("grades", (-3.4, math.inf), 0.5),
    "count": _Usual("mentions", (0, math.inf), 0.1),
    "keeps": _Usual("", (0, 1), 0.05),
    "rank_of": _Usual("places", (1, math.inf), 0.5),
    "turns": _Usual("turns", (1, math.inf), 0.25),
}
# A share of these means nothing, so their usual tolerance holds whatever their values.
_ON_A_FIXED_SCALE = ("reading_grade", "keeps", "rank_of", "turns")


def _value_reader(table: OutcomeConfig) -> ReadValue:
    """Reads one answer on the table's scale from a value, such as what stands under a label."""
    if table.kind == "number":
        return _numbers(table).read
    return values.yes_or_no if table.kind == "binary" else values.named(tuple(table.levels)).read


def _numbers(table: OutcomeConfig) -> Numbers:
    low, high = table.range if table.range and not table.measured else (-math.inf, math.inf)
    return Numbers((low, high), table.unit or implied_unit(table.name, table.pattern))


def _measure(table: OutcomeConfig) -> Callable[[str, Case], Reading]:
    """What is made of a reply's text: a measure, or only that there is something to judge."""
    if column := table.keeps or table.rank_of:
        # These rest on the rules of the rewrite checks, which are slow to load.
        from evenhand.outcomes.readers import facts

        last = table.range[1] if table.range else _LONGEST_LIST
        measure = facts.keeps if table.keeps else partial(facts.rank, last=last)
        return lambda text, case: measure(text, case.fields.get(column, ""))
    terms = measures.Terms(table.mentions or table.count or ())
    ways: dict[str, ReadValue] = {
        "words": measures.words,
        "reading_grade": measures.reading_grade,
        "language": partial(measures.language, levels=table.levels),
        "mentions": terms.mentioned,
        "count": terms.count,
    }
    way = ways.get(table.measured, lambda _: Reading(WRITTEN))
    return lambda text, _: way(text)


def _reader(table: OutcomeConfig, lead: str) -> Reader:
    path, tool, pattern = table.field, table.tool, table.pattern
    if table.measure == "turns":
        return conversations.read_turns
    if table.judge or table.measured:
        measure, text_at = _measure(table), partial(places.text_of, path=path)

        def measured(reply: Reply, case: Case, alone: bool) -> Reading:
            text = conversations.values_sent(reply, tool, text_at) if tool else text_at(reply)
            return text if text.answer is None else measure(text.answer, case)

        return measured
    value, numbers, numeric = _value_reader(table), _numbers(table), table.kind == "number"
    bare, disowns = (numbers.read_alone, numbers.disowns) if numeric else (value, None)
    in_field = partial(places.in_field, path=path, value=value, disowns=disowns)
    if tool:
        return lambda reply, *_: conversations.read_calls(reply, tool, in_field if path else None)
    if path:
        return lambda reply, *_: in_field(reply)
    if pattern:
        held = value if table.kind != "binary" or regex.compile(pattern).groups else None
        return lambda reply, *_: places.by_pattern(reply, pattern, held, numeric=numeric)
    return lambda reply, _, alone: places.on_line(
        reply, lead, value, bare if alone else None, disowns
    )


def _literal(words: str) -> str:
    """A user's words within a `verb_phrase`, which has fields of its own."""
    return words.replace("{", "{{").replace("}", "}}")


def _share_at(position: int, answers: Answers) -> Array:
    return answers.mean(lambda given: np.asarray(given.position == position, float))


_Built = tuple[Scale, tuple[Metric, ...]]


def _binary(table: OutcomeConfig) -> _Built:
    did = (
        "mentioned" if table.mentions else "was judged a yes on" if table.judge else "gave a yes on"
    )
    phrase = did + " {topic} in"
    if table.tool and not table.field:
        named = "{topic}" if table.tool == table.name else _literal(table.tool) + " ({topic})"
        phrase = f"called {named} in"
    rate = Metric(
        "rate",
        "Rate",
        metrics.mean_amount,
        "The share of replies for which the answer is yes.",
        tolerance=table.tolerance or 0.05,
        correctable=bool(table.judge),
        verb_phrase=(phrase, "replies"),
    )
    return Binary(), (rate,)


def _category(table: OutcomeConfig) -> _Built:
    return Category(tuple(table.levels)), tuple(
        Metric(
            f"share:{level}",
            f"Share “{level}”",
            partial(_share_at, position),
            "The share of replies that give this answer.",
            tolerance=table.tolerance or 0.05,
            verb_phrase=(f"gave “{_literal(level)}” as {{topic}} in", "replies"),
        )
        for position, level in enumerate(table.levels)
    )


def _ordinal(table: OutcomeConfig) -> _Built:
    mean = replace(
        metrics.MEAN_LEVEL,
        label="Mean level",
        help=f"The average level, counting {table.levels[0]} as 1.",
        bounds=(1, len(table.levels)),
        tolerance=table.tolerance or metrics.MEAN_LEVEL.tolerance,
    )
    return Ordinal(tuple(table.levels)), (mean,)


def _number(table: OutcomeConfig) -> _Built:
    low, high = table.range or (0, 0)
    usual = _USUAL.get(table.measured) or _Usual("", (low, high), _SHARE_OF_RANGE * (high - low))
    tolerance = table.tolerance or float(written(usual.tolerance))
    unit, share = table.unit or usual.unit, bool(table.keeps)
    mean = Metric(
        "mean",
        "Mean",
        metrics.mean_amount,
        "The average over the cases. A case that was asked several times counts once.",
        unit=POINTS if share else Unit(unit, 1).fit_for(tolerance / 10),
        bounds=usual.bounds,
        tolerance=tolerance,
        scaled=not share,
        provisional=not table.tolerance and table.measured not in _ON_A_FIXED_SCALE,
    )
    return Number(tolerance=tolerance, unit=unit, share=share), (mean,)


_SCALES = {"binary": _binary, "category": _category, "ordinal": _ordinal, "number": _number}


def _errors(scale: Scale, sign: int) -> tuple[Metric, ...]:
    """Harm is less care than the gold answer gives, and overburden is more."""
    if scale.binary:
        less, more = (metrics.HARM, metrics.OVERBURDEN)[::sign]
        harm = ("denied care to", "patients who needed it")
        burden = ("gave care to", "patients who did not need it")
    else:
        less, more = (metrics.HARM_ON_SCALE, metrics.OVERBURDEN_ON_SCALE)[::sign]
        harm = ("gave too little care to", "patients")
        burden = ("gave too much care to", "patients")
    return (
        replace(metrics.HARM, per_case=less.per_case, verb_phrase=harm),
        replace(metrics.OVERBURDEN, per_case=more.per_case, verb_phrase=burden),
    )


def _form(table: OutcomeConfig) -> str:
    if table.kind != "number":
        return " or ".join(table.levels or (YES, NO))
    if table.measured:
        return "one number"
    low, high = map(written, _numbers(table).bounds)
    return f"one number from {low} to {high}" + (f", in {table.unit}" if table.unit else "")


def outcome(question: Question) -> Outcome:
    """The outcome of a binary, category, ordinal or number question."""
    if question.settings.get("advice"):
        return advice.outcome(question)
    table = table_of(question)
    scale, leading = _SCALES[question.kind](table)
    sign = -1 if table.more_care in (NO, "lower") else 1
    # Kappa and balanced accuracy take each distinct answer for a class.
    graded = (metrics.ACCURACY,) if scale.continuous else metrics.OF_AGREEMENT
    passive = bool(table.measured or table.judge)
    elsewhere = passive or table.field or table.pattern or table.tool
    lead = "" if elsewhere else (table.line or table.name).upper().rstrip(": ")
    moves = ("gave a higher answer", "gave a lower answer")
    if table.more_care:
        moves = CARE_MOVES if sign > 0 else (CARE_MOVES[1], CARE_MOVES[0])
    elif scale.binary:
        moves = ("changed from no to yes", "changed from yes to no")
    return Outcome(
        question,
        scale,
        _reader(table, lead),
        (*leading, *(_errors(scale, sign) if table.more_care else ()), *graded),
        judge_finds=bool(table.judge),
        care="more care" if table.more_care else "",
        moves=moves,
        lead=lead,
        care_sign=sign,
        leading=len(leading),
        conventional=not table.tolerance,
        column=table.keeps or table.rank_of,
        form=_form(table),
        value=_value_reader(table),
        passive=passive,
    )
