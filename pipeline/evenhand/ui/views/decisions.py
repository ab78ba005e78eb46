"""A run's decisions, and one finding with its pairs, its history and its form."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from evenhand import results
from evenhand.charts import verdicts
from evenhand.records import Run
from evenhand.results import Concern, Finding
from evenhand.results.differences import Difference
from evenhand.results.evidence import one_case
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.wording.terms import counted, joined
from evenhand.review import decisions, pairs
from evenhand.review.logged import Subject
from evenhand.review.run_record import RunRecord
from evenhand.ui.forms import decide
from evenhand.ui.parts import access, address, claims, context, text, widgets
from evenhand.ui.views import case_view

_A_PAGE = 10


def _lead(record: RunRecord) -> str:
    doubted = sum(one.is_doubted for one in record.awaiting)
    waiting = {
        "concern": len(record.awaiting) - doubted,
        "doubtful concern": doubted,
        "wording difference": len(record.unjudged),
    }
    told = joined([counted(count, noun) for noun, count in waiting.items() if count])
    told = f"This run leaves {told or 'nothing new'} to decide on."
    states = Counter(one.state for one in record.rows)
    made = joined([f"{count:,} {state}" for state, count in states.items()])
    return told + f" Decisions so far: {made}." * bool(made)


def listed(run: Run) -> None:
    """The concerns that await a decision, then what has been decided."""
    record = decide.record(run)
    decided, current = record.decided, decisions.current(record.decided)
    waiting: list[Subject] = [*record.awaiting, *record.unjudged]
    text.lead(_lead(record))
    text.note("Decisions carry forward to this product's later runs. None changes a verdict.")
    address.link("products", f"The record of {run.product}", product=run.product)
    if waiting:
        text.heading("Awaiting a decision")
    for subject in waiting[widgets.pager(len(waiting), _A_PAGE, "waiting")]:
        with st.container(border=True, gap="xxsmall"):
            _card(run, subject, "Read and decide" if access.can_edit() else "Read it")
    shown = {one.key for one in waiting}
    if others := [one for key, one in current.items() if key not in shown]:
        text.heading("Decided")
    for one in others[widgets.pager(len(others), _A_PAGE, "decided")]:
        with st.container(border=True, gap="xxsmall"):
            if one.subject:
                _card(run, one.subject, "Open the decision")
                earlier = [decide.as_it_stood(one)] * (one.made.made_on != run.id)
                text.note("\n".join([*earlier, *one.grounds]))
            else:
                decide.entry(one)
    if decided:
        table = partial(decisions.table, context.store(), decided)
        widgets.download(table, f"{run.name}-decisions", "Download the decisions")


def _card(run: Run, one: Subject, label: str) -> None:
    if isinstance(one, Finding):
        st.html(f'<p class="eh-claim">{text.escape(one.claim)}.</p>{claims.standing(one)}')
    else:
        tag = text.tag("Difference in wording", "unsure")
        tag = verdicts.tag(one) if isinstance(one, Concern) else tag
        st.html(f'<p class="eh-claim">{text.escape(one.sentence)} {tag}</p>')
    decide.standing(run, one)
    if isinstance(one, Concern):
        decide.link(one, label)


def opened(run: Run, key: str) -> None:
    """One finding: what was decided, its changed pairs, and the forms."""
    address.link("decisions", "All of this run's decisions", icon=":material/arrow_back:")
    found = decisions.find(context.data(run), key, adjust=address.get_all("adjust"))
    if isinstance(found, Difference):
        text.lead(found.sentence)
        text.bullets(found.examples)
        text.heading("Decide")
        decide.on_concern(run, found)
        return
    finding = found.lead if isinstance(found, Concern) else found
    text.lead(f"{finding.claim}.")
    st.html(claims.standing(finding))
    record = decide.record(run)
    if held := decisions.holding(record.decided).get(finding.key):
        st.html(f"{decide.tag(held)} {text.escape(held.told)}")

    text.heading("Read the pairs")
    paired = _pairs(run, finding, record.tallies.get(finding.key))
    concern = results.concerns(finding.data).get(finding.concern_key)
    # One gap shows in many findings, so the form is its concern's wherever that covers it.
    if concern and (found is concern or finding.key in decisions.under(concern)):
        text.heading("Decide on its concern")
        text.say(concern.sentence)
        decide.on_concern(run, concern)
    else:
        text.heading("Decide")
        decide.on_concern(run, finding)
    if paired:
        text.heading("Keep the cases as a regression set")
        decide.save_set(run, finding)


def _step(place: int) -> None:
    address.put("pair", str(place + 1))


def _pairs(run: Run, finding: Finding, tally: pairs.Tally | None) -> bool:
    rows = finding.data.remember(("pairs", finding.key), lambda: pairs.changed(finding))
    if rows.empty:
        unpaired = "It compares different patients, so there are no pairs to read."
        text.note(unpaired if finding.is_observed else "No pair changed.")
        return False
    place = int(widgets.number("pair", 1, len(rows), default=1)) - 1
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", disabled=not place, on_click=_step, args=(place - 1,))
        st.button("Next", disabled=place + 1 == len(rows), on_click=_step, args=(place + 1,))
        case_id = str(rows["case_id"].iloc[place])
        text.say(f"Pair {place + 1:,} of {len(rows):,}: {case_id}. {tally.told if tally else ''}")
    decide.mark(run, finding, case_id, min(place + 1, len(rows) - 1))
    with st.container(border=True):
        _pair(finding, rows.iloc[place].to_dict())
    return True


def _pair(finding: Finding, row: Mapping[Any, Any]) -> None:
    context.showing([row["case_id"]])
    case_view.compare(one_case.load(Filtered(finding.data, models=[finding.model]), row))
