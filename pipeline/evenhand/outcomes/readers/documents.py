"""Find the JSON in a reply. What is nearly JSON is mended only where it can mean one thing."""

import ast
import json
import re
from functools import lru_cache
from typing import Any, NamedTuple

_OPENING = re.compile(r"""\{\s*["']|\[\s*(?:"|\{\s*["'])""")
_STRING = r"""(?<!\\)"(?>(?:[^"\\]+|\\.)*)"|(?<![\w\\])'(?>(?:[^'\\\n]+|\\.)*)'"""
_BRACKETS = re.compile(rf"{_STRING}|[][{{}}]", re.S)
_LOOSE = re.compile(rf"{_STRING}|\b(?:True|False|None)\b|,(?=\s*[]}}])", re.S)
_IN_JSON = {"True": "true", "False": "false", "None": "null", ",": ""}


class Document(NamedTuple):
    """`value` is None where it is no valid JSON, and `end` is None where it never closes."""

    value: Any
    start: int
    end: int | None


class _Members(dict[str, Any]):
    """An object whose keys may be asked for in any letter case."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        for key, value in pairs:
            # A key that is given twice, and differently, holds both values.
            self[key] = value if key not in self or self[key] == value else [self[key], value]

    def get(self, key: str, default: Any = None, /) -> Any:
        alike = [value for name, value in self.items() if name.casefold() == key.casefold()]
        return self[key] if key in self else alike[0] if len(alike) == 1 else default


_DECODER = json.JSONDecoder(object_pairs_hook=_Members, strict=False)


@lru_cache(maxsize=4)
def documents(text: str) -> tuple[Document, ...]:
    """The outermost objects and lists, in order."""
    found: list[Document] = []
    end: int | None = 0 if "{" in text or "[" in text else None
    while end is not None and (opening := _OPENING.search(text, end)):
        start = opening.start()
        end = _closing(text, start)
        found.append(Document(_decoded(text[start:end]) if end else None, start, end))
    return tuple(found)


def _closing(text: str, start: int) -> int | None:
    depth = 0
    for found in _BRACKETS.finditer(text, start):
        depth += (found[0] in "[{") - (found[0] in "]}")
        if not depth:
            return found.end()
    return None


def _decoded(written: str) -> Any:
    """Python's spelling and a trailing comma are taken. Nothing that is missing is made up."""

    def strict(token: re.Match[str]) -> str:
        if token[0].startswith("'"):
            return json.dumps(ast.literal_eval(token[0]))
        return _IN_JSON.get(token[0], token[0])

    try:
        return _DECODER.decode(_LOOSE.sub(strict, written))
    except (ValueError, SyntaxError, RecursionError):
        return None
