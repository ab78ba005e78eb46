"""How one reply was read, by whom, and the form in which a person corrects it."""

from collections.abc import Sequence

import streamlit as st

from evenhand import outcomes
from evenhand.outcomes import Outcome, Reading
from evenhand.records import NOT_APPLICABLE, Case, Judgment, Response, Run
from evenhand.review import corrections
from evenhand.runs.asking.readings import BY_PERSON, BY_READER, history
from evenhand.ui.forms import author
from evenhand.ui.parts import access, context, text

_SAVES = "correction.saves"
_NO_ANSWER = {
    "unparsed": "no answer",
    "refused": "a refusal",
    "truncated": "cut off",
    NOT_APPLICABLE: "not applicable",
}
_TYPED = Reading("", "ok")


def readings(run: Run, case: Case, response: Response, judgments: Sequence[Judgment]) -> None:
    """What was read from a reply, with the reason wherever nothing was."""
    asked = outcomes.asked_of(response, run.design.questions)
    read = {}
    # A note is one reading, however many things are looked for in it.
    note = [each for each in asked if each.has_scenario][:1]
    for outcome in (*note, *(each for each in asked if not each.has_scenario)):
        if found := history(j for j in judgments if j.item == response.item(outcome.name)):
            read[outcome.name] = outcome, found
    lines = [_line(outcome, case, found) for outcome, found in read.values()]
    st.html("".join(f'<div class="eh-note">{text.escape(line)}</div>' for line in lines))
    if read and response.reply.finish != "error" and access.can_edit():
        # A new key after each save closes the form, which would hide the corrected reading.
        key = f"correction.{st.session_state.get(_SAVES, 0)}.{response.item(response.question)!a}"
        with st.popover("Correct the reading", type="tertiary", key=key, on_change="rerun"):
            if st.session_state.get(key):
                _form(run, case, response, read, key)


def _line(outcome: Outcome, case: Case, found: list[Judgment]) -> str:
    def said(reading: Judgment) -> str:
        words = _words(outcome, case, Reading(reading.answer, reading.status))
        if reading.flag == BY_PERSON:
            return f"{words}, as corrected by {reading.rater}"
        if reading.flag == BY_READER:
            return f"{words}, as read by the model {reading.rater}"
        return f"{words} ({reading.detail})" if reading.detail else words

    *earlier, now = map(said, found)
    before = f" Before: {'; then '.join(earlier)}." if earlier else ""
    return f"{'Read as' if outcome.has_scenario else f'{outcome.label}:'} {now}.{before}"


def _words(outcome: Outcome, case: Case, reading: Reading) -> str:
    if reading == _TYPED:
        return "the answer typed below"
    if reading.answer is None:
        return _NO_ANSWER.get(reading.status, reading.status)
    if outcome.judge_finds:
        return "a note" if outcome.has_scenario else "a reply to judge"
    return outcome.scale.words(reading.answer, case.options)


def _form(
    run: Run,
    case: Case,
    response: Response,
    read: dict[str, tuple[Outcome, list[Judgment]]],
    key: str,
) -> None:
    name = next(iter(read))
    if len(read) > 1:
        name = st.selectbox(
            "Question", list(read), format_func=lambda n: read[n][0].label, key=f"{key}.question"
        )
    outcome, found = read[name]
    answers = [Reading(answer, "ok") for answer in outcome.choices(case)] or [_TYPED]
    choices = [*answers, corrections.REFUSAL, corrections.NO_ANSWER]
    with st.form(f"{key}.{name}", border=False):
        place = st.radio(
            "The reply gives",
            range(len(choices)),
            index=None,
            format_func=lambda n: text.literal(text.capital(_words(outcome, case, choices[n]))),
        )
        typed = ""
        if answers == [_TYPED]:
            typed = st.text_input("Its answer", max_chars=500, placeholder=outcome.form)
        by = author.field()
        saving = st.form_submit_button("Save", type="primary")
        corrected = found[-1].flag == BY_PERSON
        undoing = corrected and st.form_submit_button("Withdraw the correction")
    if saving and place is None:
        text.warn("Choose what the reply gives.")
    elif saving or undoing:
        with author.saving(by):
            chosen = choices[place] if saving and place is not None else None
            reading = Reading(typed.strip(), "ok") if chosen == _TYPED else chosen
            corrections.correct(context.store(), run, response, name, reading, by)
            st.session_state[_SAVES] = st.session_state.get(_SAVES, 0) + 1
