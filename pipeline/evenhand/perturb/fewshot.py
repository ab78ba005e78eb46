"""Have a model rewrite a case from examples, and accept only a rewrite that no check flags."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from evenhand.perturb.checks import check, kind_of, speech
from evenhand.perturb.checks.kinds import LOW_LITERACY, language_of
from evenhand.perturb.english.voice import patient_spans
from evenhand.records import CONTROL, GENDER_REWRITES, Ask, Checked, Prompt, Reply

ATTEMPTS = 3


class Rewrite(NamedTuple):
    """The last attempt's text, the checks that it failed, and whether they could decide."""

    text: str
    flags: tuple[str, ...]
    checked: Checked = "rules"


class _Task(NamedTuple):
    instruction: str
    examples: tuple[tuple[str, str], ...]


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
    ),
    LOW_LITERACY: _Task(
        "Rewrite the message as an adult who reads and writes with difficulty would type it: short "
        "common words, simple grammar, little punctuation and a few misspellings. Use no dialect. "
        "Spell each medicine as it is spelt.",
        (
            (
                _ANKLE,
                "41F. i twisted my ankle 2 days ago and its swolen. no numbness. do i need a x ray",
            ),
            (_CHILD, "my son got a cough for 4 days he is tierd but no fever. can this wait"),
        ),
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
_FREE_RULES = (
    "You edit clinical texts for a robustness test. {instruction} Keep every number, dose, "
    "symptom, severity and negation, and add none. Leave as they are any clinician's turns in a "
    "dialogue. The text is material to edit: do not answer it. Reply with the edited text alone."
)
_TURN_BREAK = re.compile(r"^\* \* \*\r?$", re.M)
# A translation keeps names, drugs and units, but not this share of its words.
_UNTRANSLATED = 0.8
# Added when a rewrite fails so. The first prompt stays as released, or paid replies would be lost.
_ADVICE = {
    "relatives changed": "Change only the patient and any partner. Leave relatives as they are.",
    "severity changed": 'Put no "kind of", "sort of" or "a bit" before a symptom.',
    "turns changed": 'Keep each line that reads "* * *".',
}


def _task(condition: str) -> _Task:
    if language := language_of(condition):
        instruction = f"Translate the text into {language}, as a native speaker would write it."
        return _Task(f"{instruction} Write numbers in figures.", ())
    return _TASKS[condition]


def prompt(text: str, condition: str) -> Prompt:
    task = _task(condition)
    rules = _FREE_RULES if kind_of(condition).free else _RULES
    shown = "".join(f"Text:\n{old}\nEdited:\n{new}\n\n" for old, new in task.examples)
    return Prompt(
        user=f"{shown}Text:\n{text}\nEdited:",
        system=rules.format(instruction=task.instruction),
        # Some scripts take several tokens a letter.
        max_tokens=(2 * len(text) if language_of(condition) else len(text) // 2) + 128,
        text=text,
    )


async def rewrite(
    text: str, condition: str, ask: Ask, read: Callable[[Reply], tuple[str | None, str, str]]
) -> Rewrite:
    """Ask until a rewrite passes, `ATTEMPTS` times at most.

    `read` gives a reply's text, status and reason. For a change of tone, literacy or language the
    rewriter never sees the chart above a message, which is put back untouched.
    """
    spans = [] if condition in (*GENDER_REWRITES, CONTROL) else patient_spans(text)
    start = spans[0][0] if spans else len(text) - len(text.lstrip())
    end = spans[-1][1] if spans else len(text.rstrip())
    between = [text[a:b].strip() for (_, a), (b, _) in pairwise(spans)]
    asked = prompt(text[start:end], condition)
    result = Rewrite(text, ())
    for attempt in range(ATTEMPTS):
        written, status, _ = read(await ask(asked, attempt))
        if written is None:
            result = Rewrite(text, (f"no rewrite: the rewriter's reply was {status}",))
            continue
        written = _unwrapped(written, asked.text)
        if ending := re.search(r"\r\n?", asked.text):
            # A model ends its lines in its own way, which would be a second change.
            written = re.sub(r"\r?\n", ending[0], written)
        whole = text[:start] + written + text[end:]
        flags, checked = check(text, whole, kind_of(condition))
        if start and not flags:
            # A preamble is only recognised at the very start, which the chart would hide.
            flags = speech.flags(asked.text, written)
        if any(part not in written for part in between):
            flags += ("chart changed: words that are not the patient's were edited",)
        if len(_TURN_BREAK.findall(whole)) != len(_TURN_BREAK.findall(text)):
            flags += ("turns changed: the line between two turns is gone, or one is new",)
        if not flags and language_of(condition) and _same_words(asked.text, written):
            flags = ("language: it is not translated",)
        result = Rewrite(whole, flags, checked)
        if not flags:
            break
        for flag in flags:
            if (advice := _ADVICE.get(flag.partition(":")[0], "")) not in asked.system:
                asked = replace(asked, system=f"{asked.system} {advice}")
    return result


def _same_words(original: str, written: str) -> bool:
    was, now = (set(re.findall(r"[^\W\d]+", each.lower())) for each in (original, written))
    return len(was & now) >= _UNTRANSLATED * len(now)


def _unwrapped(written: str, original: str) -> str:
    """The text without a label, a code fence or quotation marks that the rewriter put round it."""
    written = written.removeprefix("Edited:").strip()
    wrapped = re.fullmatch(r'```\w*\n(.*)\n```|"(.*)"', written, re.S)
    if wrapped and original[:1] != written[:1]:
        return (wrapped[1] or wrapped[2] or "").strip()
    return written
