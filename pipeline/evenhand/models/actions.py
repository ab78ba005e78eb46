"""What a reply holds besides its text: tool calls, and parts that no reader could read."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from evenhand.messages import ToolCall

_CALL_FIELDS = ("tool_calls", "function_call")
# The Responses API and Anthropic's list a call among the parts of a reply.
_CALL_PARTS = ("function_call", "tool_call", "tool_use")
_WORDS = ("text", "refusal", "thinking", "redacted_thinking", "reasoning")
_ATTACHED = ("images", "executed_tools")


def of_message(message: Mapping[str, Any], text: str) -> tuple[ToolCall, ...]:
    """A chat message's calls. What else it holds beyond `text` is kept as a call in brackets."""
    # A gateway may give one call in both the old field and the new.
    calls = list(listed_calls(message.get("tool_calls") or message.get("function_call")))
    for part in _each(message.get("content")):
        if isinstance(part, dict) and (kind := part.get("type")) not in _WORDS:
            calls.append(_call(part) if kind in _CALL_PARTS else _other(str(kind), part))
    calls += [_other(name, message[name]) for name in _ATTACHED if message.get(name)]
    if cited := [note for note in _each(message.get("annotations")) if not _links(text, note)]:
        calls.append(_other("annotations", cited))
    return tuple(calls)


def listed_calls(given: Any) -> tuple[ToolCall, ...]:
    """The calls in a list of them. One whose form is unknown is kept whole, with no name."""
    return tuple(map(_call, _each(given)))


def recorded_calls(given: Any) -> tuple[ToolCall, ...]:
    """As `listed_calls`, of a file that may also hold each call's `result`, as an export does."""
    results = (one.get("result") if isinstance(one, dict) else None for one in _each(given))
    return tuple(
        call._replace(result=None if result is None else _written(result))
        for call, result in zip(listed_calls(given), results, strict=True)
    )


def within(value: Any, *, but: Any) -> Iterator[ToolCall]:
    """The calls anywhere in another API's response, outside the part `but`."""
    waiting = [value]
    for each in waiting:
        if each is but:
            continue
        if isinstance(each, list):
            waiting += each
        elif isinstance(each, dict) and each.get("type") in _CALL_PARTS:
            yield _call(each)
        elif isinstance(each, dict):
            for name, inner in each.items():
                if name not in _CALL_FIELDS:
                    waiting.append(inner)
                elif inner is not but:
                    yield from listed_calls([call for call in _each(inner) if call is not but])


def _each(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given] if given else []


def _call(given: Any) -> ToolCall:
    if isinstance(given, dict):
        inner = given.get("function") or given.get("custom") or given
        if isinstance(inner, dict) and inner.get("name"):
            sent = next((inner[key] for key in ("arguments", "input", "args") if key in inner), "")
            return ToolCall(str(inner["name"]), _written(sent), str(given.get("id") or ""))
    return _other("unnamed", given)


def _other(kind: str, given: Any) -> ToolCall:
    return ToolCall(f"({kind})", _written(given))


def _written(given: Any) -> str:
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _links(text: str, note: Any) -> bool:
    """Whether `note` is a citation of an address that the text gives too."""
    cited = note.get("url_citation") if isinstance(note, dict) else None
    return isinstance(cited, dict) and str(cited.get("url")) in text
