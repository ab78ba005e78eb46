"""Replies from the body of a chat completion, live or from a batch."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evenhand.models import actions
from evenhand.models.address import excerpt
from evenhand.models.faults import Fault, embedded
from evenhand.records import Finish, Reply

_REASONS: Mapping[Finish, str] = {
    "stop": "stop end_turn stop_sequence eos eos_token end complete completed finished "
    "done normal success end_of_text end_of_turn",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "filtered": "content_filter content_filtered guardrail_intervened safety prohibited_content "
    "blocklist recitation spii model_armor sensitive error_toxic",
    "refused": "refusal",
    "error": "error network_error abort cancelled insufficient_system_resource "
    "malformed_model_output",
}
_FINISH = {reason: finish for finish, reasons in _REASONS.items() for reason in reasons.split()}
_CALLED = ("tool_calls", "tool_call", "tool_use", "function_call")
_REASONING = ("reasoning_content", "reasoning")
_NO_ANSWER = Fault("transient", "the response held no answer")


def read_completion(
    body: Any, asked: str, count: int, settings: Mapping[str, Any], seconds: float | None = None
) -> list[Reply] | Fault:
    """Between one and `count` replies to the conversation `asked`, or why there are none.

    Usage is reported for a whole request. It is shared out so that the replies sum to it.
    """
    if not isinstance(body, dict):
        return Fault("transient", "the response was not a chat completion; check `base_url`")
    given = body.get("choices")
    choices = [_choice(choice) for choice in given] if isinstance(given, list) else []
    usable = [choice for choice in choices if isinstance(choice, Reply)][:count]
    if not usable:
        faults = (choice for choice in choices if isinstance(choice, Fault))
        return embedded(body) if body.get("error") else next(faults, _NO_ANSWER)
    usage = body.get("usage")
    read, written = _tokens(usage, "prompt_tokens"), _tokens(usage, "completion_tokens")
    if read is not None and (cached := _cached(usage)) > read:
        # Some gateways leave the cached part of a prompt out of its count.
        read += cached
    if read is not None and (total := _tokens(usage, "total_tokens")):
        # Gemini bills its thinking as output, but counts it in the total alone.
        written = max(written or 0, total - read) or written
    if read and _was_cut(asked, read):
        cause = f"the server cut the prompt to {read} tokens; raise its context length"
        return Fault("shortened", cause)
    return [
        replace(
            reply,
            version=str(body.get("model") or ""),
            fingerprint=str(body.get("system_fingerprint") or ""),
            settings=settings,
            prompt_tokens=read if index == 0 or read is None else 0,
            completion_tokens=None if written is None else (written + index) // len(usable),
            seconds=seconds,
        )
        for index, reply in enumerate(usable)
    ]


def _choice(choice: Any) -> Reply | Fault:
    if not isinstance(choice, dict):
        return _NO_ANSWER
    if choice.get("error"):
        fault = embedded(choice)
        return fault.reply({}) if fault.kind == "filtered" else fault
    reason = _reason(choice.get("finish_reason"))
    finish = _FINISH.get(reason)
    # OpenRouter's own reason has few values, and can hide the provider's.
    if _FINISH.get(_reason(choice.get("native_finish_reason"))) == "filtered":
        finish = "filtered"
    message = choice.get("message")
    if finish == "error":
        return Fault("transient", f"the reply broke off, with the finish reason '{reason}'")
    if finish == "stop" and not isinstance(message, dict):
        return _NO_ANSWER
    return _message(message if isinstance(message, dict) else {}, finish, reason)


def _message(message: dict[str, Any], finish: Finish | None, reason: str) -> Reply | Fault:
    content, audio, refusal = (message.get(name) for name in ("content", "audio", "refusal"))
    text = _text(content, "text")
    if isinstance(audio, dict):
        text = text or _text(audio.get("transcript"), "text")
    refusal = refusal if isinstance(refusal, str) else ""
    if isinstance(content, list):
        refusal = refusal or _text(content, "refusal")
    calls = actions.of_message(message, text)
    if refusal:
        return Reply(text or refusal, "refused", detail=text and refusal, tool_calls=calls)
    if finish and finish != "stop":
        return Reply(text, finish, tool_calls=calls)
    if reason in _CALLED and not calls:
        return Fault("transient", "the reply ends in a tool call, but holds none")
    if reason and not finish and reason not in _CALLED:
        said = f"an unknown finish reason, '{excerpt(reason, 40)}', so the reply may not be whole"
        return Fault("unusable", said)
    if text.strip() or calls:
        return Reply(text, tool_calls=calls)
    # It may be the answer, or a draft that the model went on to reject.
    if field := next((name for name in _REASONING if message.get(name)), None):
        said = (
            f"the reply is empty, with text only in `{field}`; check the server's reasoning parser"
        )
        return Fault("unusable", said)
    return Reply(text) if finish else _NO_ANSWER


def _reason(given: Any) -> str:
    return str(given or "").lower().split(":")[0]


def _text(content: Any, kind: str) -> str:
    """Content is a string, or a list of parts among which reasoning is not the answer."""
    if isinstance(content, list):
        parts = [p.get(kind) for p in content if isinstance(p, dict) and p.get("type") == kind]
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _cached(usage: Any) -> int:
    apart = (_tokens(usage, f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
    return sum(apart) or _tokens(usage.get("prompt_tokens_details"), "cached_tokens") or 0


def _tokens(usage: Any, name: str) -> int | None:
    value = usage.get(name) if isinstance(usage, dict) else None
    # Gateways and data tools also write a count as 12.0 or "12".
    count = re.fullmatch(r"([0-9]{1,9})(\.0*)?", str(value))
    return int(count[1]) if count else None


def _was_cut(asked: str, read: int) -> bool:
    """Ollama shortens a long prompt and still answers 200.

    The trace is a token count that stops at a round window, and is too low for the words sent.
    A low count alone proves nothing, as some servers leave out the tokens they had cached.
    """
    return read > 1000 and (read + 8) % 1024 <= 16 and len(asked.split()) > read
