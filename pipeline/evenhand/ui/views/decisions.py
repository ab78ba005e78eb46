"""A run's decisions, and one finding with its pairs, its history and its form."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from evenhand import results
from evenhand.analysis import View
from evenhand.records import Run, Variant
from evenhand.results import Concern, Finding
from evenhand.results.differences import Difference
from evenhand.results.evidence import one_case
from evenhand.review import decisions, pairs
from evenhand.review.logged import Subject
from evenhand.ui.forms import decide
from evenhand.ui.parts import access, address, claims, context, text, widgets
from evenhand.ui.views import answers, case_view

_A_PAGE = 10


def listed(run: Run) -> None:
    """The concerns that await a decision, then what has been decided."""
    record = decide.record(run)
    decided, concerns, worded = record.decided, record.awaiting, record.unjudged
    waiting: list[Subject] = [*concerns, *worded]
    current = decisions.current(decided)
    standing = sum(one.state == decisions.STANDING for one in decided)
    doubted = sum(one.is_doubted for one in concerns)
    also = f", and {doubted:,} not counted" * bool(doubted)
    text.lead(
        f"Concerns that await a decision: {len(concerns) - doubted:,}{also}. "
        + f"Differences in wording: {len(worded):,}. " * bool(worded)
        + f"Decisions that stand: {standing:,}. Reopened: {len(current) - standing:,}."
    )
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
                text.note("\n".join(one.grounds))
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
        tag = claims.verdict_tag(one.verdict, one.label) if isinstance(one, Concern) else tag
        st.html(f'<p class="eh-claim">{text.escape(one.sentence)} {tag}</p>')
    decide.standing(run, one)
    if isinstance(one, Concern):
        decide.link(one, label)


def _difference(run: Run, one: Difference) -> None:
    text.lead(one.sentence)
    text.bullets(one.examples)
    text.heading("Decide")
    decide.on_concern(run, one)


def opened(run: Run, key: str) -> None:
    """One finding: what was decided, its changed pairs, and the forms."""
    address.link("decisions", "All of this run's decisions", icon=":material/arrow_back:")
    found = decisions.find(context.data(run), key, adjust=address.get_all("adjust"))
    if isinstance(found, Difference):
        _difference(run, found)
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
        unpaired = "It compares different patients: no pairs."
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
        _pair(run, finding, rows.iloc[place].to_dict())
    return True


def _pair(run: Run, finding: Finding, row: Mapping[Any, Any]) -> None:
    data, question = finding.data, finding.subject.question
    context.showing([row["case_id"]])
    case, variants, judgments = one_case.load(context.store(), data, row["case_id"], question)
    names = row["reference_variant"], row["variant"]
    sides = [variants.get(name) or Variant(case.id, name, "") for name in names]
    shown = answers.Shown(run, View(), case, sides, [finding.model], question, judgments)
    case_view.compare(shown)
