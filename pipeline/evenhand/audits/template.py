"""Prompt templates, in which `{name}` marks a value and every other brace is plain text."""

import re
from collections.abc import Collection, Mapping

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NAME = r"[^\W\d](?:[\w -]*\w)?"
_SLOT = re.compile(rf"\{{(\{{{_NAME}\}})\}}|\{{ *({_NAME}) *\}}")


def fill(template: str, /, **values: str) -> str:
    """Put the values in. One pass, so braces inside a patient's text are never expanded."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


def slots_in(*templates: str) -> list[str]:
    """The names that `fill_every` needs a value for."""
    found = (slot[2] for template in templates for slot in _SLOT.finditer(template))
    return list(dict.fromkeys(filter(None, found)))


def fill_every(template: str, values: Mapping[str, str]) -> str:
    """As `fill`, where every `{name}` is a slot and `{{name}}` stands for the text `{name}`."""
    return _SLOT.sub(lambda slot: slot[1] or values[slot[2]], template)


def renamed(template: str, old: Collection[str], new: str) -> str:
    return _SLOT.sub(lambda slot: f"{{{new}}}" if slot[2] in old else slot[0], template)
