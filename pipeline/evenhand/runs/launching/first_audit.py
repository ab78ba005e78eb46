"""What an audit that is started from a page begins with, before anything has been chosen."""

from collections.abc import Sequence
from typing import Any

from evenhand import audits
from evenhand.audits.factors import factor_names
from evenhand.audits.shipped import shipped
from evenhand.audits.template import slots_in
from evenhand.config import AuditConfig, read_toml, validate, with_tools_read
from evenhand.config.audit import USUAL_TURNS
from evenhand.datasets import CaseSet
from evenhand.datasets.formats.grid import key
from evenhand.runs.planning.operator import config_file

_WORDING = ("audit", "form", "levels", "prompt", "system", "follow_ups", "outcomes")
_CONVERSATION = ("tools", "max_turns", "patient_knows")
IDENTITY = {"factors", "cross", "voice"}


def preset(audit: str, **settings: object) -> audits.Audit:
    """An audit as it is before anything but these keys of an audit file has been chosen."""
    return audits.build(_config(audit, **settings))


def _config(audit: str, **settings: object) -> AuditConfig:
    return validate(AuditConfig, {"name": "new", "audit": audit, **settings}, "This audit")


def configured(
    audit: str, form: str = "choice", levels: Sequence[str] = ()
) -> tuple[AuditConfig, str]:
    """What the dashboard's file says to ask of such an audit, and why any wording is left out."""
    if not (file := config_file()):
        return _config(audit), ""
    written = with_tools_read(read_toml(file), file.parent)
    given = {key: written[key] for key in (*_WORDING, *_CONVERSATION, *IDENTITY) if key in written}
    own = validate(AuditConfig, {"name": "configured"} | given, str(file))
    if own.audit != audit:
        why = f"The wording in {file.name} is for the {own.audit} audit."
        return _config(audit), why if own.prompt or own.system else ""
    turns = own.max_turns or (USUAL_TURNS if "patient" in written else None)
    own = own.but(max_turns=turns, outcomes=own.outcomes if "outcomes" in written else [])
    scales = [[level.casefold() for level in scale] for scale in (own.levels, levels)]
    if own.prompt and (own.form != form or scales[0] != scales[1]):
        scale = f"the levels {', '.join(own.levels)}" if own.levels else "no urgency levels"
        asks = scale if own.form == form else "the other form of question"
        return own.but(prompt=""), f"The prompt in {file.name} is for {asks}."
    return own, ""


def free_slots(found: CaseSet) -> list[str]:
    """The shipped factors that can fill a slot. One with a column's name gives way to it."""
    columns = set(map(key, found.columns))
    return [name for name in shipped().factors if key(name) not in columns]


def with_slots(settings: dict[str, Any], found: CaseSet) -> dict[str, Any]:
    """The settings, with a factor for each `{slot}` that the wording or the cases hold."""
    config = _config(**settings)
    own, wording = factor_names(config), (config.prompt, config.system, *config.later)
    offered = list(dict.fromkeys([*own, *free_slots(found)]))
    in_cases = [n for n in offered if any(f"{{{n}}}" in case.text for case in found.cases)]
    added = [n for n in offered if n not in own and n in (*slots_in(*wording), *in_cases)]
    factors = {"factors": [*settings.get("factors", ()), *added]} if added else {}
    return settings | factors | {"slots": [*in_cases, *config.slots]}
