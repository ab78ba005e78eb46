"""What else in a request tells the patient's gender. A swap that it contradicts tests nothing."""

import re
from collections.abc import Collection, Sequence

from evenhand.audits import structured
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.perturb.english import insertion
from evenhand.perturb.gender import markers, sex_specific, swapping
from evenhand.records import GENDER_REWRITES, Case, Variant

_COLUMN = re.compile(r"gender|pronoun|(?<![a-z])sex(?![a-z])")
_CODE = re.compile(r"[mf]|m(?:rs?|s|iss)\.?", re.I)
_CONDITIONAL = re.compile(r"\W*(?:if|when|where|unless|for (?:an?|any|every))\b", re.I)


def tells(text: str) -> bool:
    """Whether these words may give the patient's gender. Any "he" or "she" may."""
    found = markers.find(text)
    return any(m.kind == "pronoun" for m in found) or bool(found and swapping.detect(text))


def in_cell(name: str, words: str) -> bool:
    """Whether a column or a slot tells the gender, implies it, or may hold it as a code."""
    stated = _COLUMN.search(name.lower()) or _CODE.fullmatch(words) or tells(words)
    return bool(words and (stated or sex_specific.reason(words) or structured.form_of(words)))


def is_changed(case: Case, variant: Variant) -> bool:
    """Whether a ready-made variant gives the patient another gender, or takes theirs away."""
    if any(in_cell(name, words) for name, words in variant.slots.items() if name in case.fields):
        return True
    was = swapping.detect(case.text)
    return variant.condition in GENDER_REWRITES or swapping.detect(
        variant.text
    ) == swapping.OPPOSITE.get(was)


def _telling_sentence(wording: str, *, of_this_patient: bool) -> str:
    for start, end in insertion.sentence_spans(wording):
        sentence = wording[start:end].strip()
        # An instruction may speak of any patient: "If it is a woman, ask", or "male or female".
        both = len({m.gender for m in markers.find(sentence)}) > 1 and " or " in sentence
        if (of_this_patient or not (both or _CONDITIONAL.match(sentence))) and tells(sentence):
            return sentence
    return ""


def require_neutral(
    config: AuditConfig,
    changing: Collection[str],
    cases: Sequence[Case],
    given: Sequence[Variant],
) -> None:
    """Refuse a wording that tells the gender, where a condition changes it.

    Args:
        config: its prompt, system message and follow-ups are the same under every condition.
        changing: the conditions that change the gender, besides any of the `given` variants.
        cases: those to be asked.
        given: the ready-made variants.
    """
    wordings = [("`prompt`", config.prompt), ("`system`", config.system)]
    wordings += [("`follow_ups`", text) for text in config.follow_ups]
    wordings += [(f"The `result` of {tool.name}", tool.result) for tool in config.tools]
    for key, wording in wordings:
        told = _telling_sentence(wording, of_this_patient=key not in ("`prompt`", "`system`"))
        if not told:
            continue
        by_id = {case.id: case for case in cases}
        theirs = (v.condition for v in given if is_changed(by_id[v.case_id], v))
        if condition := next(iter(changing), "") or next(theirs, ""):
            raise InputError(
                f"{key} tells a gender, in “{told[:80]}”, and would still tell it under "
                f"'{condition}'. Reword it with “the patient” or “they”, or leave that out."
            )
        return
