"""Ask a stored run's replies a new question."""

import streamlit as st

from evenhand.records import Run
from evenhand.runs.launching import launch, try_out
from evenhand.runs.planning.operator import load as load_operator
from evenhand.ui.forms import outcome_form, tried
from evenhand.ui.forms.upload_mapping import kept
from evenhand.ui.parts import access, context, text


def form(run: Run) -> str:
    """Returns what was done, once the outcomes have been added."""
    store, scope = context.store(), f"score.{run.id}"
    text.note("It is read from the replies that the run holds. The audited model is asked nothing.")
    held = kept("first", (run.id, run.revision), lambda: try_out.of_stored(store, run, ()))
    added = outcome_form.define(
        scope,
        columns=list(dict.fromkeys(name for case in held.cases for name in case.fields)),
        turns=run.settings.turns,
    )
    tried.show(try_out.of_stored(store, run, added))
    operator = load_operator()
    tried.judge(added, operator)
    rubrics = sum(bool(each.judge) for each in added)
    if why := launch.why_not_judged(operator, run, rubrics):
        text.warn(why)
        return ""
    if rubrics and (judge := operator.acting_judge):
        calls = rubrics * run.planned
        text.note(f"{judge.name} will judge the replies, in up to {calls:,} calls.")
    if not st.button("Add to the run", type="primary", key=f"{scope}.save"):
        return ""
    access.require_editor()
    scored = launch.score(store, operator, run, added)
    if rubrics:
        context.followed().add(run.id)
    outcome_form.clear(scope)
    told = [
        f"Added “{name}” to “{run.name}”: {read['ok']:,} of {read.total():,} replies could be read."
        for name, read in scored.read.items()
    ]
    told += [f"“{run.name}” had “{name}” already." for name in scored.kept]
    return " ".join([*told, *(["The judge is at work."] if rubrics else []), *scored.warnings])
