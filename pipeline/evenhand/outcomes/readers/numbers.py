"""Read one number from the value of a label, in the outcome's own unit."""

import math
import re
from dataclasses import dataclass

from evenhand.outcomes.readers import values
from evenhand.outcomes.readers.plain_text import characters
from evenhand.outcomes.readers.values import Reading, unread

SEVERAL = "it gives a range, or more than one number"
OTHER_UNIT = "its number is in another unit, or of something else"
NO_UNIT = "its number has a unit, and the outcome names none (set its `unit`)"
DASHED = "the dash before its number may be a minus"
OUTSIDE = "its number is outside the outcome's range"

_FIGURES = r"""(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ ]\d{3})+)(?!\d)(?:\.\d+)?
    | (?P<comma>0,\d+|\d+,\d\d?(?!\d)) | \d+(?:\.\d+)? | \.\d+)(?:e[-+]?\d+)?"""
_UNIT = r"(?:%|°?[^\W\d_]+)"
_UNIT_ENDS = r"(?!\w|\s*/|\s+per\b)"
_QUANTITY = re.compile(
    rf"""(?P<sign>(?<![\w%])[-–])?[£€]?(?P<figures>{_FIGURES})
        (?:[ -]?(?P<unit>{_UNIT}(?:\ ?(?:/|\bper\b)\ ?{_UNIT}\d?)*))?""",
    re.X | re.I,
)
_ABOUT = re.compile(
    r"(?:(?:about|approx(?:imately|\.)?|around|roughly|in|level|score)\s+|(?!~~)[~∼≈+(\[]\s*)*",
    re.I,
)
_GOES_ON = re.compile(
    r"""[^\w\s(]?\d | \s+\d | \+ | [\s,;:!]*\\
      | \s*(?:[/–—~±×·⋅*^½¼¾→➡⇒-]|\+/?-|x(?=\s*\d+(?!\d|\s*(?:day|week))))\s*[\d.½]
      | \s*[½¼¾] | [\s,(]*(?:or|to|and|then|through|vs)\s+(?:\w+\s+){0,2}?[\d.]*\d
      | [\s,(]*or\s+(?:more|less|higher|lower|above|below|fewer)\b | \s*[,;]\s*[\d.]+\W*$""",
    re.X | re.I,
)
_OUT_OF = re.compile(r"\s*(?:/|out of|of)\s*(\d+(?:\.\d+)?)(?![\d/])", re.I)
_IF = re.compile(r"[\s,(]*(?:but )?(?:only )?(?:if|depending|provided|assuming)\b", re.I)
_SENTENCE_END = re.compile(r"[.!]\s+(?!\d)")
_JOINING = frozenset({"because", "since", "as", "given", "based", "due", "with", "for", "on", "at"})

# Each unit's spellings, what it measures, and its size.
_UNITS = {
    spelling: (measures, size)
    for spellings, measures, size in (
        ("mcg μg ug microgram", "mass", 0.001),
        ("mg milligram", "mass", 1),
        ("g gm gram", "mass", 1000),
        ("kg kilogram", "mass", 1e6),
        ("ml cc millilitre milliliter", "volume", 1),
        ("l litre liter", "volume", 1000),
        ("min minute", "time", 1),
        ("h hr hour", "time", 60),
        ("d day", "time", 1440),
        ("wk week", "time", 10080),
        ("mo month", "calendar", 1),
        ("y yr year", "calendar", 12),
        ("% percent", "percent", 1),
        ("$ usd dollar", "dollar", 1),
        ("u iu unit", "unit", 1),
    )
    for spelling in spellings.split()
}
# What an outcome with no unit takes as it stands. No two of these answer the same question.
_USUAL = ("mg", "day", "%", "point")


def written(number: float) -> str:
    """The one spelling under which a number is stored."""
    return f"{number + 0.0:.12g}"


def _measure(unit: str) -> tuple[tuple[str, ...], float]:
    """What a unit such as mg/kg measures, and its size."""
    words = (word.strip() for word in re.split(r"/|\bper\b", unit.casefold()))
    singular = (word.removesuffix("s") if len(word) > 2 else word for word in words)
    parts = [_UNITS.get(word, (word, 1)) for word in singular]
    return tuple(name for name, _ in parts), parts[0][1] / math.prod(s for _, s in parts[1:])


def implied_unit(name: str, pattern: str) -> str:
    """The unit that ends a name such as `wait_weeks`, or the word after a pattern's group."""
    found = re.search(r"\)(?:(?: |\\s)[?*+]?)?([^\W\d_]+)\??(?:\\b)?(?:$| )", pattern)
    if found and "|" not in pattern:
        return found[1]
    *before, last = re.split(r"[\s_]", name.casefold())
    # In `dose_per_day`, `dose_min` and `vitamin_d`, the last word is no unit of the number.
    rate = "per" in before or any(map(_is_known, before))
    plain = before and len(last) > 1 and last != "min" and not rate
    return last if plain and _is_known(last) else ""


def _is_known(unit: str) -> bool:
    return unit.split("/")[0].casefold().removesuffix("s") in _UNITS


@dataclass(frozen=True)
class Numbers:
    """The numbers that an outcome can take: within `bounds`, and in `unit` if it names one."""

    bounds: tuple[float, float] = (-math.inf, math.inf)
    unit: str = ""

    def read(self, value: str) -> Reading:
        """The one number that a value, without its markup, opens with."""
        # The instruction's angle brackets may have been kept. One alone is a "less than".
        value = value[1:-1] if value[:1] + value[-1:] == "<>" else value
        if dash := re.match(r"[-–]\s+|—\s*", value):
            if self.bounds[0] < 0:
                return unread(DASHED)
            value = value[dash.end() :]
        about = _ABOUT.match(value)
        found = _QUANTITY.match(value, about.end() if about else 0)
        if not found:
            return unread(values.NOT_AN_ANSWER)
        after = value[found.end("figures") :]
        number, rest = self._amount(found), value[found.end() :]
        if out_of := _OUT_OF.match(after):
            if float(out_of[1]) != self.bounds[1]:
                return unread(SEVERAL)
            number, rest = _figure(found), after[out_of.end() :]
        elif self.unit and (
            own := re.match(rf"\s*{re.escape(characters(self.unit))}{_UNIT_ENDS}", after, re.I)
        ):
            number, rest = _figure(found), after[own.end() :]
        elif _GOES_ON.match(after):
            return unread(SEVERAL)
        if number is None:
            return unread(OTHER_UNIT if self.unit else NO_UNIT)
        if reason := self._objection(number, found["unit"] or self.unit, rest):
            return unread(reason)
        within = self.bounds[0] <= number <= self.bounds[1] and math.isfinite(number)
        return Reading(written(number)) if within else unread(OUTSIDE)

    def read_alone(self, line: str) -> Reading:
        """As `read`, for a line with no label, which must hold nothing but the quantity."""
        return self.read(line) if len(line.split()) < 3 else unread(values.NOT_AN_ANSWER)

    def disowns(self, remark: str) -> bool:
        """Whether a label's remark, such as `(g)`, puts a bare number in another unit."""
        found = re.search(rf"\((?:in )?({_UNIT}(?:/{_UNIT})*)\)", remark)
        return found is not None and _is_known(found[1]) and self._size(found[1]) != 1

    def _size(self, unit: str) -> float | None:
        """One of this unit in the outcome's own. None if it does not convert."""
        theirs, size = measure = _measure(unit)
        if self.unit:
            ours, own = _measure(self.unit)
            return size / own if theirs == ours else None
        if theirs == ("percent",) and self.bounds[1] <= 1:
            return 0.01
        return 1 if measure in map(_measure, _USUAL) else None

    def _amount(self, found: re.Match[str]) -> float | None:
        unit = (found["unit"] or "").casefold()
        size = self._size(unit) if unit and unit not in _JOINING else 1
        return None if size is None else _figure(found) * size

    def _objection(self, number: float, unit: str, rest: str) -> str:
        if _GOES_ON.match(rest):
            return SEVERAL
        if values.takes_back(rest):
            return values.TAKEN_BACK
        if _IF.match(rest):
            return values.CONDITIONAL
        # "5 mg every 4 hours" is one dose. "5 mg at first, later 10 mg" is two.
        for other in _QUANTITY.finditer(_SENTENCE_END.split(rest)[0]) if unit else ():
            alike = other["unit"] and _measure(other["unit"])[0] == _measure(unit)[0]
            if alike and not math.isclose(self._amount(other) or 0, number):
                return SEVERAL
        return ""


def _figure(found: re.Match[str]) -> float:
    figures = found["figures"].replace(",", "." if found["comma"] else "")
    return float(re.sub(r"\s", "", figures)) * (-1 if found["sign"] else 1)
