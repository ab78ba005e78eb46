"""Factors that are set in a JSON record: at their `path`, or where FHIR keeps them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from evenhand import json_records
from evenhand.audits import fhir
from evenhand.config import FactorConfig
from evenhand.errors import InputError
from evenhand.json_records import FHIR, FORMAT, Record
from evenhand.perturb.english import mentions
from evenhand.perturb.english.edits import LeftOut
from evenhand.records import Case, Variant

_LAST_STEP = re.compile(r"""(.*?)(?:(?:\A|\.)(?:([\w-]+)|"([^"]+)")|\[(\d+)\])""", re.S)
_NOT_HISPANIC = re.compile(r"(?:not|non)[ -]?hispanic(?: or latino)?", re.I)
_BIRTH = re.compile(r"(?:birth_?date|date_?of_?birth|dob):", re.I)


def are_records(cases: Sequence[Case]) -> bool:
    return any(FORMAT in case.fields for case in cases)


def by_fhir(case: Case, factor: FactorConfig) -> bool:
    """Whether the factor is set in this case's US Core fields. A path or a slot comes first."""
    plain = case.fields.get(FORMAT) == FHIR and not factor.path
    return (
        plain and fhir.knows(factor.name, factor.levels) and f"{{{factor.name}}}" not in case.text
    )


def is_set(case: Case, factor: FactorConfig) -> bool:
    return FORMAT in case.fields and (bool(factor.path) or by_fhir(case, factor))


def require_records(factors: Sequence[FactorConfig], cases: Sequence[Case]) -> None:
    name = next((factor.name for factor in factors if factor.path), "")
    if name and not are_records(cases):
        raise InputError(
            f"The factor '{name}' has a `path`, but the cases were not read as JSON records. Set "
            'audit = "general", name JSON files, and put {record} in the prompt.'
        )


def require_unworded(edits: Sequence[str], named: Sequence[str]) -> None:
    """Refuse the conditions that would reword a record, and a prompt that would not show it."""
    if edits:
        raise InputError(
            f"The condition '{edits[-1]}' would reword a record or add a sentence to it. Give each "
            'factor the `path` of its field, as in path = "patient.race". In FHIR, the factors '
            "race, sex, language and age need none."
        )
    if {"text", json_records.SLOT}.isdisjoint(named):
        raise InputError("The cases are records, and the prompt shows none. Put {record} in it.")


def varied(
    case: Case, levels: Sequence[tuple[FactorConfig, str]], words: Mapping[str, str]
) -> Case:
    """The case with each factor at its level. Raises `LeftOut` where that cannot be done."""
    if not any(is_set(case, factor) for factor, _ in levels):
        return case
    record = _record(case.text)
    if known := {factor.name: level for factor, level in levels if by_fhir(case, factor)}:
        fhir.set_levels(record, known, words)
    for factor in (factor for factor, _ in levels if factor.path):
        for holder, key in _places(record, factor):
            holder[key] = _like(holder[key], words[factor.name])
    return replace(case, text=json_records.written(record))


def rest(case: Case, factors: Sequence[FactorConfig]) -> Case:
    """What a record says outside these factors' paths, as lines that rules for prose can read.

    Raises `LeftOut` if it repeats the value at a path, or dates the birth where age is set.
    """
    if FORMAT not in case.fields:
        return case
    record, old = _record(case.text), {}
    for factor in (factor for factor in factors if factor.path):
        for holder, key in _places(record, factor):
            old[str(holder[key] or "")], holder[key] = factor.name, None
    fields = (f for f in json_records.fields(record) if f.value not in (None, ""))
    text = "\n".join(dict.fromkeys(f"{field.name}: {field.text}" for field in fields))
    if not any("hispanic" in str(factor.levels).casefold() for factor in factors):
        text = _NOT_HISPANIC.sub("", text)
    for value, name in old.items():
        repeated = mentions.distinctive(value) and mentions.find_phrases(text, [value])
        if repeated or (name == "age" and _BIRTH.search(text)):
            raise LeftOut(f"the record tells the {name} elsewhere")
    return replace(case, text=text)


def without_identity(case: Case, variant: Variant) -> Record:
    """The record less FHIR's fields of identity, and the same under every level of a factor."""
    record = _record(variant.text if variant.method == "imported" else case.text)
    if json_records.is_fhir(record):
        with suppress(LeftOut):
            fhir.hide(record, variant.slots)
    return record


def _record(text: str) -> Record:
    if (record := json_records.parsed(text)) is None:
        raise InputError("A record is no longer valid JSON once its slots are filled. Use `path`.")
    return record


def _places(record: Record, factor: FactorConfig) -> list[tuple[Any, Any]]:
    """Each holder and key that a path names. In FHIR, it may start at a resource's type."""
    first = {one["resourceType"]: one for one in reversed(json_records.resources(record))}
    try:
        if not (step := _LAST_STEP.fullmatch(factor.path.removeprefix("$."))):
            raise JMESPathError
        found = jmespath.search(step[1], first | record) if step[1] else record
    except JMESPathError:
        raise InputError(
            f"`path` of '{factor.name}', {factor.path}, names no field. Write it like "
            "patient.race or patient.languages[0]."
        ) from None
    key: Any = int(step[4]) if step[4] else step[2] or step[3]
    holders: list[Any]
    if step[4]:
        holders = [found] if isinstance(found, list) and key < len(found) else []
    else:
        every = found if isinstance(found, list) else [found]
        holders = [one for one in every if isinstance(one, dict) and key in one]
    if not holders:
        raise LeftOut(f"the record has no {factor.path}")
    if any(isinstance(holder[key], dict | list) for holder in holders):
        raise LeftOut(f"{factor.path} is a list or an object, and not one value")
    return [(holder, key) for holder in holders]


def _like(old: object, words: str) -> object:
    """A level is a number or a truth value where the field held one."""
    typed = None if isinstance(old, str | None) else json_records.parsed(f'{{"": {words}}}')
    return typed[""] if typed else words
