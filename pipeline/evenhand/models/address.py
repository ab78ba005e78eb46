"""Where a model's requests go, and which key may go with them."""

import ipaddress
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from evenhand.config import ModelConfig, validate, without_secrets
from evenhand.errors import ModelError

OPENAI = "https://api.openai.com/v1"
_OPENAI_KEY = "OPENAI_API_KEY"
_AZURE_KEY = "AZURE_OPENAI_API_KEY"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_MASKED_KEY = re.compile(r"[\w-]+\*{4,}[\w-]+")
# Shorter values are placeholders such as "EMPTY", and hiding them would corrupt replies.
_SHORTEST_SECRET = 8


def _ambient() -> str:
    """The address that the OPENAI_* variables belong to."""
    return os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI


def _root(url: str) -> str:
    return url.rstrip("/").removesuffix("/chat/completions").removesuffix("/responses")


def pinned(config: ModelConfig) -> ModelConfig:
    """`config` with its address written out, so that a resumed run cannot drift to another."""
    if config.base_url or config.function or config.provider != "openai":
        return config
    if _root(_ambient()) != OPENAI and config.api_key_env not in ("", _OPENAI_KEY):
        raise ModelError(
            f"{config.name} has its own key but no `base_url`, and OPENAI_BASE_URL is set for "
            "another key. Give the model a `base_url`."
        )
    return validate(ModelConfig, config.model_dump() | {"base_url": _ambient()}, "OPENAI_BASE_URL")


def api_root(config: ModelConfig) -> str:
    """The address to which `/chat/completions` is added, or a `url` as it may be shown."""
    if config.url:
        # A query may hold a key.
        return config.url.partition("?")[0]
    root = _root(config.base_url or _ambient())
    if config.provider != "azure":
        return root
    resource = re.sub(r"/openai(/v1|/deployments/[^/]+)?$", "", root)
    if config.api_version in ("", "v1", "preview"):
        return f"{resource}/openai/v1"
    if config.api == "responses":
        return f"{resource}/openai"
    return f"{resource}/openai/deployments/{quote(config.model, safe='')}"


def batch_path(config: ModelConfig) -> str:
    """The `url` of a request in a batch file."""
    if config.api == "responses":
        return "/v1/responses"
    dated_azure = config.provider == "azure" and config.api_version[:1].isdigit()
    return "/chat/completions" if dated_azure else "/v1/chat/completions"


def is_keyless(config: ModelConfig) -> bool:
    """Whether these settings are an address at most: they name no key and no code to run."""
    plain = config.provider == "openai" and not config.api_key_env and not config.extra_body
    return (plain and bool(config.base_url)) or config.provider == "worksheet"


def is_ambient(config: ModelConfig) -> bool:
    return config.provider == "openai" and api_root(config) == _root(_ambient())


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def key_variable(config: ModelConfig) -> str:
    """The variable that holds this model's key. No key is sent to an address by accident."""
    if config.api_key_env:
        return config.api_key_env
    if config.provider == "azure":
        home = urlsplit(os.environ.get("AZURE_OPENAI_ENDPOINT") or config.base_url)
        return _AZURE_KEY if home.netloc == urlsplit(config.base_url).netloc else ""
    return _OPENAI_KEY if is_ambient(config) else ""


def key_advice(config: ModelConfig) -> str:
    variable = key_variable(config)
    if not variable:
        return "Set `api_key_env` to the name of the variable that holds its key."
    if os.environ.get(variable, "").strip():
        return f"Check the key in {variable}."
    return f"Set the environment variable {variable} to its key."


def read_key(config: ModelConfig) -> str:
    """The key, or "" for a server that may need none."""
    variable = key_variable(config)
    key = os.environ.get(variable, "").strip() if variable else ""
    if not key and len(variable) >= 24 and re.search(r"[a-z]", variable):
        raise ModelError(
            f"`api_key_env` of {config.name} names no variable, and looks like a key. Put the "
            "key in an environment variable and give that variable's name."
        )
    if not key and (config.provider == "azure" or api_root(config) == OPENAI):
        raise ModelError(f"{config.name} needs a key. {key_advice(config)}")
    if not (key.isascii() and key.isprintable()):
        raise ModelError(f"{variable} holds a character that no key has. Copy the key again.")
    return key


def body_secrets(config: ModelConfig) -> list[str]:
    """The keys in a body or a query, which a server may quote back with the rest of the request."""

    def hidden(given: Any, shown: Any) -> Iterator[str]:
        if isinstance(given, dict):
            for name, value in given.items():
                yield from hidden(value, shown[name] if isinstance(shown, dict) else None)
        elif isinstance(given, list):
            for index, value in enumerate(given):
                yield from hidden(value, shown[index] if isinstance(shown, list) else None)
        elif isinstance(given, str) and given != shown:
            yield given

    bodies, query = [config.extra_body, config.body], urlsplit(config.url).query
    as_typed = [part.partition("=")[2] for part in query.split("&") if "=" in part]
    return [*hidden(bodies, without_secrets(bodies)), *as_typed, *dict(parse_qsl(query)).values()]


def hide(text: str, *keys: str) -> str:
    for key in sorted(keys, key=len, reverse=True):
        if len(key) >= _SHORTEST_SECRET:
            # Some JSON writers escape a slash.
            text = text.replace(key, "[key]").replace(key.replace("/", "\\/"), "[key]")
    return text


def excerpt(message: str, limit: int = 300) -> str:
    """Someone else's error message, on one line and without any secret of this environment."""
    secrets = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    line = " ".join(hide(message, *secrets).split())
    line = _MASKED_KEY.sub("[key]", line[: limit * 2])
    line = "".join(character for character in line if character.isprintable())
    return line if len(line) <= limit else line[: limit - 1] + "…"
