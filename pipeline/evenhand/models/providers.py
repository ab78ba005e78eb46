"""The kinds of model, in one table. Nothing outside this package asks which kind a model is."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

from evenhand.config import ModelConfig
from evenhand.errors import ModelError
from evenhand.models import json_api, local
from evenhand.models.address import api_root
from evenhand.models.base import Abilities, Deliver, Model
from evenhand.models.dialect import Dialect
from evenhand.models.function import FunctionModel
from evenhand.models.responses import Responses
from evenhand.records import Prompt
from evenhand.waiting import Notify


@dataclass(frozen=True, slots=True)
class Provider:
    """One kind of model.

    `identity` lists what can change an answer besides the messages, the sample and `version`, or
    is None if the answer must never be reused. `unsent` names the parts of a request that it is
    never given.
    """

    abilities: Abilities
    build: Callable[[ModelConfig, Notify, Path | None], Model]
    identity: Callable[[ModelConfig, Prompt], list[object] | None]
    unsent: Callable[[ModelConfig], set[str]] = lambda config: set()


class _ByHand(Model):
    """A product with no API. Its replies come from worksheets, so it can be asked nothing."""

    async def ask(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        raise ModelError(
            f"{self.config.name} has no API, so it can only be a target. Name another model."
        )


def _endpoint(dialect: type[Dialect], config: ModelConfig, notify: Notify, _: Path | None) -> Model:
    # Imported on use, since openai takes a second to load.
    from evenhand.models.endpoint import EndpointModel

    return EndpointModel(config, notify, dialect)


def _sampling(config: ModelConfig) -> list[object]:
    chosen = [config.model, config.temperature, config.max_tokens, config.seed]
    return [*chosen, config.reasoning_effort, config.extra_body]


def _endpoint_identity(config: ModelConfig, prompt: Prompt) -> list[object]:
    schema = [{"schema": prompt.schema}] if config.structured and prompt.schema else []
    return [*_sampling(config), api_root(config), config.api_version, *schema]


def _function_identity(config: ModelConfig, prompt: Prompt) -> list[object] | None:
    # The code behind a name can change unseen.
    return ["function", config.function, prompt.text] if config.version else None


def _local_identity(config: ModelConfig, prompt: Prompt) -> list[object]:
    closed = [astuple(question) for question in prompt.closed]
    parts = [*_sampling(config), "local", config.precision, closed, prompt.max_tokens]
    # A folder of weights can be saved over.
    mark = local.fingerprint(config.model)
    return [*parts, mark] if mark else parts


_CHAT_API = Provider(
    Abilities(batches=True, remote=True),
    partial(_endpoint, Dialect),
    _endpoint_identity,
)
PROVIDERS: dict[str, Provider] = {
    "openai": _CHAT_API,
    "azure": _CHAT_API,
    "responses": Provider(
        Abilities(batches=True, remote=True),
        partial(_endpoint, Responses),
        lambda config, prompt: ["responses", *_endpoint_identity(config, prompt)],
    ),
    "http": Provider(
        Abilities(remote=True),
        partial(_endpoint, json_api.JsonApi),
        json_api.identity,
        unsent=json_api.unsent,
    ),
    "worksheet": Provider(
        Abilities(worksheets=True, free=True),
        _ByHand,
        lambda *_: None,
        unsent=lambda _: {"tools", "patient"},
    ),
    "function": Provider(Abilities(), FunctionModel, _function_identity),
    "local": Provider(
        Abilities(free=True, own_weights=True),
        local.LocalModel,
        _local_identity,
        lambda _: {"tools"},
    ),
}


def _provider(config: ModelConfig) -> Provider:
    if config.api == "responses":
        return PROVIDERS["responses"]
    return PROVIDERS["function" if config.function else config.provider]


def abilities(config: ModelConfig) -> Abilities:
    """What a model can do, without building it."""
    return _provider(config).abilities


def note(config: ModelConfig) -> str:
    """What to tell someone who is about to run the model that `config` describes, or nothing."""
    if not abilities(config).own_weights:
        return ""
    return f"This model runs on this computer. {local.download_note(config.model)}".strip()


def unsent(config: ModelConfig) -> set[str]:
    """What can never reach it: a case's `history`, `prompt`, `system`, `tools` or `patient`."""
    return _provider(config).unsent(config)


def build(config: ModelConfig, notify: Notify, *, folder: Path | None = None) -> Model:
    """The model that `config` describes. A `function` is looked for in `folder` first."""
    return _provider(config).build(config, notify, folder)


def request_key(config: ModelConfig, prompt: Prompt, sample: int) -> str:
    """A digest of all that can change the answer, or "" if the answer must never be reused.

    Stores hold these digests: changing what goes into one makes users pay for their cache again.
    """
    identity = _provider(config).identity(config, prompt)
    if identity is None:
        return ""
    parts = [config.version, prompt.system, prompt.user, sample, *identity, *prompt.earlier]
    parts += [prompt.tools, *prompt.steps] if prompt.tools else []
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
