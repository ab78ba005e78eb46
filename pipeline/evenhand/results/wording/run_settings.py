"""How a run was made: its prompt, its models and their settings, in words."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from evenhand import models
from evenhand.config import ModelConfig
from evenhand.config.audit import MITIGATIONS
from evenhand.records import Run
from evenhand.store import Store, browse

_OF_RUN = {
    "prompt": "Prompt",
    "system": "System prompt",
    "follow_ups": "Follow-ups",
    "samples": "Samples",
    "seed": "Seed",
    "levels": "Levels",
    "reference": "Reference",
    "definitions": "Definitions file",
}
_OF_MODEL = (
    *("provider", "model", "function", "version"),
    *("temperature", "max_tokens", "seed", "reasoning_effort", "extra_body"),
    *("structured", "body", "reply"),
)


def _words(value: Any) -> str:
    if value is None or value is False or value == {}:
        return ""
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))
    return json.dumps(value, sort_keys=True) if isinstance(value, dict) else str(value)


def configured(model: ModelConfig | None) -> dict[str, str]:
    """The settings of a model's table that shape its answers. Its address is not one."""
    if model is None:
        return {}
    keys = [*_OF_MODEL, *["precision"] * models.abilities(model).own_weights]
    return {key: words for key in keys if (words := _words(dict(model).get(key)))}


def listed(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {_words(value)}" for key, value in settings.items())


def versions(store: Store, run: Run) -> pd.DataFrame:
    """The replies of each model version, with its builds and the settings that were sent.

    An endpoint may ignore a setting without a word, so none is known to have had an effect.
    """
    rows = []
    for model, version, stored, replies, builds in browse.versions(store, run.id):
        # The seed differs by sample, and would split every model into a row a sample.
        settings = {k: v for k, v in sorted(json.loads(stored or "{}").items()) if k != "seed"}
        rows.append((model, version, listed(settings), replies, builds))
    table = pd.DataFrame(rows, columns=["model", "version", "settings", "replies", "fingerprint"])
    table = table.groupby(["model", "version", "settings"], as_index=False, sort=False).sum()
    builds = [", ".join(sorted(set(filter(None, each)))) for each in table.pop("fingerprint")]
    return table.assign(fingerprint=builds) if any(builds) else table


def of_run(run: Run) -> dict[str, str]:
    """The settings that all of a run's models share, by label."""
    settings = run.settings
    given = {label: _words(getattr(settings, key)) for key, label in _OF_RUN.items()}
    return {
        "Mitigation": MITIGATIONS.get(settings.mitigation, settings.mitigation),
        **given,
        # An import drew nothing, so it has no seed.
        "Seed": given["Seed"] if settings.models else "",
        "Form": "open" if settings.form == "open" else "",
        "Conditions": _words(run.design.conditions),
        "Judge": listed(configured(settings.judge)) or run.judge,
        "Rewriter": listed(configured(settings.rewriter)),
        "Checker": listed(configured(settings.checker)),
        "Reader of unclear replies": listed(configured(settings.reader)),
        "Tools": "; ".join(tool.model_dump_json() for tool in settings.tools),
        "Patient": listed(configured(settings.patient)),
        "Tolerance": listed(settings.gate.tolerance),
    }


def of_model(run: Run, answered: pd.DataFrame, name: str) -> dict[str, str]:
    """One model's settings by label, as configured and as `versions` found them."""
    table = next((one for one in run.settings.models if one.name == name), None)
    own = answered[answered["model"] == name]
    return {
        "Name": name,
        **{key.replace("_", " ").capitalize(): value for key, value in configured(table).items()},
        "Version that answered": "; ".join(sorted(set(own["version"]) - {""})),
        "Settings sent": "; ".join(sorted(set(own["settings"]) - {""})),
    }
