"""A chat request's body, and how it changes when an endpoint rejects part of it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from evenhand.config import ModelConfig, without_secrets
from evenhand.errors import InputError
from evenhand.models.address import api_root
from evenhand.models.base import chat_messages
from evenhand.models.completion import read_completion
from evenhand.models.faults import Fault
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

_MOST_CHOICES = 128  # OpenAI's limit on `n`

# The least consequential first, since one message may name several.
_NAMED = {
    "n": r"(?<![\w\\])n(?![\w/])|candidate_?count|multiple candidates|one completion choice",
    "max_tokens": r"\bmax_tokens\b",
    "max_completion_tokens": r"\bmax_completion_tokens\b",
    "logprobs": r"logprobs\b",
    "seed": r"(\b|_)seed\b",
    "temperature": r"\btemperature\b",
}
_SYSTEM_ROLE = re.compile(
    r"role.{0,40}\bsystem\b|\b(system|developer) (role|message|prompt|instruction)"
    r"|roles must alternate",
    re.IGNORECASE,
)
_STORE = re.compile(r"""^store$|['"`.]store\b|\bstore:|: store\b""")
_SCHEMA = re.compile(r"response_?format|schema|structured output|json mode|grammar", re.IGNORECASE)

# Batch files refer to these by position: append only.
ADAPTABLE = (
    "n",
    "max_tokens",
    "max_completion_tokens",
    "logprobs",
    "seed",
    "temperature",
    "system",
    "structured",
    "store",
)


class Dialect:
    """The settings that one model is known to take. Only settings that the user gave are sent.

    Besides them goes `store: false`, as an OpenAI project may otherwise keep patients' text.
    """

    address_key = "base_url"
    reserved: tuple[str, ...] = ("model", "messages", "n", "stream")

    def __init__(self, config: ModelConfig, notify: Notify) -> None:
        for name in (*self.reserved, *["response_format"] * config.structured):
            if name in config.extra_body:
                raise InputError(f"`extra_body` of {config.name} cannot set `{name}`. Remove it.")
        self._config, self.notify = config, notify
        given = {
            "temperature": config.temperature,
            "max_tokens": config.max_tokens,
            "seed": config.seed,
            "reasoning_effort": config.reasoning_effort or None,
        }
        self._settings = {k: v for k, v in given.items() if v is not None} | config.extra_body
        self._rejected: list[str] = []
        self._most = _MOST_CHOICES
        self._schema_taken = False
        self.declines_storage = "store" not in config.extra_body
        self._url = f"{api_root(config)}/chat/completions"

    @property
    def choices(self) -> int:
        """How many samples one request may ask for. Each seeded sample needs its own seed."""
        return 1 if "seed" in self._settings else self._most

    @property
    def given_up(self) -> list[str]:
        dropped = {"n": self._most == 1, "store": not self.declines_storage}
        return [*self._rejected, *(name for name, gone in dropped.items() if gone)]

    def settings(self, sample: int) -> dict[str, Any]:
        settings = dict(self._settings)
        if isinstance(seed := settings.get("seed"), int):
            settings["seed"] = seed + sample
        return settings

    def effective(self, prompt: Prompt, sample: int) -> dict[str, Any]:
        """The settings to record with a reply."""
        shown: dict[str, Any] = without_secrets(self.settings(sample))
        if self._structures(prompt):
            shown["structured"] = True
        return shown | ({"rejected": [*self._rejected]} if self._rejected else {})

    def _structures(self, prompt: Prompt) -> bool:
        return (
            self._config.structured and bool(prompt.schema) and "structured" not in self._rejected
        )

    def url(self, prompt: Prompt, sample: int) -> str:
        return self._url

    def body(self, prompt: Prompt, sample: int, count: int = 1) -> dict[str, Any]:
        messages = chat_messages(prompt, system_role="system" not in self._rejected)
        body = {"model": self._config.model, "messages": messages} | self.settings(sample)
        if self.declines_storage:
            body["store"] = False
        if prompt.tools:
            body["tools"] = [*json.loads(prompt.tools), *body.get("tools", ())]
        if self._structures(prompt):
            schema = {"name": "answer", "strict": True, "schema": json.loads(prompt.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body | {"n": count} if count > 1 else body

    def read(
        self, body: Any, prompt: Prompt, count: int, settings: Mapping[str, Any], seconds: float
    ) -> list[Reply] | Fault:
        """Up to `count` replies from a response's `body`, or why there are none."""
        asked = "\n".join(turn.content for turn in prompt.messages)
        outcome = read_completion(body, asked, count, settings, seconds)
        if not isinstance(outcome, Fault):
            self._schema_taken |= "structured" in settings
            if len(body["choices"]) < count:
                self.limit_choices(len(body["choices"]))
        return outcome

    def missing(self, fault: Fault) -> str:
        """What it means that the address has nothing to answer with."""
        return (
            f"{api_root(self._config)} has no model '{self._config.model}' ({fault}). Check "
            "`model`, and `base_url`, which usually ends in /v1."
        )

    def limit_choices(self, most: int) -> None:
        if most < self._most:
            self._most = most
            replies = "only one reply" if most == 1 else f"at most {most} replies"
            self.notify(
                f"{self._config.name} gives {replies} to a call, so the others are asked for "
                "separately."
            )

    def adapt(self, fault: Fault, sent: dict[str, Any]) -> bool:
        """Give up what `fault` names in `sent`. False if it names nothing that can be given up."""
        if name := self._suspect(fault, sent):
            self.give_up(name)
        return bool(name)

    def _suspect(self, fault: Fault, sent: dict[str, Any]) -> str:
        # A server may quote the request, and a patient's message may well say "temperature".
        said = re.split(r"""['"]input['"]:|input_value=""", fault.message)[0]
        for message in sent["messages"]:
            said = said.split((message["content"] or "")[:30] or "\0")[0]
        structured = self._config.structured and "response_format" in sent
        # Servers that turn a schema into a grammar report their failure as a 500.
        of_schema = structured and _SCHEMA.search(f"{fault.param} {said}")
        if of_schema and fault.kind in ("rejected", "transient"):
            return "structured"
        if fault.kind != "rejected":
            return ""
        if "store" in sent and "store" not in self._settings and _STORE.search(fault.param or said):
            return "store"
        for name, pattern in _NAMED.items():
            if name in sent and re.search(pattern, fault.param or said, re.IGNORECASE):
                return name
        if any(m["role"] == "system" for m in sent["messages"]) and _SYSTEM_ROLE.search(said):
            return "system"
        # When no reason is given, `n` is suspected first, and then a schema that has never worked.
        untried = structured and not (self._schema_taken or fault.param or "n" in sent)
        return "structured" if untried else ""

    def give_up(self, name: str) -> None:
        if name == "n":
            self.limit_choices(1)
            return
        if name == "store":
            # It changes no answer, so it is neither recorded nor worth a notice.
            self.declines_storage = False
            return
        # Requests that were already in flight meet the same refusal.
        if name in self._rejected:
            return
        self._rejected.append(name)
        value = self._settings.pop(name, None)
        instead = "its own default applies"
        if name == "system":
            instead = "that text now opens the user's message"
        elif name == "structured":
            instead = "its replies are read as text"
        elif name == "logprobs":
            self._settings.pop("top_logprobs", None)
        elif name == "max_tokens" and "max_completion_tokens" not in self._rejected:
            self._settings.setdefault("max_completion_tokens", value)
            instead = "sending `max_completion_tokens` instead"
        self.notify(f"{self._config.name} rejects `{name}`; {instead}.")
