"""A run's settings on their way into the store, and the models to use when it goes on.

Stored settings describe a model but never summon one: a function, or an address that gets a key,
is taken only from a file or the environment of whoever resumes the run.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from evenhand import audits, models, schedule
from evenhand.config import (
    AuditConfig,
    ModelConfig,
    OperatorConfig,
    load_audit,
    load_operator,
    without_secrets,
)
from evenhand.errors import InputError
from evenhand.models.address import api_root
from evenhand.records import Run
from evenhand.store import Store, progress

HELPERS = ("rewriter", "checker", "reader", "judge")
"""The roles of the models that are not audited, in the order of their work."""
WRITERS = HELPERS[:2]
"""Those whose work ends once the variants are written."""

_SHAPES_ANSWERS = {
    "provider",
    "model",
    "function",
    "version",
    "temperature",
    "max_tokens",
    "seed",
    "reasoning_effort",
    "extra_body",
    "precision",
}
# These count only where they are set, so that what older runs stored still matches.
_SHAPES_IF_SET = {"structured", "body", "reply"}


def helpers(config: OperatorConfig, roles: Sequence[str] = HELPERS) -> dict[str, ModelConfig]:
    """The model of each of these roles that has one."""
    return {role: model for role in roles if (model := getattr(config, role))}


def every_model(config: OperatorConfig) -> list[ModelConfig]:
    return [*config.models, *helpers(config).values()]


def described(model: ModelConfig) -> dict[str, Any]:
    """A model's settings as they may be stored."""
    data = models.pinned(model).model_dump(mode="json")
    hidden = {key: without_secrets(data[key]) for key in ("extra_body", "body")}
    return data | hidden | {"url": model.url and api_root(model)}


def identity(model: ModelConfig) -> dict[str, Any]:
    """The settings that shape a model's answers. Its address may change between them."""
    return {
        key: value
        for key, value in described(model).items()
        if key in _SHAPES_ANSWERS or (value and key in _SHAPES_IF_SET)
    }


def stored(config: AuditConfig) -> dict[str, Any]:
    return config.model_dump(mode="json", exclude={"dashboard"}) | {
        "models": [described(model) for model in config.models],
        **{role: described(model) for role, model in helpers(config).items()},
    }


def restored(store: Store, run: Run, sources: Sequence[OperatorConfig]) -> AuditConfig:
    """The run's settings with each model replaced by its configured namesake."""
    config = audits.config_of(run)
    answered = progress.answered_models(store, run.id)
    unfinished = not run.planned or progress.total_responses(store, run.id) < run.planned
    # The next look may want more, of models and of writers alike.
    rounds = schedule.of(run)
    in_rounds = bool(rounds and (unfinished or len(rounds.rounds) > 1))
    asking = in_rounds or unfinished or progress.count_retryable(store, run.id) > 0
    changes: dict[str, Any] = {"models": []}
    for model in config.models if asking else ():
        found = _namesake(model, sources)
        if model.name in answered:
            # A limit that no reply has met has shaped none, and a server may insist on another.
            unmet = progress.ended_within(store, run.id, model.name, found.max_tokens)
            _require_same(model, found, but={"max_tokens"} if unmet else ())
        changes["models"].append(found)
    for role, model in helpers(config).items():
        if run.planned and not in_rounds and role in WRITERS:
            changes[role] = None
        else:
            changes[role] = _namesake(model, sources, role)
            if role == "judge" and has_ruled(store, run):
                _require_same(model, changes[role])
    chosen = (source.identifiers for source in sources if source.identifiers)
    changes["identifiers"] = next(chosen, config.identifiers)
    if sources and isinstance(first := sources[0], AuditConfig):
        changes |= {"max_calls": first.max_calls, "max_cost": first.max_cost}
    return config.model_copy(update=changes)


def has_ruled(store: Store, run: Run) -> bool:
    """Whether the run's judge has finished any case."""
    waiting = progress.awaiting_judge(store, run.id, run.judge)
    return len(waiting) < len(progress.awaiting_judge(store, run.id, ""))


def _configured(sources: Sequence[OperatorConfig], role: str) -> Iterator[ModelConfig]:
    for source in sources:
        if role and (special := getattr(source, role)):
            yield special
        yield from source.models


def _namesake(
    recorded: ModelConfig, sources: Sequence[OperatorConfig], role: str = ""
) -> ModelConfig:
    found = next((m for m in _configured(sources, role) if m.name == recorded.name), None)
    if found is None:
        if models.is_keyless(recorded):
            return recorded
        raise InputError(
            f"No model named '{recorded.name}' is configured here. Name the audit file that "
            "defines it, with --config."
        )
    return found


def _require_same(recorded: ModelConfig, found: ModelConfig, but: Collection[str] = ()) -> None:
    """A model that has answered must not change. One that has not may be corrected."""
    was, now = identity(recorded), identity(found)
    changed = sorted(key for key in was | now if was.get(key) != now.get(key) and key not in but)
    if changed:
        raise InputError(
            f"'{recorded.name}' has another {', '.join(changed)} than when this run began, so its "
            "answers would not be comparable. Restore the setting, or start a new run."
        )


def file_sources(run: Run, config: str | Path | None) -> tuple[list[OperatorConfig], Path | None]:
    """The file that was named, else the run's own audit file, and the folder it is in."""
    path = Path(config or run.audit_file)
    if not config and not path.is_file():
        return [], None
    try:
        source: OperatorConfig = load_audit(path)
    except InputError:
        if not config:
            raise
        source = load_operator(path)
    return [source], path.resolve().parent
