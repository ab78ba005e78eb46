"""A run's decisions, and one finding with its pairs, its history and its form."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from evenhand import results
from evenhand.analysis import View
from evenhand.records import Run, Variant
from evenhand.results import Finding
from evenhand.results.evidence import one_case
from evenhand.review import decisions, pairs
from evenhand.ui.forms import decide
from evenhand.ui.parts import access, address, claims, context, text, widgets
from evenhand.ui.views import answers, texts

_A_PAGE = 10
_MOST_RELATED = 20


def listed(run: Run) -> None:
    """The disparities that await a decision, then what has been decided."""
    data, decided = context.data(run), decide.record(run).decided
    waiting = decisions.awaiting(data, decided)
    current = decisions.current(decided)
    standing = sum(one.state == decisions.STANDING for one in decided)
    doubted = sum(one.is_doubted for one in waiting)
    also = f", and {doubted:,} not counted" * bool(doubted)
    text.lead(
        f"Disparities that await a decision: {len(waiting) - doubted:,}{also}. "
        f"Decisions that stand: {standing:,}. Reopened: {len(current) - standing:,}."
    )
    text.note("Decisions carry forward to this product's later runs. None changes a verdict.")
    address.link("products", f"The record of {run.product}", product=run.product)
    if waiting:
        text.heading("Awaiting a decision")
    for finding in waiting[widgets.pager(len(waiting), _A_PAGE, "waiting")]:
        with st.container(border=True, gap="xxsmall"):
            _card(run, finding)
    shown = {one.key for one in waiting}
    if others := [one for key, one in current.items() if key not in shown]:
        text.heading("Decided")
    for one in others[widgets.pager(len(others), _A_PAGE, "decided")]:
        with st.container(border=True, gap="xxsmall"):
            if one.finding:
                _card(run, one.finding)
                text.note("\n".join(one.grounds))
            else:
                _entry(one)
    if decided:
        table = partial(decisions.table, context.store(), decided)
        widgets.download(table, f"{run.name}-decisions", "Download the decisions")


def _card(run: Run, finding: Finding) -> None:
    st.html(f'<p class="eh-claim">{text.escape(finding.claim)}.</p>{claims.standing(finding)}')
    decide.standing(run, finding)


def _entry(one: decisions.Carried) -> None:
    st.html(f"{decide.tag(one)} {text.escape(one.told)}")
    text.say("\n".join(one.grounds))
    text.note(f"As it stood on {one.made.run_name}: {one.made.figures['sentence']}")


def _related(finding: Finding, decided: Sequence[decisions.Carried]) -> list[Finding]:
    """The same model's other disparities that await a decision, those of this comparison first."""
    waiting, own = decisions.awaiting(finding.data, decided), finding.subject
    others = [one for one in waiting if one.model == own.model and one.key != finding.key]
    others.sort(
        key=lambda o: (o.subject.condition != own.condition, o.subject.question != own.question)
    )
    return others[:_MOST_RELATED]


def opened(run: Run, key: str) -> None:
    """One finding: what was decided, its changed pairs, and the forms."""
    address.link("decisions", "All of this run's decisions", icon=":material/arrow_back:")
    decided, tallies = decide.record(run)
    finding = results.find(context.data(run), key, adjust=address.get_all("adjust"))
    text.lead(f"{finding.claim}.")
    st.html(claims.standing(finding))
    history = [one for one in decided if one.key == finding.key]
    if history:
        st.html(f"{decide.tag(history[0])} {text.escape(history[0].told)}")

    text.heading("Read the pairs")
    paired = _pairs(run, finding, tallies.get(finding.key))
    text.heading("Decide")
    decide.confirmation()
    for one in history:
        with st.container(border=True, gap="xxsmall"):
            _entry(one)
    if reason := access.why_not_editable():
        text.note(reason)
    else:
        decide.form(run, finding, _related(finding, decided))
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
    case, stored, judgments = one_case.load(context.store(), data, row["case_id"], question)
    # A condition in the question's scenario stands before one of the same name in none.
    variants = {v.condition: v for own in ("", question) for v in stored if v.scenario == own}
    names = row["reference_variant"], row["variant"]
    sides = [variants.get(name) or Variant(case.id, name, "") for name in names]
    shown = answers.Shown(run, View(), case, sides, [finding.model], question, judgments)
    if data.outcome(question).judge_finds:
        answers.notes(shown)
        texts.show(sides)
    else:
        texts.show(sides)
        answers.table(shown)
        answers.replies(shown)
