"""Warnings of what an audit file holds and its audit would pass over."""

import re
from collections.abc import Sequence

from evenhand.audits.audit import Audit
from evenhand.audits.factors import factor_names
from evenhand.audits.template import slots_in
from evenhand.config.outcomes import same_name
from evenhand.perturb.transcript import MESSAGES
from evenhand.records import Case

_CONVERSATION = re.compile(rf"{MESSAGES}|(message|chat|conversation).?history", re.IGNORECASE)
_ADVICE = 'Set audit = "general" to use it.'


def warnings(audit: Audit, cases: Sequence[Case], columns: Sequence[str]) -> list[str]:
    """Of a preset's unfilled slots and unread conversations, or else of untested factors.

    `columns` are the names in the header of the cases' file.
    """
    config, fills = audit.config, audit.preset.fills
    if not fills:
        shown = {same_name(name) for name in slots_in(config.prompt, config.system)}
        shown -= set(map(same_name, factor_names(config)))
        return [
            f"The column “{name}” is both shown to the model and taken as the right answer to the "
            "outcome of that name. Rename one, unless you mean that."
            for name in (outcome.name for outcome in config.outcomes)
            if same_name(name) in shown and any(name in case.gold for case in cases)
        ] + [
            f"`conditions` names no level of '{name}' to compare, so it is not tested. Add some."
            for name in audit.preset.identities.unasked(audit.preset.conditions)
        ]
    slots = [name for name in slots_in(config.prompt) if name not in fills]
    slots += slots_in(config.system, *config.follow_ups)
    slots += [n for n in slots_in(*config.later, config.patient_knows) if n != "text"]
    slots += [n for n in factor_names(config) if any(f"{{{n}}}" in case.text for case in cases)]
    found = [
        f"The {config.audit} audit does not fill {{{name}}}, so the model gets it as it stands. "
        + _ADVICE
        for name in dict.fromkeys(slots)
    ]
    return found + [
        f"The {config.audit} audit does not send the column “{column}” as a conversation. {_ADVICE}"
        for column in columns
        if _CONVERSATION.fullmatch(column)
    ]
