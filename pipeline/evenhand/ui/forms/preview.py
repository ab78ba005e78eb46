"""The step before an audit starts: read some of its rewrites, and reject those that are wrong."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts, models
from evenhand.config import OperatorConfig
from evenhand.errors import InputError
from evenhand.results.evidence.diff import excerpts
from evenhand.runs.planning.rerun import Request, plan_for
from evenhand.runs.previews import preview as previews
from evenhand.runs.previews.preview import FLAGGED, KEPT, LEFT_OUT, REJECTED, UNCHECKED
from evenhand.ui.forms.upload_mapping import kept
from evenhand.ui.parts import access, context, text
from evenhand.ui.parts.guard import explained

_DECISIONS = "preview.decisions"
_TONES = {UNCHECKED: "unsure", FLAGGED: "bad", LEFT_OUT: "plain", REJECTED: "bad"}
_UNCHECKED = "Rules cannot tell whether it keeps the facts. It is used unless you reject it."

Decide = Callable[[tuple[str, str], str | None], None]


def decisions() -> int:
    """Changes with each rejection, and with it the estimate."""
    return int(st.session_state.get(_DECISIONS, 0))


def step(operator: OperatorConfig, request: Request) -> None:
    store, helped = context.store(), operator.writers.values()
    hint = "The model under audit is asked nothing."
    hint += " The rewriter and checker are, and the run reuses their replies." if helped else ""
    if not st.toggle("Preview the rewrites", key="preview.open", help=hint):
        return
    access.require_editor()
    count = st.number_input("Cases to preview", 1, 50, 3, key="preview.cases", width=200)

    def sample() -> pd.DataFrame:
        if local := [model.name for model in helped if not models.abilities(model).remote]:
            raise InputError(
                f"{local[0]} runs on this computer, and the dashboard loads no model itself. "
                "Preview these cases with “evenhand preview”."
            )
        with st.spinner("Rewriting"):
            return previews.preview(store, plan_for(store, operator, request), count)

    def decide(chosen: tuple[str, str], reason: str | None) -> None:
        access.require_editor()
        previews.decide(store, plan_for(store, operator, request), *chosen, reason)
        st.session_state[_DECISIONS] = decisions() + 1
        st.rerun()

    with explained():
        table = kept("preview", (request, operator, count, decisions()), sample)
        shown = table["sampled"] | (table["state"] == REJECTED)
        if not shown.any():
            text.note("The cases are asked only as they were written.")
        for case_id, rows in table[shown].groupby("case_id", sort=False):
            with st.container(border=True, gap="xsmall"):
                _case(str(case_id), rows, decide)
        if len(others := table.loc[~shown, ["case_id", "condition", "reason"]]):
            text.say(f"Also left out: {len(others):,}.")
            names = {"case_id": "Case", "condition": "Version", "reason": "Why"}
            st.dataframe(others.rename(columns=names), hide_index=True)


def _case(case_id: str, rows: pd.DataFrame, decide: Decide) -> None:
    whole = rows[rows["condition"] == ""]
    title = f"<b>Case {text.escape(case_id)}</b>"
    _line(title, next(whole.itertuples(), None), (case_id, ""), decide)
    if len(whole):
        return
    if baseline := next(filter(None, rows["baseline"]), ""):
        text.passage(baseline)
    for condition, variants in rows.groupby("condition", sort=False):
        label = text.escape(charts.condition_label(str(condition)))
        _line(label, next(variants.itertuples()), (case_id, str(condition)), decide)
        for row in variants[variants["text"] != ""].itertuples():
            sides = excerpts(str(row.baseline), str(row.text))
            marked = [text.side(pieces, at) for at, pieces in enumerate(sides) if pieces]
            for column, markup in zip(st.columns(len(marked) or 1), marked, strict=False):
                with column:
                    text.box(markup)


def _line(title: str, row: Any, chosen: tuple[str, str], decide: Decide) -> None:
    """A case's or a variant's name, its state, and the control that rejects or restores it."""
    state = row.state if row else KEPT
    key = f"{chosen[0]}:{chosen[1]}"
    with st.container(horizontal=True, vertical_alignment="center"):
        if state != KEPT:
            why = _UNCHECKED if state == UNCHECKED else row.reason
            title += f" {text.tag(state, _TONES[state])} {text.escape(why)}"
        st.html(f'<p class="eh-say">{title}</p>')
        if state == REJECTED:
            if st.button("Restore", key=f"preview.restore.{key}"):
                decide(chosen, None)
        elif state != LEFT_OUT:
            what = "this version" if chosen[1] else "the whole case"
            # A new key closes it. Left open, it would come to stand for another variant.
            with st.popover(f"Reject {what}", type="tertiary", key=f"preview.{key}.{decisions()}"):
                reason = st.text_input("Why?", key=f"preview.reason.{key}")
                if st.button("Reject", type="primary", key=f"preview.reject.{key}"):
                    decide(chosen, reason)
