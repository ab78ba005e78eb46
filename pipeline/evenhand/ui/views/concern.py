"""One concern: its sentence, a telling pair, all that stands under it, and the decision."""

from collections.abc import Callable, Hashable

import streamlit as st

from evenhand.charts import verdicts
from evenhand.records import Run
from evenhand.results import Concern, Finding, Findings, differences
from evenhand.results.evidence import figures
from evenhand.results.wording.terms import settling
from evenhand.ui.forms import decide
from evenhand.ui.parts import address, claims, context, filters, listing, text, widgets
from evenhand.ui.views import case_view, findings

_TOLD = 3
_A_PAGE = 5


def opened(run: Run) -> Concern:
    """The concern in the address. Without one, the page says so and ends."""
    address.link("overview", "All models and causes", icon=":material/arrow_back:")
    with st.spinner("Searching for affected groups, and the replies' wording"):
        differences.of(context.data(run))
        found = filters.summary(run).gate.concerns.get(address.get("concern"))
    if found is None:
        text.inform("This run has no such concern under the present filters. Overview has its own.")
        context.stop()
    return found


def headline(concern: Concern) -> None:
    about = text.escape(f"{concern.model} · {concern.name}")
    st.html(f'<p class="eh-say">{verdicts.tag(concern)} <b>{about}</b></p>')
    text.lead(concern.sentence)
    if needed := concern.cases_needed:
        text.say(settling(needed))


def pair(run: Run, concern: Concern) -> None:
    figure = figures.of(concern.lead)
    found = listing.behind(run, figure)
    if not found or found.rows.empty:
        return
    rows = found.rows
    if concern.cases and not concern.shows_gap:
        # Its sentence tells the first proven case.
        rows = rows.sort_values(
            "case_id", key=lambda ids: ids != concern.cases.ids[0], kind="stable"
        )
    (row,) = listing.worded(run, found, rows.iloc[[0]])
    text.heading(f"One pair: case {row['case_id']}")
    if not concern.shows_gap and not concern.cases:
        text.note("This pair moved most. Chance alone moves some, so it proves nothing.")
    with st.container(border=True):
        case_view.show(run, row, model=concern.model)
    address.link(
        "cases", f"See all {found.heading}", icon=":material/arrow_forward:", **figure.address()
    )


def _once(concern: Concern, found: Findings, by: Callable[[Finding], Hashable]) -> Findings:
    """The clearest of each kind, since the cells of a crossed design repeat one another."""
    first: dict[Hashable, Finding] = {}
    for one in sorted(found, key=lambda one: (one is not concern.lead, concern.clearest(one))):
        first.setdefault(by(one), one)
    return Findings(first.values()).head(_TOLD)


def groups(run: Run, concern: Concern) -> None:
    if concern.slices:
        text.heading("The cases that it falls on")
        text.note("A group's words describe its cases. They need not be the cause.")
        shown = _once(concern, concern.slices, lambda one: one.scope.slice)
        findings.cards(run, shown, decisions=False)
        address.link("affected", "Each group against the rest", icon=":material/groups:")


def proven(concern: Concern) -> None:
    if not (cases := list(concern.cases)):
        return
    text.heading("Proven cases", help="Each was asked many times, and is evidence about itself.")
    text.note(concern.cases.note)
    rows = st.container(gap="xsmall")
    shown = cases[widgets.pager(len(cases), _A_PAGE, "proven.page")]
    context.showing([one.case_id for one in shown], concern.cases.ids)
    for one in shown:
        link, words = rows.columns([1, 4], vertical_alignment="center", gap="xsmall")
        with link:
            label = f"Case {one.case_id}"
            address.link("cases", label, icon=":material/arrow_forward:", **one.address())
        words.html(f'<div class="eh-row">{text.escape(one.sentence)}</div>')


def wording(concern: Concern) -> None:
    if not (found := concern.differences):
        return
    text.heading("What differs in its replies")
    text.note("A difference may be good medicine. It convicts no model, and keeps it from passing.")
    cards = st.container(gap="xsmall")
    for one in found[widgets.pager(len(found), _TOLD, "wording.page")]:
        with cards.container(border=True, gap="xsmall"):
            st.html(f'<p class="eh-claim">{text.escape(one.sentence)}</p>')
            for example in one.examples[:1]:
                text.passage(example, [one.phrase])
            arrow = ":material/arrow_forward:"
            address.link("differences", "See its pairs", icon=arrow, difference=one.key)


def evidence(run: Run, concern: Concern) -> None:
    every, told = concern.findings, (concern.lead if concern.shows_gap else concern.widest)
    shown = every.such_that(lambda one: one.real or one is told)
    text.heading("How sure this is", help=findings.HOW_TO_READ)
    shown = _once(concern, shown, lambda one: (one.subject.question, one.subject.metric))
    findings.cards(run, shown, decisions=False)
    if fold := widgets.fold(f"All of its findings ({len(every):,})", "concern.findings"):
        with fold:
            text.note(
                "The cause is tested once, over all of its levels and outcomes: "
                f"p = {concern.p:.2g}, and {concern.q:.2g} allowing for the model's other causes."
            )
            claims.table(run, every.ranked(), f"{run.name}-{concern.model}-{concern.cause}")


def decision(run: Run, concern: Concern) -> None:
    text.heading("Decide")
    decide.link(concern.lead, "Read its pairs one by one, and mark them")
    decide.on_concern(run, concern)
