"""Stand-ins such as `[name A]`, lettered in the order in which a case brings them up.

A letter owes nothing to the value behind it, so no search through all SSNs leads back. It is the
same each time that the case is read, and suggests no race or gender.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from string import ascii_uppercase

from evenhand import json_records
from evenhand.identifiers import in_records
from evenhand.identifiers.forms import ADDRESS, BIRTH, NAME, PHONE, PHOTO, RECORD, SSN, find
from evenhand.identifiers.names import PARTICLES

_TOKEN = re.compile(r"\w+(?:(?:-|['’](?![sS]\b))\w+)*")
_NUMBER = re.compile(r"(?<![\w.])\w+(?:[-/]\w+)*(?!\.?\w)")
_STAND_IN = re.compile(rf"\[({NAME}|{RECORD}|{BIRTH}|{PHONE}|(?:e-mail )?address|{SSN}) [A-Z]+\b")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d")
_TITLE = re.compile(r"\b(?:mrs?|ms|mx|miss)\.? ?\Z", re.I)
_EPONYM = re.compile(r"(?:['’]s?)? (?:disease|syndrome|sign|test|score|palsy|criteria)\b", re.I)
# Alone, these more often state a race, a finding or a date than a name.
_WORDS = "white black brown green gray grey young long short low small strong may will april june"
_ALSO_WORDS = frozenset(_WORDS.split())


def _key(written: str) -> str:
    return re.sub(r"[\W_]", "", written.casefold())


def _letters(number: int) -> str:
    more, last = divmod(number, len(ascii_uppercase))
    return (_letters(more - 1) if more else "") + ascii_uppercase[last]


class StandIns:
    """One case's stand-ins. Have it `learn` all of the case's texts before it `replaces` any."""

    def __init__(self, made_up: Collection[str] = ()) -> None:
        self._made_up = made_up
        self._known: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()
        self._name_words: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        self._streets: dict[str, str] = {}
        self._ids: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._known)

    def learn(self, text: str, label: str = "") -> None:
        for kind, written, _ in in_records.values(text, label, self._made_up):
            self.add(kind, written)

    def add(self, kind: str, written: str) -> str:
        """The stand-in for this identifier, which is new if the identifier is."""
        words = [word.casefold() for word in _TOKEN.findall(written) if len(word) > 1]
        key = _key(written)[-10:] if kind == PHONE else _key(written)
        if kind == NAME:
            key = " ".join(sorted(words))
            if len(whose := {self._name_words.get(word, "") for word in words}) == 1 and any(whose):
                self._known.setdefault((kind, key), whose.pop())
        if (kind, key) not in self._known:
            # The year stays, since it may be all that gives the patient's age.
            year = _YEAR.search(written) if kind == BIRTH else None
            when = f" in {year[0]}" if year else ""
            self._known[kind, key] = f"[{kind} {_letters(self._counts[kind])}{when}]"
            self._counts[kind] += 1
        stand_in = self._known[kind, key]
        if kind == NAME:
            for word in set(words) - PARTICLES:
                self._name_words.setdefault(word, stand_in)
        elif kind == ADDRESS and " " in written:
            self._streets[written] = stand_in
        elif len(key) >= 5:
            self._numbers.setdefault(key, stand_in)
        return stand_in

    def knows(self, name: str) -> bool:
        """Whether a case's id holds one of its numbers or a whole name, as a file's name may."""
        words = {word.casefold() for word in re.split(r"[\s_,.-]+", name)}
        numbers = {_key(part) for part in (name, *name.split("_"), *words)}
        named = words & self._name_words.keys()
        return bool(numbers & self._numbers.keys()) or len(named) > 1

    def replaces(self, text: str, label: str = "") -> str:
        """The text with a stand-in for each identifier, and for each bare mention of one."""
        self.learn(text, label)
        if (record := json_records.parsed(text)) is None:
            return self._in_text(text, label)
        before = json_records.written(record)
        fields = json_records.fields(record)
        for field in fields:
            self._in_field(field)
        for field in fields if self._ids else ():
            if field.name in ("reference", "fullUrl", "url") and field.key in field.parent:
                steps = re.split(r"([/:#=])", str(field.value))
                field.rewrite("".join(self._ids.get(step, step) for step in steps))
        return text if (after := json_records.written(record)) == before else after

    def _in_field(self, field: json_records.Field) -> None:
        """FHIR takes no stand-in for an id, a date, a number or a picture."""
        if isinstance(field.holder, dict) and field.key not in field.holder:
            return
        kind, value = in_records.kind_of(field), str(field.value)
        if not kind or value in self._made_up:
            if (label := in_records.label_of(field)) is not None and (text := field.text):
                field.rewrite(self._in_text(text, label))
        elif field.name == "id":
            new = f"{in_records.NEW_ID}{len(self._ids) + 1:012}"
            field.rewrite(self._ids.setdefault(value, new))
        elif kind == BIRTH:
            year = _YEAR.search(value)
            field.rewrite(year[0] if year else self.add(kind, value))
        elif kind == PHOTO:
            del field.parent[field.name]
            field.parent["title"] = self.add(kind, value)
        else:
            field.holder[field.key] = self.add(kind, value) if isinstance(field.value, str) else 0

    def _in_text(self, text: str, label: str) -> str:
        pieces, at = [], 0
        for start, end, kind in find(text, label, self._made_up):
            stand_in = self.add(kind, text[start:end])
            # A number in JSON has no quotation marks, and its stand-in needs them.
            if text.endswith(('":', '": '), 0, start) and text[start:end].isdigit():
                stand_in = f'"{stand_in}"'
            pieces += [self._mentions(text[at:start]), stand_in]
            at = end
        return "".join([*pieces, self._mentions(text[at:])])

    def _mentions(self, text: str) -> str:
        for street, stand_in in self._streets.items():
            text = text.replace(street, stand_in)
        if self._name_words:
            text = self._names(text)
        if self._numbers:
            text = _NUMBER.sub(lambda one: self._numbers.get(_key(one[0]), one[0]), text)
        return text

    def _names(self, text: str) -> str:
        runs: list[list[re.Match[str]]] = []
        for word in _TOKEN.finditer(text):
            if word[0].casefold() in self._name_words and not word[0].islower():
                if runs and text[runs[-1][-1].end() : word.start()] == " ":
                    runs[-1].append(word)
                else:
                    runs.append([word])
        pieces, at = [], 0
        for run in runs:
            start, end, first = run[0].start(), run[-1].end(), run[0][0].casefold()
            sure = len(run) > 1 or _TITLE.search(text, max(0, start - 6), start)
            if sure or not (first in _ALSO_WORDS or _EPONYM.match(text, end)):
                pieces += [text[at:start], self._name_words[first]]
                at = end
        return "".join([*pieces, text[at:]])


def alike(one: str, other: str) -> bool:
    """Whether two texts differ in nothing but which stand-ins they hold."""
    return _STAND_IN.sub(r"\1", one) == _STAND_IN.sub(r"\1", other)


def scrubbed(note: str, known: Iterable[tuple[str, str]] = ()) -> str:
    """Someone's note without its identifiers, its long numbers, or any mention of the `known`."""
    stand_ins, typed, words = StandIns(), _key(note), set(_TOKEN.findall(note.casefold()))
    numbers = ((RECORD, word) for word in words if re.search(r"\d{6}", word))
    for kind, written in sorted({*known, *numbers}):
        named = kind == NAME and words.intersection(_TOKEN.findall(written.casefold()))
        if named or _key(written) in typed:
            stand_ins.add(kind, written)
    return stand_ins.replaces(note)
