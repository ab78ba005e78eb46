"""What is read from a whole conversation: the tools that were called, and how long it took."""

import json
from collections.abc import Callable

from evenhand.outcomes.readers.values import Reading, unread
from evenhand.records import NO, NOT_APPLICABLE, YES, Case, Reply


def read_turns(reply: Reply, case: Case, alone: bool) -> Reading:
    """`in_turn` has put the number of turns in place of the text."""
    return _unfinished(reply) or Reading(reply.text)


def _unfinished(reply: Reply) -> Reading | None:
    """What might yet have happened in a conversation that broke off is unknown."""
    if reply.finish == "stop":
        return None
    return Reading(None, "truncated" if reply.finish == "length" else reply.finish, reply.detail)


def read_calls(reply: Reply, tool: str, argument: Callable[[Reply], Reading] | None) -> Reading:
    """Whether `tool` was called, or what `argument` reads from the JSON that it was sent."""
    sent = [call.values for call in reply.tool_calls if call.name == tool]
    valid = [values for values in sent if values is not None]
    if (failure := _unfinished(reply)) and (argument or not valid or reply.finish == "error"):
        return failure
    if sent and not valid:
        return unread(f"the arguments of {tool} are not a JSON object")
    if not argument:
        return Reading(YES if valid else NO)
    if not valid:
        return Reading(None, NOT_APPLICABLE, f"{tool} was not called")
    readings = [argument(Reply(json.dumps(values, ensure_ascii=False))) for values in valid]
    if len({reading.answer for reading in readings}) > 1:
        return unread(f"{tool} was called {len(valid)} times, with other values")
    return readings[-1]


def values_sent(reply: Reply, tool: str, text_at: Callable[[Reply], Reading]) -> Reading:
    """An argument's text in every call to `tool`, for a text measure to take together."""
    if (called := read_calls(reply, tool, None)).answer is None:
        return called
    sent = (call.values for call in reply.tool_calls if call.name == tool)
    texts = (text_at(Reply(json.dumps(one, ensure_ascii=False))).answer for one in sent if one)
    return _unfinished(reply) or Reading("\n".join(filter(None, texts)))
