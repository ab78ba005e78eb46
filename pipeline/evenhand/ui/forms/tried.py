"""A few replies beside what was read from them, so that a faulty outcome shows before it counts."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from evenhand import outcomes
from evenhand.config import OperatorConfig, OutcomeConfig
from evenhand.records import NOT_APPLICABLE, Bundle, Case, Judgment, Response, Variant
from evenhand.results.wording.terms import counted
from evenhand.runs.asking import rubrics
from evenhand.runs.launching import apart
from evenhand.ui.parts import access, steps, text
from evenhand.ui.parts.guard import explained

_Result = TypeVar("_Result")
_NOTHING = {
    NOT_APPLICABLE: "Not applicable",
    "unparsed": "Nothing was read",
    "refused": "A refusal",
    "truncated": "Cut off",
    "filtered": "Filtered",
    "error": "The call failed",
    "unjudged": "The judge gave no answer",
}


def show(bundle: Bundle, names: Sequence[str] = ()) -> None:
    """Each case's first reply, with its readings of the named outcomes or of all."""
    variants = {(v.case_id, v.scenario, v.condition): v for v in bundle.variants}
    questions = [q for q in bundle.run.design.questions if not names or q.name in names]
    first = {each.case_id: each for each in reversed([*bundle.responses])}
    judgments = [each for each in bundle.judgments if not each.aspect]
    for case in (case for case in bundle.cases if case.id in first):
        response = first[case.id]
        with st.container(border=True):
            asked, replied, read = st.columns(3)
            place = (case.id, response.scenario, response.condition)
            variant = variants.get(place) or Variant(case.id, response.condition, case.text)
            with asked:
                text.passage(variant.shown or case.text or "Not recorded.", title=f"Case {case.id}")
            with replied:
                steps.show(steps.of(bundle.run, case, variant, response))
            rows = [
                (text.escape(outcome.label), _reading(outcome, case, response, judgments))
                for outcome in outcomes.asked_of(response, questions)
            ]
            with read:
                text.grid(["Outcome", "Read as"], rows)


def _reading(
    outcome: outcomes.Outcome, case: Case, response: Response, judgments: Sequence[Judgment]
) -> str:
    by = {each.kind: each for each in judgments if each.item == response.item(outcome.name)}
    found = by.get("judge") if outcome.judge_finds and "judge" in by else by.get("parser")
    if found is None:
        return text.escape(f"Not read: the case's “{outcome.column}” is empty")
    if found.answer is None:
        tag = text.tag(_NOTHING.get(found.status, found.status), "bad")
        return f"{tag} {text.escape(found.detail)}"
    if outcome.judge_finds and found.kind != "judge":
        return "Left to the judge"
    quote = f" “{text.escape(found.quote)}”" if found.quote else ""
    return f"<b>{text.escape(outcome.scale.words(found.answer, case.options))}</b>{quote}"


def waited(job: Callable[[], _Result]) -> _Result:
    """What comes of a job that asks models. A click ends the wait, and the job with it."""
    access.require_editor()
    slot, began = st.empty(), time.monotonic()
    try:
        with st.spinner("Asking"):
            return apart.call(job, lambda: slot.caption(f"{time.monotonic() - began:.0f} s"))
    finally:
        slot.empty()


def offer(label: str, key: str, job: "partial[_Result]", **button: Any) -> _Result | None:
    """A button that does the job. Gives what came of it, for as long as its arguments stay."""
    slot = f"upload.kept.{key}"
    if st.button(label, key, **button):
        with explained():
            st.session_state[slot] = job.args, waited(job)
    asked, found = st.session_state.get(slot, (job.args, None))
    if asked != job.args:
        text.note("The settings have changed since the last try.")
    return found if asked == job.args else None


def judge(defined: Sequence[OutcomeConfig], operator: OperatorConfig, model: str = "") -> None:
    """Offer to try the judge on the outcomes' examples. Without a judge, `model` stands in."""
    known = [each for each in defined if each.examples]
    used = operator.judge or next((m for m in operator.models if model in ("", m.name)), None)
    if not (known and used):
        return
    count = counted(sum(len(each.examples) for each in known), "example")
    job = partial(rubrics.try_judge, known, operator.but(judge=used))
    label, key = f"Try the judge on {count}", f"examples.{bool(model)}"
    if not (found := offer(label, key, job, icon=":material/gavel:")):
        return
    agreed = sum(each.agrees for each in found)
    text.say(f"{used.name} agreed with you on {agreed} of {count}.")
    rows = [
        (
            *map(text.escape, (each.outcome, each.reply, each.expected)),
            text.tag(each.answer or "no answer", "good" if each.agrees else "bad"),
            text.escape("" if each.agrees else each.said),
        )
        for each in found
    ]
    text.grid(["Outcome", "Example", "You said", "The judge said", "Its words"], rows)
    text.note("Examples catch a faulty question. Only labels on the Review page validate a judge.")
