"""A clinician reads cases. Neither a model's answer nor a variant's name reaches the browser."""

from functools import partial

import streamlit as st

from evenhand.outcomes import Outcome
from evenhand.records import NO, YES, Case, Run
from evenhand.results.wording.terms import counted
from evenhand.review import blind
from evenhand.store import panel
from evenhand.ui.forms import author
from evenhand.ui.parts import address, context, text, widgets

_MOST_IN_A_ROW = 60


def reader(run: Run) -> str:
    if name := author.known():
        return author.begin(name)
    text.lead("Give your own answer to each case, so that models can be set beside clinicians.")
    text.say(
        "You will see one version of each case, and no model's answer. Read before you look at "
        "this run's other pages. Each read is saved at once and can be changed. To carry on "
        "later, give the same name."
    )
    author.ask(list(panel.seats(context.store(), run.product)))
    raise context.PageEnded


def _answer(outcome: Outcome, case: Case, earlier: str, key: str) -> str | None:
    label = text.literal(outcome.label)
    about = text.literal(outcome.question.description) or None
    if not (choices := outcome.choices(case)):
        return st.text_input(label, earlier, key=key, help=about, placeholder=outcome.form)
    if outcome.scale.binary:
        # Its levels run from less care to more, which for some questions is from yes to no.
        choices = (YES, NO)
    words = {one: outcome.scale.words(one, case.options) for one in choices}
    if about:
        label += f": {about}"
    return st.radio(
        label,
        choices,
        choices.index(earlier) if earlier in choices else None,
        format_func=lambda one: text.literal(words[one]),
        horizontal=sum(map(len, words.values())) <= _MOST_IN_A_ROW,
        key=key,
    )


def _open(place: int) -> None:
    address.put("item", str(place + 1))


def read_next(run: Run, name: str) -> None:
    """Show the reader's next case, and save their answers."""
    store = context.store()
    queue = blind.queue(store, run, name)
    if not queue:
        context.no_data("This run holds the answers, but not the text that was asked about.")
    unread = [at for at, one in enumerate(queue) if not one.answers]
    text.say(f"{name}: {len(queue) - len(unread):,} of {counted(len(queue), 'case')} read")
    st.progress(1 - len(unread) / len(queue))
    first = unread[0] if unread else len(queue)
    place = int(widgets.number("item", 1, len(queue) + 1, default=first + 1)) - 1
    if place == len(queue):
        left = f"That was the last case, and you have {len(unread):,} still to read."
        text.lead(left if unread else "You have been through all the cases.")
        st.button("Back to the last case", on_click=partial(_open, place - 1))
        if unread:
            st.button("Back to those that you skipped", on_click=partial(_open, first))
    else:
        _form(run, name, queue[place], place, min([*(a for a in unread if a > place), len(queue)]))
    author.change("Change reader")


def _form(run: Run, name: str, read: blind.Read, place: int, following: int) -> None:
    store = context.store()
    case = blind.card(store, run, read)
    shown, asked = st.columns([3, 2])
    with shown:
        text.passage(case.text, title=f"Case {place + 1:,}")
    # Keys hold the place, so that a second press cannot land on a case not yet seen.
    key = f"read.{run.id}.{name}.{place}"
    with asked, st.form(key, border=False):
        answers = {
            one.name: _answer(one, case, read.answers.get(one.name, ""), f"{key}.{one.name}")
            for one in blind.asked(run)
        }
        with st.container(horizontal=True):
            saving = st.form_submit_button("Save", type="primary")
            st.form_submit_button("Back", disabled=not place, on_click=partial(_open, place - 1))
            st.form_submit_button("Skip", on_click=partial(_open, place + 1))
        if saving:
            with author.saving(name):
                blind.save(store, run, name, read, answers)
                _open(following)
