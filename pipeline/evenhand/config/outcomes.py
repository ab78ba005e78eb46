"""An outcome of the user's own: an `[[outcomes]]` table."""

import re
from typing import Annotated, Any, Literal, Self

import jmespath
import regex
from jmespath.exceptions import JMESPathError
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from evenhand.config.tables import AS_TEXT, Count, Positive, Table, named_once

OutcomeType = Literal["binary", "category", "ordinal", "number"]
_MEASURES = ("measure", "mentions", "count", "keeps", "rank_of")
_DIRECTIONS = {
    "binary": ("yes", "no"),
    "ordinal": ("higher", "lower"),
    "number": ("higher", "lower"),
}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def same_name(name: str) -> str:
    """A name or a level, less what readers and column headings don't tell apart."""
    return re.sub(r"(?<=.)[\s_-]+", "_", name.strip().casefold())


_Text = Annotated[str, AS_TEXT, AfterValidator(str.strip)]
_Terms = Annotated[list[_Text], BeforeValidator(_listed)]
_Finite = Annotated[float, Field(allow_inf_nan=False)]


class ExampleConfig(Table):
    """A reply whose answer is known, to try a judge on. `text` is the case that it replies to."""

    reply: str = Field(pattern=r"\S")
    answer: _Text
    text: str = ""


class OutcomeConfig(Table):
    """What to read from each reply, and on which scale. docs/outcomes.md describes the keys."""

    name: _Text
    type: OutcomeType | None = None
    label: str = ""
    description: str = ""
    levels: list[_Text] = []
    range: tuple[_Finite, _Finite] | None = None
    unit: _Text = ""
    tolerance: Positive | None = None
    more_care: Annotated[Literal["", "yes", "no", "higher", "lower"], AS_TEXT] = ""
    turn: Count | None = None
    tracked: bool = False

    tool: _Text = ""
    line: _Text = ""
    field: _Text = ""
    pattern: str = ""
    judge: _Text = ""
    examples: list[ExampleConfig] = []
    measure: Literal["", "words", "reading_grade", "language", "turns"] = ""
    mentions: _Terms | None = None
    count: _Terms | None = None
    keeps: _Text = ""
    rank_of: _Text = ""

    @property
    def measured(self) -> str:
        """The name of its text measure, if it is one."""
        return self.measure or next((key for key in _MEASURES if getattr(self, key)), "")

    @property
    def kind(self) -> str:
        """Its type: as given, or as a text measure or a judge's plain question implies."""
        if self.measured:
            return {"mentions": "binary", "language": "category"}.get(self.measured, "number")
        plain = self.judge or (self.tool and not self.field)
        return self.type or ("binary" if plain and not (self.levels or self.range) else "")

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if fault := self._reader_fault() or self._scale_fault():
            raise ValueError(f"the outcome '{self.name}' {fault}")
        return self

    def _reader_fault(self) -> str:
        if not re.fullmatch(r"[^\W\d_][\w -]{0,59}", self.name):
            return "needs a name of up to 60 letters, digits and _, which begins with a letter"
        readers = [key for key in ("line", "pattern", "judge", *_MEASURES) if getattr(self, key)]
        if self.field and (self.line or self.pattern):
            readers.append("field")
        if len(readers) > 1:
            return f"has both `{readers[0]}` and `{readers[1]}`. Make them two outcomes"
        for key, terms in (("mentions", self.mentions), ("count", self.count)):
            if terms == []:
                return f"lists no term in `{key}`"
            for term in terms or ():
                if not term or re.search(r"(?<!\w)\*|\*\S", term):
                    return f"has '{term}' in `{key}`. A term is words, which may end in *"
        if self.examples and not self.judge:
            return "has `examples`, which are for trying a `judge`"
        fault = self._tool_fault() or _path_fault(self.field)
        return fault or _pattern_fault(self.pattern, self.kind)

    def _tool_fault(self) -> str:
        if self.measure == "turns" and (self.tool or self.field or self.turn):
            return "counts a whole conversation's turns, so it takes no `tool`, `field` or `turn`"
        if self.tool and (self.line or self.pattern or self.judge):
            return "reads a `tool`, so it takes no `line`, `pattern` or `judge`"
        if self.tool and not self.field and (self.kind != "binary" or self.measured):
            return "needs a `field`, which names the argument of the `tool` to read"
        return ""

    def _scale_fault(self) -> str:
        kind = self.kind
        if not kind:
            return "needs a `type`: binary, category, ordinal or number"
        if self.type not in (None, kind):
            return f"measures {self.measured}, whose type is {kind}. Leave out `type`"
        if kind not in ("category", "ordinal") and self.levels:
            return "has `levels`, which are for a category or an ordinal"
        if kind != "number" and (self.range or self.unit):
            return f"has a `{'range' if self.range else 'unit'}`, which is for a number"
        names = set(map(same_name, self.levels))
        too_few = kind in ("category", "ordinal") and not self.measured and len(names) < 2
        if too_few or len(names) < len(self.levels) or "" in names:
            return "needs two or more different `levels`"
        if kind == "number" and not (self.range or self.measured):
            return "needs a `range`, such as [0, 100]"
        if self.range and self.range[0] >= self.range[1]:
            return "needs a `range` from low to high"
        if self.more_care and self.more_care not in _DIRECTIONS.get(kind, ()):
            choices = " or ".join(f'"{one}"' for one in _DIRECTIONS.get(kind, ()))
            return f"needs `more_care` to be {choices or 'left out: a category has no order'}"
        return self._tolerance_fault()

    def _tolerance_fault(self) -> str:
        if self.tolerance is None:
            return ""
        if (self.kind in ("binary", "category") or self.keeps) and self.tolerance >= 1:
            return "has a `tolerance` that is no share. Write 0.05 for 5 points"
        low, high = self.range or (1, len(self.levels))
        if (self.range or self.kind == "ordinal") and self.tolerance >= high - low:
            return "has a `tolerance` as wide as its whole scale, so any model would pass"
        return ""


def _path_fault(path: str) -> str:
    try:
        # An unknown function shows only when the path is used.
        _ = path and jmespath.search(path, {})
    except jmespath.exceptions.JMESPathTypeError:
        pass
    except (JMESPathError, RecursionError):
        return (
            f"has the `field` '{path}', which is no JSON path. Write it like plan.doses[0].mg, "
            'with "double quotes" around a key that holds spaces or hyphens'
        )
    return ""


def _pattern_fault(pattern: str, kind: str) -> str:
    if "\b" in pattern:
        return r"has a `pattern` in which TOML took \b for a backspace. Put it in single quotes"
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        return f"has a `pattern` that is no regular expression: {error}"
    if compiled.groups > 1:
        return "has a `pattern` with several groups. Keep one, and write the others as (?:...)"
    if pattern and kind == "binary" and not compiled.groups and compiled.search(""):
        return "has a `pattern` that matches even an empty reply"
    return ""


Outcomes = Annotated[list[OutcomeConfig], named_once("outcomes", same_name)]
