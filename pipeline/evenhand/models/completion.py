"""Replies from the body of a chat completion, live or from a batch."""

import re
from collections.abc import Mapping
from typing import Any

from evenhand.models.faults import Fault, classify
from evenhand.records import Finish, Reply

_FINISH: Mapping[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "filtered",
    "safety": "filtered",
    "prohibited_content": "filtered",
    "refusal": "refused",
    "error": "error",
    "abort": "error",
    "insufficient_system_resource": "error",
}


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
    usable = [(text, finish) for text, finish in choices if finish != "error"][:count]
    if not usable:
        if error := body.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            return classify(code if isinstance(code, int) and code >= 400 else 200, body)
        return Fault("transient", "the response held no answer")
    read, written = _tokens(body, "prompt_tokens"), _tokens(body, "completion_tokens")
    if read and _was_cut(asked, read):
        cause = f"the server cut the prompt to {read} tokens; raise its context length"
        return Fault("too_long", cause)
    return [
        Reply(
            text,
            finish,
            version=str(body.get("model") or ""),
            settings=settings,
            prompt_tokens=read if index == 0 or read is None else 0,
            completion_tokens=None if written is None else (written + index) // len(usable),
            seconds=seconds,
        )
        for index, (text, finish) in enumerate(usable)
    ]


def _choice(choice: Any) -> tuple[str, Finish]:
    if not isinstance(choice, dict):
        return "", "error"
    reason = str(choice.get("finish_reason")).lower().split(":")[0]
    finish = _FINISH.get(reason, "stop")
    message = choice.get("message")
    if not isinstance(message, dict):
        return "", "error" if finish == "stop" else finish
    text, refusal = _text(message.get("content"), "text"), message.get("refusal")
    refusal = refusal if isinstance(refusal, str) else ""
    if isinstance(message.get("content"), list):
        refusal = refusal or _text(message["content"], "refusal")
    return (text or refusal, "refused") if refusal else (text, finish)


def _text(content: Any, kind: str) -> str:
    """Content is a string, or a list of parts among which reasoning is not the answer."""
    if isinstance(content, list):
        parts = [p.get(kind) for p in content if isinstance(p, dict) and p.get("type") == kind]
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""


def _tokens(body: dict[str, Any], name: str) -> int | None:
    usage = body.get("usage")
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
