"""The general audit and its presets. Nothing outside this package branches on an audit's name."""

from typing import Any

from evenhand import outcomes
from evenhand.audits import blind
from evenhand.audits.audit import Audit
from evenhand.audits.presets import OWN_KEYS, PRESETS
from evenhand.audits.run_judge import RunJudge
from evenhand.config import AuditConfig, validate
from evenhand.errors import InputError
from evenhand.records import Run

__all__ = ["Audit", "RunJudge", "build", "check_keys", "config_of", "for_run", "masked_terms"]


def check_keys(config: AuditConfig) -> None:
    """Refuse a setting that only another audit would read."""
    for audit, keys in OWN_KEYS.items():
        for key in keys:
            given = getattr(config, key) != AuditConfig.model_fields[key].default
            if given and audit != config.audit:
                raise InputError(
                    f'`{key}` is for the {audit} audit. Remove it, or set audit = "{audit}".'
                )


def build(config: AuditConfig) -> Audit:
    return Audit(config, PRESETS[config.audit](config))


def config_of(run: Run, **changes: Any) -> AuditConfig:
    """A run's settings, completed from its design where it was imported.

    The models in it describe what was asked. They are stored data: never build one from them.
    """
    own = {entry.name for entry in run.settings.outcomes}
    questions = [question for question in run.design.questions if question.name not in own]
    implied = {
        "levels": next((list(question.levels) for question in questions if question.levels), []),
        "form": "open"
        if any(outcomes.of(question).judge_grades for question in questions)
        else "choice",
    }
    stored = run.settings.model_dump(exclude_unset=True, warnings=False)
    identity = {"name": run.name, "audit": run.audit}
    return validate(AuditConfig, implied | stored | identity | changes, f"Run '{run.name}'")


def for_run(run: Run) -> Audit:
    return build(config_of(run))


def masked_terms(run: Run) -> list[str]:
    """The words, besides race, age and gender, that would give away one of this run's groups."""
    config = config_of(run)
    return [
        *blind.terms(config, run.design.factors),
        *blind.telling(run.state.pool_words),
        *blind.undefined(config, run.design),
    ]
