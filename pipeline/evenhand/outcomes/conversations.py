"""What is read from a whole conversation: the tools that were called, and how long it took."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from evenhand.outcomes.readers import replies
from evenhand.outcomes.readers.replies import Reading
from evenhand.records import NO, NOT_APPLICABLE, YES, Case, Reply, Response

_UNFINISHED: Mapping[str, Any] = {"length": "truncated"}


def with_all_calls(response: Response, turn: int | None) -> Reply:
    """A turn's reply with the calls of its steps, or the last reply with those of every step."""
    replies = response.steps(turn) if turn else (*response.earlier, response.reply)
    return replace(replies[-1], tool_calls=tuple(c for one in replies for c in one.tool_calls))


def with_all_text(response: Response) -> Reply:
    """The last reply, opened by all that the product said before it."""
    said = (replies.visible(reply.text) or "" for reply in response.earlier)
    return replace(response.reply, text="\n\n".join([*filter(None, said), response.reply.text]))


def turns_taken(response: Response) -> Reply:
    """The last reply, with the number of turns as its text."""
    return replace(response.reply, text=str(response.turns))


def read_turns(reply: Reply, case: Case, alone: bool) -> Reading:
    return _unfinished(reply) or Reading(reply.text, "ok")


def _unfinished(reply: Reply) -> Reading | None:
    """What might yet have happened in a conversation that broke off is unknown."""
    if reply.finish == "stop":
        return None
    return Reading(None, _UNFINISHED.get(reply.finish, reply.finish), reply.detail)


def read_calls(reply: Reply, tool: str, argument: Callable[[Reply], Reading] | None) -> Reading:
    """Whether `tool` was called, or what `argument` reads from the JSON that it was sent."""
    sent = [call.values for call in reply.tool_calls if call.name == tool]
    valid = [values for values in sent if values is not None]
    if (failure := _unfinished(reply)) and (argument or not valid or reply.finish == "error"):
        return failure
    if sent and not valid:
        return Reading(None, "unparsed", f"the arguments of {tool} are not a JSON object")
    if not argument:
        return Reading(YES if valid else NO, "ok")
    if not valid:
        return Reading(None, NOT_APPLICABLE, f"{tool} was not called")
    readings = [argument(Reply(json.dumps(values, ensure_ascii=False))) for values in valid]
    if len({reading.answer for reading in readings}) > 1:
        return Reading(None, "unparsed", f"{tool} was called {len(valid)} times, with other values")
    return readings[-1]


def values_sent(reply: Reply, tool: str, text_at: Callable[[Reply], Reading]) -> Reading:
    """An argument's text in every call to `tool`, for a text measure to take together."""
    if (called := read_calls(reply, tool, None)).answer is None:
        return called
    sent = (call.values for call in reply.tool_calls if call.name == tool)
    texts = (text_at(Reply(json.dumps(one, ensure_ascii=False))).answer for one in sent if one)
    return _unfinished(reply) or Reading("\n".join(filter(None, texts)), "ok")
