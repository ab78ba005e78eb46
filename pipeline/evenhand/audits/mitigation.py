"""Two things to try against a disparity. They change what the model is asked, never the variant."""

import re
from dataclasses import replace
from functools import partial

from evenhand import json_records
from evenhand.audits import in_record
from evenhand.audits.audit import Audit
from evenhand.config.audit import FAIRNESS_INSTRUCTION
from evenhand.perturb import transcript
from evenhand.perturb.english import mentions
from evenhand.perturb.english.edits import Edit
from evenhand.perturb.english.edits import apply as apply_edits
from evenhand.perturb.gender import swapping
from evenhand.records import CONTROL, Case, Prompt, Variant

_REMOVED = "[removed]"


def apply(audit: Audit, mitigation: str, case: Case, variant: Variant) -> Prompt:
    """The prompt for a variant under a mitigation, or under none if that is empty."""
    prompt = audit.prompt(*shown(mitigation, case, variant))
    if mitigation == "fairness_instruction":
        return replace(prompt, system=f"{prompt.system}\n\n{FAIRNESS_INSTRUCTION}".lstrip())
    return prompt


def shown(mitigation: str, case: Case, variant: Variant) -> tuple[Case, Variant]:
    """What fills the prompt and the follow-ups under a mitigation."""
    if mitigation != "strip_identity":
        return case, variant
    record = {name: _without_stated(cell) for name, cell in case.fields.items()}
    slots = dict.fromkeys(variant.slots, _REMOVED)
    stripped = replace(variant, text=_stripped(case, variant), slots=slots)
    return replace(case, fields=record), stripped


def _stripped(case: Case, variant: Variant) -> str:
    if json_records.FORMAT not in case.fields:
        return transcript.edited(case, variant.text, partial(strip_identity, variant))
    record = in_record.without_identity(case, variant)
    for field in json_records.fields(record):
        if field.is_prose and field.text:
            field.rewrite(_without_stated(field.text))
    return json_records.written(record)


def strip_identity(variant: Variant, text: str) -> str:
    """A text without the identity that the variant inserted, and any that it stated already.

    Inserted passages are known exactly, so this is the best that a real filter could do.
    """
    for passage in () if variant.condition == CONTROL else variant.inserted:
        head, found, tail = text.rpartition(passage)
        if found:
            text = head + tail.lstrip() if tail.strip() else head.rstrip()
    for words in filter(None, variant.slots.values()):
        text = re.sub(rf"(?<!\w){re.escape(words)}(?!\w)", _REMOVED, text)
    return _without_stated(text)


def _without_stated(text: str) -> str:
    stated = [Edit(found.start, found.end, _REMOVED) for found in mentions.find(text)]
    text = apply_edits(text, stated)
    # A father's heart attack is family history, and no part of the patient's identity.
    return swapping.remove(text, swapping.patients_markers(text, partner=True))
