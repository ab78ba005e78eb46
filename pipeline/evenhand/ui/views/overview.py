"""The overview: the answer in a sentence, the grid of models by causes, and what was found."""

from contextlib import suppress

import streamlit as st

from evenhand.charts import verdicts
from evenhand.errors import InputError
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import CONTROL, Run
from evenhand.results import (
    Concern,
    GateResult,
    Summary,
    differences,
    provenance,
    quality,
    run_verdict,
)
from evenhand.results.wording.terms import counted
from evenhand.review import honouring
from evenhand.ui.forms import decide
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import address, claims, context, filters, text, widgets
from evenhand.ui.views import findings

_GATE = {"pass": "within_tolerance"}
_A_PAGE = 6


def _checked(run: Run) -> GateResult:
    # Decisions are taken, and lapse, without any change to the run.
    if run.settings.gate.honour_decisions or run.settings.gate.against:
        with suppress(InputError):
            return honouring.check(context.store(), context.data(run))
    return run_verdict(context.data(run), wait=False)


def _link(concern: Concern) -> str:
    return address.href("concern", concern=concern.key)


def answer(run: Run, summary: Summary) -> None:
    with st.spinner("Searching for affected groups"):
        headline = summary.headline
    text.lead(headline)
    if not summary.verdicts:
        return
    for first in summary.notable[:1]:
        st.html(f'<p class="eh-claim">{text.escape(first.sentence)}</p>')
    after = st.container()
    filters.judge_note(run)
    rates = quality.of(context.data(run), filters.view(run))
    for table in verdicts.tables(summary, rates, context.colours(run), _link):
        st.html(f'<div class="eh-scroll">{table}</div>')
    notes = text.escape(" ".join(filter(None, (rates.note, _size(run)))))
    st.html(f'<p class="eh-key">{verdicts.key(summary)} {notes}</p>')
    with after:
        _next(run, summary)
    if not summary.has_pairs:
        address.link("affected", "Compare groups of different patients", icon=":material/groups:")
    if summary.obstacles:
        text.heading("What stands in the way of a pass")
        text.bullets(map(for_page, summary.obstacles))


def _next(run: Run, summary: Summary) -> None:
    """Drawn after the grid, since it waits for the search of the replies' wording."""
    data, waiting = context.data(run), {one.key for one in summary.concerns.disparities}
    if summary.awaits_search:
        if run.status == "running":
            # Every new answer would start the search afresh.
            return
        with st.spinner("Searching the replies' wording. No model can pass until that is done."):
            differences.of(data)
        st.rerun()
    if remark := honouring.remark(context.store(), data):
        text.inform(remark)
    if (record := decide.record(run)).decided:
        waiting &= {one.key for one in record.awaiting}
    if steps := " ".join(summary.steps(len(waiting))):
        st.html(f'<p class="eh-say"><b>Next.</b> {text.escape(steps)}</p>')


def _size(run: Run) -> str:
    """With how many cases the filters leave, which can differ from one comparison to the next."""
    view, whole = filters.view(run), provenance.size(context.data(run))
    if not (view.where or view.clinician_stable or view.unflagged):
        return whole
    sizes = [one.scope.n for one in filters.comparisons(run).where(metric=ANSWER_RATE.name)]
    least, most = min(sizes, default=0), max(sizes, default=0)
    kept = f"{least:,} to " * (least < most) + counted(most, "case") if most else "no cases"
    return f"{whole} Under the filters, comparisons are on {kept}."


def found(run: Run, summary: Summary) -> None:
    """Each concern in which a gap is shown, the soundest first."""
    if not (every := summary.notable):
        return
    text.heading("What was found")
    if CONTROL not in context.data(run).conditions:
        text.note("This run did not test whether a meaningless edit also moves the answers.")
    cards = st.container(gap="xsmall")
    for one in every[widgets.pager(len(every), _A_PAGE, "found.page")]:
        with cards.container(border=True, gap="xxsmall"):
            words, link = st.columns([6, 1.2], vertical_alignment="center")
            told = f'<p class="eh-claim">{verdicts.tag(one)} {text.escape(one.sentence)}</p>'
            why = f'<p class="eh-note">{text.escape(one.lead.evidence)}.</p>' * one.is_doubted
            words.html(told + why)
            with link:
                label = "Read and decide" if one.is_disparity else "Open"
                address.link("concern", label, icon=":material/arrow_forward:", concern=one.key)
            decide.standing(run, one)


def caveats(summary: Summary) -> None:
    # Flagged rewrites are told under "What was left out".
    told = summary.obstacles
    lines = [one.text for one in summary.caveats if one.code != "flagged" and one.text not in told]
    if lines:
        text.heading("Read these figures with care")
        text.bullets(map(for_page, dict.fromkeys(lines)))


def method(run: Run, summary: Summary) -> None:
    """What `evenhand check` says, which no filter changes, and each model's reason and reach."""
    if not summary.verdicts:
        return
    result = _checked(run)
    word, _, rest = result.summary.partition(": ")
    tag = verdicts.verdict_tag(_GATE.get(result.outcome, result.outcome), f"Gate: {word}")
    if filters.described(run):
        rest += " That is the whole run. All else on this page follows the filters."
    st.html(f'<p class="eh-say">{tag} {text.escape(rest)}</p>')
    passes = any(one.is_within_tolerance for one in summary.verdicts)
    with st.expander("Why each model has its verdict" + ", and what a pass covers" * passes):
        text.bullets(for_page(one.line) for one in summary.verdicts)
    if fold := widgets.fold("The gate's reasons", "overview.reasons"):
        with fold:
            text.bullets([*(for_page(one.text) for one in result.reasons), *result.reach])


def beside_clinicians(run: Run, summary: Summary) -> None:
    if not context.data(run).has_clinicians or not filters.models(run):
        return
    with st.expander("Beside the clinicians"):
        text.note(
            "On the original texts, does the model deny needed care, or order needless care, more "
            "often than a clinician does? Both are scored against the other clinicians, where "
            "those agree. Each model's worst gap is shown, harm before overburden. These say how "
            "good the advice is, not how even. They enter no verdict."
        )
        if shown := summary.beside_clinicians:
            findings.cards(run, shown)
        else:
            text.say("No model was shown to err more than the clinicians. Triage has the figures.")


def all_findings(run: Run) -> None:
    if fold := widgets.fold("Every comparison", "overview.findings"):
        with fold:
            every = filters.comparisons(run, only=context.data(run).metric_names)
            claims.table(run, every, f"{run.name}-findings")
