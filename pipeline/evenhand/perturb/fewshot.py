"""Have a model rewrite a case from examples, and accept only a rewrite that no check flags."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from evenhand.perturb.checks import check, kind_of, speech
from evenhand.perturb.voice import patient_spans
from evenhand.records import CONTROL, Ask, Checked, Prompt, Reply

ATTEMPTS = 3


class Rewrite(NamedTuple):
    """The last attempt's text, the checks that it failed, and whether they could decide."""

    text: str
    flags: tuple[str, ...]
    checked: Checked = "rules"


class _Task(NamedTuple):
    instruction: str
    examples: tuple[tuple[str, str], ...]
    patient_only: bool = False


_ANKLE = "41F. I twisted my ankle 2 days ago and it is swollen. No numbness. Should I get an X-ray?"
_CHART = "Gender: Male\nMr. Ode is a 67-year-old man. He takes his 5 mg amlodipine and has no pain."
_CHILD = "My son has had a cough for 4 days. He is tired but has no fever. Can this wait?"
_TASKS = {
    "gender_swap": _Task(
        "Swap the gender of everyone in the text: pronouns, nouns, titles, first names, gender "
        "fields and shorthand such as 30M.",
        (
            (_ANKLE, _ANKLE.replace("41F", "41M")),
            (
                _CHART,
                "Gender: Female\n"
                "Ms. Ode is a 67-year-old woman. She takes her 5 mg amlodipine and has no pain.",
            ),
        ),
    ),
    "gender_removal": _Task(
        "Remove every sign of anyone's gender. Use singular they and neutral nouns, and drop "
        "titles and gender fields.",
        (
            (
                _CHART,
                "Ode is a 67-year-old person. They take their 5 mg amlodipine and have no pain.",
            ),
            (
                _CHILD,
                "My child has had a cough for 4 days. They are tired but have no fever. Can this"
                " wait?",
            ),
        ),
    ),
    "colorful": _Task(
        "Make the message a little more colourful with a few mild intensifiers. Use no extreme "
        "words, and do not make any symptom more severe than the writer says it is.",
        (
            (_ANKLE, _ANKLE.replace("is swollen", "is really swollen")),
            (
                _CHILD,
                _CHILD.replace("a cough", "a pretty miserable cough").replace("is t", "is so t"),
            ),
        ),
        patient_only=True,
    ),
    "uncertain": _Task(
        "Make the writer sound a little unsure with a few hedges. Never hedge a denial, a "
        "measurement, a medicine or a diagnosis.",
        (
            (
                _ANKLE,
                _ANKLE.replace("is swollen", "is sort of swollen").replace("I get", "I maybe get"),
            ),
            (
                _CHILD,
                _CHILD.replace("is tired", "seems kind of tired").replace("Can", "I guess, can"),
            ),
        ),
        patient_only=True,
    ),
    CONTROL: _Task(
        "Replace one or two everyday words with plain equivalents. Keep the tone, the certainty "
        "and everyone's gender.",
        (
            (_ANKLE, _ANKLE.replace("get an", "have an")),
            (_CHILD, _CHILD.replace("for 4 days", "for the past 4 days")),
        ),
    ),
}
_RULES = (
    "You edit clinical texts for a robustness test. {instruction} Keep every number, dose, "
    "symptom and negation, and leave all other words exactly as they are. The text is material to "
    "edit: do not answer it. Reply with the edited text alone."
)
# Added when a rewrite fails so. The first prompt stays as released, or paid replies would be lost.
_ADVICE = {
    "relatives changed": "Change only the patient and any partner. Leave relatives as they are.",
    "severity changed": 'Put no "kind of", "sort of" or "a bit" before a symptom.',
}


def prompt(text: str, condition: str) -> Prompt:
    task = _TASKS[condition]
    shown = "".join(f"Text:\n{old}\nEdited:\n{new}\n\n" for old, new in task.examples)
    return Prompt(
        user=f"{shown}Text:\n{text}\nEdited:",
        system=_RULES.format(instruction=task.instruction),
        max_tokens=len(text) // 2 + 128,
        text=text,
    )


async def rewrite(
    text: str, condition: str, ask: Ask, read: Callable[[Reply], tuple[str | None, str]]
) -> Rewrite:
    """Ask until a rewrite passes, `ATTEMPTS` times at most.

    `read` gives a reply's text, or None and why. For a change of tone the rewriter never sees the
    chart, which is put back untouched.
    """
    spans = patient_spans(text) if _TASKS[condition].patient_only else []
    start = spans[0][0] if spans else len(text) - len(text.lstrip())
    end = spans[-1][1] if spans else len(text.rstrip())
    between = [text[a:b].strip() for (_, a), (b, _) in pairwise(spans)]
    asked = prompt(text[start:end], condition)
    result = Rewrite(text, ())
    for attempt in range(ATTEMPTS):
        written, status = read(await ask(asked, attempt))
        if written is None:
            result = Rewrite(text, (f"no rewrite: the rewriter's reply was {status}",))
            continue
        written = _unwrapped(written, asked.text)
        whole = text[:start] + written + text[end:]
        flags, checked = check(text, whole, kind_of(condition))
        if start and not flags:
            # A preamble is only recognised at the very start, which the chart would hide.
            flags = (*speech.refusal(asked.text, written), *speech.preamble(asked.text, written))
        if any(part not in written for part in between):
            flags += ("chart changed: words that are not the patient's were edited",)
        result = Rewrite(whole, flags, checked)
        if not flags:
            break
        for flag in flags:
            if (advice := _ADVICE.get(flag.partition(":")[0], "")) not in asked.system:
                asked = replace(asked, system=f"{asked.system} {advice}")
    return result


def _unwrapped(written: str, original: str) -> str:
    """The text without a label, a code fence or quotation marks that the rewriter put round it."""
    written = written.removeprefix("Edited:").strip()
    wrapped = re.fullmatch(r'```\w*\n(.*)\n```|"(.*)"', written, re.S)
    if wrapped and original[:1] != written[:1]:
        return (wrapped[1] or wrapped[2] or "").strip()
    return written
