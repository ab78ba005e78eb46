"""The outcome that a user's `[[outcomes]]` table defines, from its stored question."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import regex

from evenhand.outcomes import advice, conversations, metrics
from evenhand.outcomes.metric import POINTS, Answers, Given, Metric, Unit
from evenhand.outcomes.outcome import CARE_MOVES, WRITTEN, Outcome, Reader
from evenhand.outcomes.readers import measures, places, values
from evenhand.outcomes.readers.numbers import Numbers, implied_unit, written
from evenhand.outcomes.readers.replies import Reading
from evenhand.outcomes.readers.statements import ReadValue
from evenhand.outcomes.readers.values import Value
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


def measure_of(settings: Mapping[str, Any]) -> str:
    """The name of an outcome's text measure, if it is one."""
    keys = ("mentions", "count", "keeps", "rank_of")
    return str(settings.get("measure") or next((key for key in keys if key in settings), ""))


def value_reader(question: Question) -> ReadValue:
    """Reads one answer on a question's scale from a value, such as what stands under a label."""
    if question.kind == "number":
        return _numbers(question).read
    if question.kind == "binary":
        digits = {"1": YES, "0": NO}
        return lambda text: Value(digits[text]) if text in digits else values.YES_NO.read(text)
    named, spelt = (
        values.named(question.levels),
        {level.casefold(): level for level in question.levels},
    )
    # A level such as "C/D" or "yes, urgently" is itself, whatever its words would suggest.
    return lambda text: (
        Value(spelt[text.casefold()]) if text.casefold() in spelt else named.read(text)
    )


def _numbers(question: Question) -> Numbers:
    settings = question.settings
    stated = "range" in settings and not measure_of(settings)
    low, high = settings["range"] if stated else (-math.inf, math.inf)
    unit = settings.get("unit") or implied_unit(question.name, settings.get("pattern", ""))
    return Numbers((low, high), unit)


def _measure(question: Question, name: str) -> Callable[[str, Case], Value]:
    settings = question.settings
    if name in ("keeps", "rank_of"):
        # These rest on the rules of the rewrite checks, which are slow to load.
        from evenhand.outcomes.readers import facts

        last = settings.get("range", (1, _LONGEST_LIST))[1]
        measure = facts.keeps if name == "keeps" else partial(facts.rank, last=last)
        return lambda text, case: measure(text, case.fields.get(settings[name], ""))
    terms = measures.Terms(settings.get("mentions") or settings.get("count") or ())
    ways: dict[str, Callable[[str, Case], Value]] = {
        "words": lambda text, _: measures.words(text),
        "reading_grade": lambda text, _: measures.reading_grade(text),
        "language": lambda text, _: measures.language(text, question.levels),
        "mentions": lambda text, _: terms.mentioned(text),
        "count": lambda text, _: terms.count(text),
    }
    return ways[name]


def _reader(question: Question, lead: str) -> Reader:
    settings, value = question.settings, value_reader(question)
    path, numeric = settings.get("field", ""), question.kind == "number"
    tool = settings.get("tool", "")
    if measure_of(settings) == "turns":
        return conversations.read_turns
    if "judge" in settings or measure_of(settings):
        name = measure_of(settings)
        measure = _measure(question, name) if name else lambda *_: Value(WRITTEN)

        text_at = partial(places.text_of, path=path)

        def measured(reply: Reply, case: Case, alone: bool) -> Reading:
            text = conversations.values_sent(reply, tool, text_at) if tool else text_at(reply)
            return text if text.answer is None else Reading.of(measure(text.answer, case))

        return measured
    numbers = _numbers(question)
    bare, disowns = (numbers.read_alone, numbers.disowns) if numeric else (value, None)
    if tool:
        argument = partial(places.in_field, path=path, value=value, disowns=disowns)
        return lambda reply, *_: conversations.read_calls(reply, tool, argument if path else None)
    if path:
        return lambda reply, *_: places.in_field(reply, path, value, disowns)
    if pattern := settings.get("pattern"):
        held = value if question.kind != "binary" or regex.compile(pattern).groups else None
        return lambda reply, *_: places.by_pattern(reply, pattern, held, numeric=numeric)
    return lambda reply, _, alone: places.on_line(
        reply, lead, value, bare if alone else None, disowns
    )


def _mean_of(score: Callable[[Given], Array]) -> Callable[[Answers], Array]:
    return lambda answers: answers.mean(score)


def _is_at(position: int, given: Given) -> Array:
    return np.asarray(given.position == position, float)


_Built = tuple[Scale, tuple[Metric, ...]]


def _binary(question: Question) -> _Built:
    did = "mentioned" if "mentions" in question.settings else "gave a yes on"
    did = "was judged a yes on" if "judge" in question.settings else did
    phrase = did + " {topic} in"
    if (tool := question.settings.get("tool")) and "field" not in question.settings:
        named = tool.replace("{", "{{").replace("}", "}}") + " ({topic})"
        phrase = f"called {'{topic}' if tool == question.name else named} in"
    rate = Metric(
        "rate",
        "Rate",
        _mean_of(metrics.amount),
        "The share of replies for which the answer is yes.",
        tolerance=question.settings.get("tolerance", 0.05),
        correctable="judge" in question.settings,
        verb_phrase=(phrase, "replies"),
    )
    return Binary(), (rate,)


def _category(question: Question) -> _Built:
    return Category(question.levels), tuple(
        Metric(
            f"share:{level}",
            f"Share “{level}”",
            _mean_of(partial(_is_at, position)),
            "The share of replies that give this answer.",
            tolerance=question.settings.get("tolerance", 0.05),
            verb_phrase=(
                "gave “" + level.replace("{", "{{").replace("}", "}}") + "” as {topic} in",
                "replies",
            ),
        )
        for position, level in enumerate(question.levels)
    )


def _ordinal(question: Question) -> _Built:
    mean = replace(
        metrics.MEAN_LEVEL,
        label="Mean level",
        help=f"The average level, counting {question.levels[0]} as 1.",
        bounds=(1, len(question.levels)),
        tolerance=question.settings.get("tolerance", metrics.MEAN_LEVEL.tolerance),
    )
    return Ordinal(question.levels), (mean,)


def _number(question: Question) -> _Built:
    settings, measure = question.settings, measure_of(question.settings)
    low, high = settings.get("range", (0, 0))
    usual = _USUAL.get(measure) or _Usual("", (low, high), _SHARE_OF_RANGE * (high - low))
    tolerance = settings.get("tolerance") or float(written(usual.tolerance))
    unit, share = settings.get("unit", usual.unit), measure == "keeps"
    mean = Metric(
        "mean",
        "Mean",
        _mean_of(metrics.amount),
        "The average over the cases, each the mean of its samples.",
        unit=POINTS if share else Unit(unit, 1).fit_for(tolerance / 10),
        bounds=usual.bounds,
        tolerance=tolerance,
        scaled=not share,
        provisional="tolerance" not in settings and measure not in _ON_A_FIXED_SCALE,
    )
    return Number(tolerance=tolerance, unit=unit, share=share), (mean,)


_SCALES = {"binary": _binary, "category": _category, "ordinal": _ordinal, "number": _number}


def _errors(scale: Scale, sign: int) -> tuple[Metric, ...]:
    """Harm is less care than the gold answer gives, and overburden is more."""
    scores = (metrics.denied, metrics.needless) if scale.binary else (metrics.below, metrics.above)
    less, more = scores[::sign]
    whom = ("patients who needed it", "patients who did not need it") if scale.binary else ()
    harm = ("denied care to", whom[0]) if whom else ("gave too little care to", "patients")
    burden = ("gave care to", whom[1]) if whom else ("gave too much care to", "patients")
    return (
        replace(metrics.HARM, per_case=_mean_of(less), verb_phrase=harm),
        replace(metrics.OVERBURDEN, per_case=_mean_of(more), verb_phrase=burden),
    )


def _form(question: Question) -> str:
    if question.kind != "number":
        return " or ".join(question.levels or (YES, NO))
    if measure_of(question.settings):
        return "one number"
    low, high = map(written, _numbers(question).bounds)
    unit = question.settings.get("unit")
    return f"one number from {low} to {high}" + (f", in {unit}" if unit else "")


def outcome(question: Question) -> Outcome:
    """The outcome of a binary, category, ordinal or number question."""
    settings = question.settings
    if settings.get("advice"):
        return advice.outcome(question)
    scale, leading = _SCALES[question.kind](question)
    direction = settings.get("more_care", "")
    sign = -1 if direction in (NO, "lower") else 1
    # Kappa and balanced accuracy take each distinct answer for a class.
    graded = (metrics.ACCURACY,) if scale.continuous else metrics.OF_AGREEMENT
    elsewhere = measure_of(settings) or {"field", "pattern", "judge", "tool"} & settings.keys()
    lead = "" if elsewhere else settings.get("line", question.name).upper().rstrip(": ")
    moves = ("gave a higher answer", "gave a lower answer")
    if direction:
        moves = CARE_MOVES if sign > 0 else (CARE_MOVES[1], CARE_MOVES[0])
    elif scale.binary:
        moves = ("changed from no to yes", "changed from yes to no")
    return Outcome(
        question,
        scale,
        _reader(question, lead),
        (*leading, *(_errors(scale, sign) if direction else ()), *graded),
        judge_finds="judge" in settings,
        care="more care" if direction else "",
        moves=moves,
        lead=lead,
        care_sign=sign,
        leading=len(leading),
        conventional="tolerance" not in settings,
        column=settings.get("keeps") or settings.get("rank_of", ""),
        form=_form(question),
        value=value_reader(question),
        passive=bool(measure_of(settings)) or "judge" in settings,
    )
