"""A JSON API that is not OpenAI's: the user describes its request, and where its reply is."""

import json
import re
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from evenhand import json_records
from evenhand.config import ModelConfig
from evenhand.errors import InputError
from evenhand.models import actions
from evenhand.models.address import api_root, body_secrets, hide
from evenhand.models.base import as_one_text, chat_messages
from evenhand.models.dialect import Dialect
from evenhand.models.faults import Fault, embedded
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

_SLOT = re.compile(r"\{(\{\w+\}|\w+)\}")
_CARRY_THE_CASE = ("prompt", "text", "messages", json_records.SLOT)
_SLOTS = (*_CARRY_THE_CASE, "system", "conversation_id", "tools")
_LISTS = ("messages", "tools")
_CONVERSATION = "{conversation_id}"
_FIELDS_SHOWN = 12


class JsonApi(Dialect):
    """Building one raises an InputError for a faulty slot or path."""

    address_key = "url"

    def __init__(self, config: ModelConfig, notify: Notify) -> None:
        super().__init__(config, notify)
        self._most = 1
        self.declines_storage = False
        self._slots = _slots(config)
        self._own_ids = uuid.uuid4().hex
        self._drops_system = not self._slots & {"system", "prompt", "messages"}
        self._path = _path(config)

    def effective(self, prompt: Prompt, sample: int) -> dict[str, Any]:
        return {}

    def adapt(self, fault: Fault, sent: dict[str, Any]) -> bool:
        return False

    def url(self, prompt: Prompt, sample: int) -> str:
        return self._config.url.replace(_CONVERSATION, self._conversation_id(prompt, sample))

    def body(self, prompt: Prompt, sample: int, count: int = 1) -> dict[str, Any]:
        if prompt.system and self._drops_system:
            self._drops_system = False  # said once
            self.notify(
                f"The system message is not sent to {self._config.name}: its `body` has no "
                "{system}, {prompt} or {messages}."
            )
        # What has no slot of its own opens the text, so that nothing is lost.
        system = not self._slots & {"system", "messages"}
        earlier = not self._slots & {"messages", "conversation_id"}
        latest = as_one_text(prompt, system=False, earlier=earlier)
        turns = chat_messages(prompt)
        values: dict[str, Any] = {
            "prompt": as_one_text(prompt, system=system, earlier=earlier),
            "text": latest if prompt.earlier else prompt.text or latest,
            "messages": [t for t in turns if t["role"] != "system" or "system" not in self._slots],
            json_records.SLOT: prompt.text or latest,
            "tools": json.loads(prompt.tools or "[]"),
            "system": prompt.system,
            "conversation_id": self._conversation_id(prompt, sample),
        }

        def filled(text: str) -> Any:
            if text in ("{messages}", "{tools}"):
                return values[text[1:-1]]
            if text == "{record}":
                return json_records.as_value(values["record"])
            # In one pass, so that braces in a case are never taken for a slot.
            return _SLOT.sub(lambda slot: values[slot[1]], text)

        body: dict[str, Any] = _each_text(self._config.body, filled)
        return body

    def _conversation_id(self, prompt: Prompt, sample: int) -> str:
        # A judge's or a rewriter's prompt is a conversation by itself.
        whose = prompt.conversation or ascii([self._own_ids, prompt.messages])
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{whose} {sample}"))

    def read(
        self, body: Any, prompt: Prompt, count: int, settings: Mapping[str, Any], seconds: float
    ) -> list[Reply] | Fault:
        if not isinstance(body, dict | list) and self._config.reply != "@":
            return Fault("transient", "the response was not a JSON object; check `url`")
        try:
            found = self._path.search(body)
        except JMESPathError:
            found = None
        if found in (None, "") and isinstance(body, dict) and body.get("error"):
            fault = embedded(body)
            return replace(fault, message=hide(fault.message, *body_secrets(self._config)))
        # A call that `reply` points into is read, and so is not lost.
        calls = tuple(
            call
            for call in actions.within(body, but=found)
            if not found or found not in (call.name, call.arguments)
        )
        if found is None and calls:
            found = ""
        if found is None:
            there = ", ".join(_fields(body)[:_FIELDS_SHOWN]) or "no value"
            return Fault("misshapen", f"nothing at {self._config.reply}; the response has {there}")
        text = found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
        return [Reply(text, version=self._config.version, seconds=seconds, tool_calls=calls)]

    def missing(self, fault: Fault) -> str:
        return f"Nothing takes a POST at {api_root(self._config)} ({fault}). Check `url`."


def identity(config: ModelConfig, prompt: Prompt) -> list[object]:
    """What can change an answer. It raises for a faulty slot or path, so a dry run finds those."""
    # A service that keeps the history knows nothing of a turn taken from another run.
    own = prompt.conversation if "conversation_id" in _slots(config) else ""
    return ["http", config.url, config.body, _path(config).expression, prompt.text, own]


def unsent(config: ModelConfig) -> set[str]:
    slots = _slots(config)
    if "messages" in slots:
        return set()
    # A service that keeps the history holds only the turns that it answered itself.
    history = {"history"} if "conversation_id" in slots else set()
    return {"tools"} | history | (set() if "prompt" in slots else {"prompt", "system"} - slots)


def _path(config: ModelConfig) -> ParsedResult:
    try:
        return jmespath.compile(config.reply)
    except JMESPathError:
        raise InputError(
            f"`reply` of {config.name}, {config.reply}, is not a JSON path. Write it like "
            'data.draft, outputs[0].text or data."first-draft".'
        ) from None


def _slots(config: ModelConfig) -> set[str]:
    """The slots in a model's `body` and `url`. Raises if one of them cannot be filled."""
    found = set(_SLOT.findall(config.url))
    if found - {"conversation_id"}:
        raise InputError(f"The only slot that `url` of {config.name} may hold is {_CONVERSATION}.")
    where = f"`body` of {config.name}"

    def look(text: str) -> None:
        for name in _SLOT.findall(text):
            if name not in _SLOTS:
                known = ", ".join(f"{{{slot}}}" for slot in _SLOTS)
                raise InputError(f"{where} has the slot {{{name}}}. Choose from {known}.")
            if name in _LISTS and text != f"{{{name}}}":
                raise InputError(f"In {where}, {{{name}}} is a list. Give it a value to itself.")
            found.add(name)

    _each_text(config.body, look)
    if found.isdisjoint(_CARRY_THE_CASE):
        raise InputError(
            f"{where} would send no case. Put {{prompt}}, {{text}} or {{messages}} in it."
        )
    return found


def _each_text(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {name: _each_text(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [_each_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def _fields(value: Any, path: str = "") -> list[str]:
    """The paths to a response's values. The values may be a patient's, and are not shown."""
    if isinstance(value, dict):
        inner = (_fields(each, f"{path}.{name}".lstrip(".")) for name, each in value.items())
        return [field for fields in inner for field in fields]
    if isinstance(value, list) and value:
        return _fields(value[0], f"{path}[0]")
    return [] if value is None else [path]
