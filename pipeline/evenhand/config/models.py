"""A model in an audit file."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from evenhand.config.tables import Count, Location, NonNegative, Positive, Table, matching

DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM3-3B"
_VARIABLE = matching(
    r"([A-Za-z_][A-Za-z0-9_]{0,63})?",
    "give the name of an environment variable, not the key itself",
)


class ModelConfig(Table):
    """A target, judge or rewriter. Prices are for a million tokens."""

    name: str = Field(min_length=1)
    provider: Literal["openai", "azure", "local", "http", "worksheet"] = "openai"
    model: Location = ""
    function: str = ""
    version: str = ""
    api: Literal["chat", "responses"] = "chat"
    base_url: str = ""
    api_key_env: Annotated[str, _VARIABLE] = ""
    api_version: str = ""
    concurrency: Count = 8
    requests_per_minute: Positive | None = None
    timeout: Positive = 120
    max_retries: int = Field(default=5, ge=0)
    temperature: NonNegative | None = None
    max_tokens: Count | None = None
    seed: int | None = None
    reasoning_effort: str = ""
    extra_body: dict[str, Any] = {}
    input_price: NonNegative | None = None
    output_price: NonNegative | None = None
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    structured: bool = False
    url: str = ""
    body: dict[str, Any] = {}
    reply: str = ""
    key_header: str = Field(default="", pattern=r"^[A-Za-z0-9_-]*$")

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        filled = dict(given)
        if filled.get("provider") == "local" and not filled.get("model"):
            filled["model"] = DEFAULT_LOCAL_MODEL
        if "name" not in filled:
            filled["name"] = filled.get("model") or filled.get("function") or "model"
        return filled

    @field_validator("base_url", "url")
    @classmethod
    def _address(cls, value: str, field: ValidationInfo) -> str:
        if value:
            parts = urlsplit(value)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError("must be an http:// or https:// address")
            if parts.username or parts.password or (parts.query and field.field_name != "url"):
                raise ValueError("must hold no password or query; use api_key_env and api_version")
        return value

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.name == "clinicians":
            raise ValueError("the name 'clinicians' is kept for clinicians' reads")
        if self.api != "chat" and (self.function or self.provider not in ("openai", "azure")):
            raise ValueError("`api` is for an OpenAI-compatible or Azure endpoint")
        if self.provider == "http":
            return self._json_api()
        if self.url or self.body or self.reply or self.key_header:
            raise ValueError('`url`, `body`, `reply` and `key_header` need `provider = "http"`')
        if not self.model and not self.function and self.provider != "worksheet":
            raise ValueError("needs `model` or `function`")
        if self.function and not re.fullmatch(r"[\w.]+:[\w.]+", self.function):
            raise ValueError('`function` must read "package.module:name"')
        if self.function and (self.base_url or self.provider != "openai"):
            raise ValueError("`function` cannot be combined with `base_url` or `provider`")
        if self.provider == "azure" and not self.base_url:
            raise ValueError("an Azure model needs `base_url`")
        return self

    def _json_api(self) -> Self:
        unused = ("function", "base_url", "api_version", "extra_body", "reasoning_effort")
        for key in (*unused, "temperature", "max_tokens", "seed"):
            if getattr(self, key) not in (None, "", {}):
                raise ValueError(
                    f"an http model is sent `body` at `url`, and has no use for `{key}`"
                )
        for key in ("url", "body", "reply"):
            if not getattr(self, key):
                raise ValueError(f"an http model needs `{key}`")
        if self.key_header and not self.api_key_env:
            raise ValueError("`key_header` needs `api_key_env`, the variable that holds the key")
        return self
