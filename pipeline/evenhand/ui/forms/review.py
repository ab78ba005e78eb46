"""The parts of the Review page.

Nothing here reads a verdict, and nothing of an item but its card reaches the browser.
"""

from dataclasses import replace
from functools import partial

import streamlit as st

from evenhand.datasets.formats.table import SUFFIXES, Upload
from evenhand.records import NO, YES, Run
from evenhand.results.wording.terms import counted
from evenhand.review import blind, sampling, saved, sheets
from evenhand.review import judge_quality as quality
from evenhand.store import runs
from evenhand.ui.forms import author, queue
from evenhand.ui.forms.upload_mapping import encoding_field, problems_by_row
from evenhand.ui.parts import access, address, context, text, widgets
from evenhand.ui.parts.guard import explained

_SIZES = (50, 75, 100, 200, 400, 1000)
_KEYS = {YES: "Y", NO: "N", saved.SKIP: "S"}
_TASKS = {"label": "Label replies", "read": "Read cases"}
_UPLOADED = "review.uploaded"


def reading_cases(run: Run) -> bool:
    """Whether clinicians are to read cases, or else people to label what a judge ruled on."""
    # Part of the page's address, whichever task it opens on.
    address.get("size")
    if not access.can_edit():
        context.no_data(access.why_not_editable())
    task = "label" if any(question.judged for question in run.design.questions) else "read"
    if task == "label" and blind.asked(run):
        task = widgets.named("Task", _TASKS, "task", buttons=True, resets=("item",))
    if task == "label" and not sampling.sample(context.store(), run, 1):
        context.no_data("This run has no readable reply to review.")
    return task == "read"


def introduce(run: Run) -> list[str]:
    """Say what the task is. Returns those who have worked on it."""
    text.lead("Label a random sample, so that the judge can be checked against people.")
    text.say(
        "You will see neither the judge's answer, nor the model, nor the patient's group. Each "
        "label is saved at once and can be changed. To carry on later, give the same name."
    )
    # An address is passed on, so a name in it never says who is reading.
    if sender := address.get("reviewer"):
        text.note(f"This address came from the review of {sender}. Give your own name.")
    return saved.reviewers(context.store(), run)


def label_next(run: Run, name: str) -> int:
    """Show one item and save its label. Returns the size of the sample."""
    store = context.store()
    usual = run.state.review_size or sampling.DEFAULT_SIZE
    status, sizing = st.columns([3, 2], vertical_alignment="bottom")
    with sizing:
        size = widgets.choice(
            "Sample size",
            _SIZES,
            "size",
            default=usual,
            buttons=True,
            help="A judge needs 50 labels, with ten of each answer and ten in each group. "
            "A larger sample keeps the labels given so far, and makes the figures surer.",
        )
    if size != usual:
        access.require_editor()
        runs.update_run(store, run, state=replace(run.state, review_size=size))
    items, ties = sampling.sample(store, run, size), quality.tied(store, run)
    given = saved.labels_of(store, run, name)
    answers = [given[item] for item in items if item in given]
    with status:
        scaled = any(one.rubric and not one.scale.binary for one in context.outcomes_of(run))
        tallied = [saved.SKIP] if scaled else list(_KEYS)
        tally = ", ".join(f"{answers.count(label)} {label}" for label in tallied)
        text.say(f"{name}: {len(answers)} of {len(items)} done ({tally})")
        st.progress(len(answers) / len(items))
    if _settling(len(ties)):
        done, split = [False] * len(ties), "Another reviewer's labels would settle them."
        items, endings = ties, ["No disagreement is left.", f"Still split: {len(ties)}. {split}"]
    else:
        done = [item in given for item in items]
        endings = ["You have been through the whole sample."]
    if (place := queue.current(done, "item", *endings)) is None:
        address.link("judge_quality", "See how the judge did", icon=":material/arrow_forward:")
        return size

    item = items[place]
    [card] = sampling.cards(store, run, [item])
    text.lead(card.asks)
    text.say(card.criterion)
    with st.container(horizontal=True, vertical_alignment="center"):
        # Keys hold the item's id, so that a second press cannot land on an item not yet seen.
        offered = {answer: text.literal(text.capital(answer)) for answer in card.answers}
        if not offered:
            typed = st.text_input("Your number", key=f"number.{card.id}", width=160)
            offered = {typed: "Save"}
        for label, title in (offered | {saved.SKIP: "Skip"}).items():
            chosen = given.get(item) == label
            if st.button(
                title,
                shortcut=_KEYS.get(label),
                key=f"{'save' if title == 'Save' else label}.{card.id}",
                type="primary" if chosen else "secondary",
            ):
                with author.saving(name):
                    saved.save(store, run, name, item, label)
                    # A settled item leaves its queue, and the next one takes its place.
                    left = items is ties and item not in quality.tied(store, run)
                    queue.go_to(place if left else queue.following(done, place))
        back, on = partial(queue.go_to, place - 1), partial(queue.go_to, place + 1)
        st.button("Back", f"back.{card.id}", shortcut="Left", on_click=back, disabled=not place)
        st.button("Next", f"next.{card.id}", shortcut="Right", on_click=on)
        own = f" · your label: {given[item]}" if item in given else ""
        text.note(f"Item {place + 1} of {len(items)}{own}")
    output, source = st.columns(2)
    with output:
        text.passage(card.output, title="What the model wrote: label this")
    with source:
        text.passage(card.source or "Not recorded.", title="What it was given: background only")
    return size


def _settling(ties: int) -> bool:
    """Whether the reviewer has turned from the sample to the items on which people differ."""
    if not ties and not address.get("queue"):
        return False
    labels = {"sample": "The sample", "disagreements": f"Disagreements ({ties})"}
    chosen = widgets.named(
        "Label",
        labels,
        "queue",
        buttons=True,
        resets=("item",),
        help="Items on which reviewers are evenly split count for nothing until one more person "
        "labels them, or one of the reviewers changes their label.",
    )
    return chosen == "disagreements"


def _bring_back(run: Run, upload: Upload, key: str) -> str:
    """Say what a sheet would change, and save it when asked. Returns what was done."""
    store, encoding = context.store(), encoding_field("sheet.encoding")
    try:
        filled = sheets.read_sheet(store, run, upload, encoding=encoding)
    except sheets.NoReviewerError:
        whose = st.text_input("The sheet names no reviewer. Whose labels are these?", key=key)
        if not whose.strip():
            return ""
        filled = sheets.read_sheet(store, run, upload, reviewer=whose, encoding=encoding)
    names = ", ".join(dict.fromkeys(name for name, _, _ in filled.given))
    text.say(" ".join([f"{counted(len(filled.given), 'label')} by {names}.", *filled.notes]))
    for name, count in filled.changes.items():
        text.warn(f"This would replace {counted(count, 'label')} that {name} gave earlier.")
    replaced = sum(filled.changes.values())
    label = f"Replace {replaced:,} and save" if replaced else "Save these labels"
    if not st.button(label, type="primary", key=f"{key}.save.{hash((names, replaced))}"):
        return ""
    access.require_editor()
    saved.save_all(store, run, filled.given)
    return f"Labels saved for {names}: {len(filled.given):,}. Earlier ones replaced: {replaced:,}."


def spreadsheet(run: Run, name: str, size: int) -> None:
    store = context.store()
    uploads, message = st.session_state.get(_UPLOADED, (0, ""))
    with st.expander("Label in a spreadsheet", key="sheet"):
        text.say(
            "Write your answer, or skip, in the label column and your name in the reviewer column, "
            "then bring the file back. Empty labels change nothing."
        )
        with st.container(horizontal=True):
            for title, owner in (("Blank sheet", ""), ("Sheet with my labels", name)):
                sheet = partial(sheets.sheet, store, run, size=size, reviewer=owner)
                widgets.download(sheet, f"{run.name}-labels-{owner}", title)
        file = st.file_uploader("Filled-in sheet", list(SUFFIXES), key=f"sheet.{uploads}")
        with explained(), problems_by_row():
            if file and (
                told := _bring_back(
                    run, Upload(file.name, file.getvalue()), f"sheet.of.{file.file_id}"
                )
            ):
                st.session_state[_UPLOADED] = (uploads + 1, told)
                st.rerun()
        if message:
            text.inform(message)
            st.session_state[_UPLOADED] = (uploads, "")
    author.change("Change reviewer")
