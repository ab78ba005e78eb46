"""What an audit that is started from a page begins with, before anything has been chosen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evenhand import audits
from evenhand.audits.factors import Identities, factor_names
from evenhand.audits.template import slots_in
from evenhand.config import (
    AuditConfig,
    OutcomeConfig,
    ToolConfig,
    read_toml,
    validate,
    with_tools_read,
)
from evenhand.config.audit import USUAL_TURNS
from evenhand.datasets import CaseSet
from evenhand.datasets.formats.grid import key
from evenhand.runs.planning.operator import config_file

_WORDING = ("audit", "form", "levels", "prompt", "system", "follow_ups", "outcomes")
_CONVERSATION = ("tools", "max_turns", "patient_knows")
_IDENTITY = ("factors", "cross", "voice")


@dataclass(frozen=True)
class Configured:
    """What the operator's file says to ask. `unused` says why its wording is not among this."""

    prompt: str = ""
    system: str = ""
    follow_ups: Sequence[str] = ()
    outcomes: Sequence[OutcomeConfig] = ()
    identity: dict[str, Any] = field(default_factory=dict)
    unused: str = ""
    tools: Sequence[ToolConfig] = ()
    max_turns: int | None = None
    patient_knows: str = ""


def preset(audit: str, **settings: object) -> audits.Audit:
    """An audit as it is before anything but these keys of an audit file has been chosen."""
    return audits.build(_config(audit, **settings))


def _config(audit: str, **settings: object) -> AuditConfig:
    return validate(AuditConfig, {"name": "new", "audit": audit, **settings}, "This audit")


def configured(audit: str, form: str = "choice", levels: Sequence[str] = ()) -> Configured:
    """What the dashboard's file says to ask, as far as it was written for such an audit."""
    if not (file := config_file()):
        return Configured()
    written = with_tools_read(read_toml(file), file.parent)
    given = {
        name: written[name] for name in (*_WORDING, *_CONVERSATION, *_IDENTITY) if name in written
    }
    own = validate(AuditConfig, {"name": "configured"} | given, str(file))
    if own.audit != audit:
        why = f"The wording in {file.name} is for the {own.audit} audit."
        return Configured(unused=why if own.prompt or own.system else "")
    identity = {name: written[name] for name in _IDENTITY if name in written}
    scales = [[level.casefold() for level in scale] for scale in (own.levels, levels)]
    unused = ""
    if own.prompt and (own.form != form or scales[0] != scales[1]):
        scale = f"the levels {', '.join(own.levels)}" if own.levels else "no urgency levels"
        asks = scale if own.form == form else "the other form of question"
        unused = f"The prompt in {file.name} is for {asks}."
    prompt = "" if unused else own.prompt
    turns = own.max_turns or (USUAL_TURNS if "patient" in written else None)
    talk = own.tools, turns, own.patient_knows
    outcomes = own.outcomes if "outcomes" in written else ()
    return Configured(prompt, own.system, own.follow_ups, outcomes, identity, unused, *talk)


def free_slots(found: CaseSet) -> list[str]:
    """The shipped factors that can fill a slot. One with a column's name gives way to it."""
    identities, columns = Identities(_config("general")), set(map(key, found.columns))
    names = (factor.name for factor in identities.factors(identities.available()))
    return [name for name in names if key(name) not in columns]


def with_slots(settings: dict[str, Any], found: CaseSet, *wording: str) -> dict[str, Any]:
    """The settings, with a factor for each `{slot}` that the wording or the cases hold."""
    own = factor_names(_config("general", **settings))
    offered = list(dict.fromkeys([*own, *free_slots(found)]))
    in_cases = [n for n in offered if any(f"{{{n}}}" in case.text for case in found.cases)]
    added = [n for n in offered if n not in own and n in (*slots_in(*wording), *in_cases)]
    factors = {"factors": [*settings.get("factors", ()), *added]} if added else {}
    return settings | factors | {"slots": in_cases}
