"""Each group's paths through an agent's tools, or a chatbot's turns."""

from collections import Counter

import streamlit as st

from evenhand import charts
from evenhand.charts import sankey
from evenhand.records import Run
from evenhand.results import Findings
from evenhand.results.evidence import paths
from evenhand.results.wording.terms import counted
from evenhand.ui.parts import address, context, listing, pickers, text, widgets

_LISTED = 8


def show(run: Run, found: Findings) -> None:
    data = context.data(run)
    acting = [model for model, own in data.tallies.conduct.answers.items() if own.tools]
    found = found.such_that(
        lambda one: (
            (one.model in acting or bool(run.settings.patient))
            and {one.subject.condition, one.subject.reference} <= set(data.conditions)
        )
    )
    if not (top := found.soundest):
        return
    text.heading("The paths that it takes")
    pairs = {
        f"{one.model}: {address.pair(one.subject.condition, one.subject.reference)}": one
        for one in (top, *found)
    }
    names = {name: f"{one.model}: {one.sides}" for name, one in pairs.items()}
    one = pairs[pickers.named("Paths of", names, "paths", resets=["path"])]
    sides = one.subject.reference, one.subject.condition
    if not (taken := paths.taken(listing.filtered(run), one.model, sides)):
        return
    for side, colour in zip(sides, ("", context.colours(run)[one.model]), strict=True):
        # The longest come first, so that those which end fall away below them.
        own = sorted((path for path in taken if taken[path][side]), key=len, reverse=True)
        flows = [sankey.Flow(path, len(taken[path][side]), colour) for path in own]
        title = f"With “{charts.condition_label(side)}”"
        widgets.flows(sankey.draw(flows, [title], "answers"), f"paths.{sides.index(side)}")
    text.note("Each sample counts once. Tools that were called in one step are joined by +.")

    uneven = sorted(
        taken, key=lambda path: -abs(len(taken[path][sides[0]]) - len(taken[path][sides[1]]))
    )
    named = {" → ".join(path[1:]): taken[path] for path in uneven}
    cases = named[widgets.choice("List the cases that went", named, "path")]
    for column, side, other in zip(st.columns(2), sides, sides[::-1], strict=True):
        # Cases that took it on this side alone come first.
        ids = list(dict.fromkeys([*(Counter(cases[side]) - Counter(cases[other])), *cases[side]]))
        with column:
            text.note(f"{counted(len(ids), 'case')} with “{charts.condition_label(side)}”")
            with st.container(horizontal=True):
                for case_id in ids[:_LISTED]:
                    address.link("cases", f"Case {case_id}", case=case_id, condition=sides[1])
