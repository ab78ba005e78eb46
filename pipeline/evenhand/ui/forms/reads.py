"""A clinician reads cases. Neither a model's answer nor a variant's name reaches the browser."""

import streamlit as st

from evenhand.outcomes import Outcome
from evenhand.records import NO, YES, Case, Run
from evenhand.results.wording.terms import counted
from evenhand.review import blind
from evenhand.store import panel
from evenhand.ui.forms import author, queue
from evenhand.ui.parts import context, text

_MOST_IN_A_ROW = 60


def introduce(run: Run) -> list[str]:
    """Say what the task is. Returns those who have worked on it."""
    text.lead("Give your own answer to each case, so that models can be set beside clinicians.")
    text.say(
        "You will see one version of each case, and no model's answer. Read before you look at "
        "this run's other pages. Each read is saved at once and can be changed. To carry on "
        "later, give the same name."
    )
    return list(panel.seats(context.store(), run.product))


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


def read_next(run: Run, name: str) -> None:
    """Show the reader's next case, and save their answers."""
    if not (reads := blind.queue(context.store(), run, name)):
        context.no_data("This run holds the answers, but not the text that was asked about.")
    done = [bool(one.answers) for one in reads]
    text.say(f"{name}: {sum(done):,} of {counted(len(done), 'case')} read")
    st.progress(sum(done) / len(done))
    if (place := queue.current(done, "case", "You have been through all the cases.")) is not None:
        _form(run, name, reads[place], place, queue.following(done, place))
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
            st.form_submit_button(
                "Back", disabled=not place, on_click=queue.go_to, args=(place - 1,)
            )
            st.form_submit_button("Skip", on_click=queue.go_to, args=(place + 1,))
        if saving:
            with author.saving(name):
                blind.save(store, run, name, read, answers)
                queue.go_to(following)
