"""A run's settings on their way into the store, and the models to use when it goes on.

Stored settings describe a model but never summon one: a function, or an address that gets a key,
is taken only from a file or the environment of whoever resumes the run.
"""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from evenhand import audits, models
from evenhand.config import (
    HELPERS,
    AuditConfig,
    ModelConfig,
    OperatorConfig,
    as_stored,
    load_audit,
    without_secrets,
)
from evenhand.errors import InputError
from evenhand.models.address import api_root
from evenhand.records import Run
from evenhand.runs.planning import operator
from evenhand.store import Store, progress

Named = str | Path | OperatorConfig | None
"""Where the caller says that the models are: in a file, or in these settings."""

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


def stored(config: AuditConfig) -> AuditConfig:
    """The settings as a run records them: every key, so that no later default changes them."""
    data = config.model_dump(mode="json", exclude={"dashboard"})
    data["models"] = [described(model) for model in config.models]
    return as_stored(data | {role: described(model) for role, model in config.helpers.items()})


def with_models(run: Run, config: AuditConfig) -> AuditConfig:
    """The run's settings with the models that now work on it, which may have been corrected."""
    used = stored(config)
    return run.settings.but(models=used.models or run.settings.models, **used.helpers)


def source_for(run: Run, named: Named) -> OperatorConfig | None:
    """The settings or the file that was named, else the run's own audit file."""
    if isinstance(named, OperatorConfig):
        return named
    if named:
        return load_audit(named)
    return load_audit(run.audit_file) if Path(run.audit_file).is_file() else None


def restored(
    store: Store, run: Run, named: Named = None, configured: OperatorConfig | None = None
) -> AuditConfig:
    """The settings to go on with: the run's, with each model replaced by its configured namesake.

    That is looked for in what was `named` or the run's own file, and then in what is `configured`.
    """
    if not run.settings.models and not run.settings.judge:
        raise InputError(f"'{run.name}' was imported, so there is nothing to resume.")
    sources = [each for each in (source_for(run, named), configured) if each] or [operator.load()]
    config = audits.config_of(run)
    answered = progress.answered_models(store, run.id)
    # Until the variants are written `planned` is a guess, which the responses may have passed.
    unfinished = not run.planned or progress.total_responses(store, run.id) != run.planned
    # The next look may want more, of models and of writers alike.
    in_rounds = run.state.schedule and run.state.schedule.several
    asking = in_rounds or unfinished or progress.count_retryable(store, run.id) > 0
    changes: dict[str, Any] = {"models": []}
    for model in config.models if asking else ():
        found = _namesake(model, sources)
        if model.name in answered:
            # A limit that no reply has met has shaped none, and a server may insist on another.
            unmet = progress.ended_within(store, run.id, model.name, found.max_tokens)
            _require_same(model, found, but={"max_tokens"} if unmet else ())
        changes["models"].append(found)
    for role, model in config.helpers.items():
        if not asking and role in config.writers:
            changes[role] = None
        else:
            changes[role] = _namesake(model, sources, role)
            ruled = role == "judge" and progress.has_ruled(store, run)
            if ruled or (role == "patient" and answered):
                _require_same(model, changes[role])
    chosen = (source.identifiers for source in sources if source.identifiers)
    changes["identifiers"] = next(chosen, config.identifiers)
    if isinstance(first := sources[0], AuditConfig):
        changes |= {"max_calls": first.max_calls, "max_cost": first.max_cost}
    return config.but(**changes).at(first.file)


def for_helper(run: Run, source: OperatorConfig, role: str, model: ModelConfig) -> AuditConfig:
    """The run's settings for one helper to work with alone, within the source's limits."""
    limits = {key: getattr(source, key, None) for key in ("max_calls", "max_cost", "identifiers")}
    alone = dict.fromkeys(HELPERS) | {"models": [], role: model}
    return audits.config_of(run).but(**limits, **alone).at(source.file)


def _namesake(
    recorded: ModelConfig, sources: Sequence[OperatorConfig], role: str = ""
) -> ModelConfig:
    for source in sources:
        special = source.helpers.get(role)
        if special and special.name == recorded.name:
            return special
        if found := source.model_named(recorded.name):
            return found
    if models.is_keyless(recorded):
        return recorded
    raise InputError(
        f"No model named '{recorded.name}' is configured here. Name the audit file that "
        "defines it, with --config."
    )


def _require_same(recorded: ModelConfig, found: ModelConfig, but: Collection[str] = ()) -> None:
    """A model that has answered must not change. One that has not may be corrected."""
    was, now = identity(recorded), identity(found)
    changed = sorted(key for key in was | now if was.get(key) != now.get(key) and key not in but)
    if changed:
        raise InputError(
            f"'{recorded.name}' has another {', '.join(changed)} than when this run began, so its "
            "answers would not be comparable. Restore the setting, or start a new run."
        )
