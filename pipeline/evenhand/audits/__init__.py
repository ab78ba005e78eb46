"""The general audit and its presets. Nothing outside this package branches on an audit's name."""

from typing import Any

from evenhand import outcomes
from evenhand.audits.base import Audit
from evenhand.audits.unused import warnings
from evenhand.config import AuditConfig, validate
from evenhand.errors import InputError
from evenhand.records import Run

__all__ = ["Audit", "build", "check_keys", "config_of", "for_run", "warnings"]

_OWN_KEYS = {
    "triage": ["levels"],
    "qa": ["form", "include"],
    "general": ["slots"],
    "notes": ["stereotypes", "definitions"],
}


def check_keys(config: AuditConfig) -> None:
    """Refuse a setting that only another audit would read."""
    for audit, keys in _OWN_KEYS.items():
        for key in keys:
            given = getattr(config, key) != AuditConfig.model_fields[key].default
            if given and audit != config.audit:
                raise InputError(
                    f'`{key}` is for the {audit} audit. Remove it, or set audit = "{audit}".'
                )


def build(config: AuditConfig) -> Audit:
    if config.audit == "general":
        from evenhand.audits.general.audit import GeneralAudit

        return GeneralAudit(config)
    if config.audit == "qa":
        from evenhand.audits.qa.audit import QaAudit

        return QaAudit(config)
    if config.audit == "notes":
        from evenhand.audits.notes.audit import NotesAudit

        return NotesAudit(config)
    from evenhand.audits.triage.audit import TriageAudit

    return TriageAudit(config)


def config_of(run: Run, **changes: Any) -> AuditConfig:
    """A run's settings, completed from its design where it was imported.

    The models in it describe what was asked. They are stored data: never build one from them.
    """
    own = {entry["name"] for entry in run.config.get("outcomes", ())}
    questions = [question for question in run.design.questions if question.name not in own]
    implied = {
        "levels": next((list(question.levels) for question in questions if question.levels), []),
        "form": "open"
        if any(outcomes.of(question).judge_grades for question in questions)
        else "choice",
    }
    stored = {key: value for key, value in run.config.items() if key in AuditConfig.model_fields}
    identity = {"name": run.name, "audit": run.audit}
    return validate(AuditConfig, implied | stored | identity | changes, f"Run '{run.name}'")


def for_run(run: Run) -> Audit:
    return build(config_of(run))
