"""OpenAI's Responses API, as a translation to and from chat completions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from evenhand.config import ModelConfig
from evenhand.models.address import api_root
from evenhand.models.dialect import Dialect
from evenhand.models.faults import Fault
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

_ENDINGS = {"completed": "stop", "failed": "error", "cancelled": "error"}


class Responses(Dialect):
    """Each request holds its whole conversation and no item's id, since nothing is stored."""

    # A reply must come whole and at once, and owe nothing to another case's conversation.
    reserved = (*Dialect.reserved, "input", "background", "conversation", "previous_response_id")

    def __init__(self, config: ModelConfig, notify: Notify) -> None:
        super().__init__(config, notify)
        self._most = 1
        self._url = f"{api_root(config)}/responses"
        settings: dict[str, Any] = self._settings
        if "max_tokens" in settings:
            settings.setdefault("max_output_tokens", settings.pop("max_tokens"))
        if effort := settings.pop("reasoning_effort", None):
            settings["reasoning"] = {"effort": effort, **settings.get("reasoning", {})}

    def body(self, prompt: Prompt, sample: int, count: int = 1) -> dict[str, Any]:
        body = super().body(prompt, sample)
        body["input"] = [item for message in body.pop("messages") for item in _items(message)]
        if "json_schema" in body.get("response_format", ()):
            schema = {"type": "json_schema", **body.pop("response_format")["json_schema"]}
            body["text"] = {**body.get("text", {}), "format": schema}
        if "tools" in body:
            body["tools"] = list(map(_tool, body["tools"]))
        return body

    def read(
        self, body: Any, prompt: Prompt, count: int, settings: Mapping[str, Any], seconds: float
    ) -> list[Reply] | Fault:
        if not isinstance(body, dict):
            return Fault("transient", "the response was not JSON; check `base_url`")
        return super().read(as_completion(body), prompt, count, settings, seconds)

    def missing(self, fault: Fault) -> str:
        return f"{super().missing(fault)} If it has no Responses API, remove `api`."

    def adapt(self, fault: Fault, sent: dict[str, Any]) -> bool:
        said = (
            (item.get("role"), item.get("content", item.get("output"))) for item in sent["input"]
        )
        chat = sent | {"messages": [{"role": role, "content": text or ""} for role, text in said]}
        if "format" in sent.get("text", ()):
            chat["response_format"] = sent["text"]["format"]
            if fault.param.startswith("text.format"):
                fault = replace(fault, param="response_format")
        return super().adapt(fault, chat)


def _items(message: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        result = {"call_id": message["tool_call_id"], "output": message["content"]}
        yield {"type": "function_call_output", **result}
    elif message["content"] or not message.get("tool_calls"):
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    # Strict by default here, which would make the model fill in every optional argument.
    usual = {"type": "function", "strict": False, "parameters": None}
    return usual | tool["function"] if "function" in tool else tool


def as_completion(body: Any) -> Any:
    """A response as the chat completion that says the same. Any other body is left as it is."""
    if not isinstance(body, dict) or not isinstance(body.get("output"), list):
        return body
    if body.get("error"):
        return {"error": body["error"]}
    parts: list[Any] = []
    calls, reasoning = [], False
    for item in (item for item in body["output"] if isinstance(item, dict)):
        if item.get("type") == "function_call":
            calls.append(item | {"id": item.get("call_id")})
        elif item.get("type") == "reasoning":
            reasoning |= bool(item.get("content"))
        elif item.get("type") == "message" and isinstance(item.get("content"), list):
            parts += [{"type": "text", "text": "\n\n"}] * bool(parts)
            parts += map(_part, item["content"])
        else:
            # A search or another tool that the provider ran.
            parts.append(item)
    status, details = str(body.get("status") or ""), body.get("incomplete_details")
    why = details.get("reason") if isinstance(details, dict) else None
    message = {"content": parts, "tool_calls": calls, "reasoning": reasoning}
    usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
    return {
        "model": body.get("model"),
        "created": body.get("created_at"),
        "choices": [{"finish_reason": why or _ENDINGS.get(status, status), "message": message}],
        "usage": {
            "prompt_tokens": usage.get("input_tokens"),
            "completion_tokens": usage.get("output_tokens"),
        },
    }


def _part(part: Any) -> Any:
    is_text = isinstance(part, dict) and part.get("type") == "output_text"
    return part | {"type": "text"} if is_text else part
