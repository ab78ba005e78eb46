"""The overview's answer: a verdict for each model, and the findings that it rests on."""

from contextlib import suppress

import streamlit as st

from evenhand import charts
from evenhand.api.results import check
from evenhand.errors import InputError
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import Run
from evenhand.results import GateResult, ModelVerdict, Summary, provenance, run_verdict
from evenhand.ui.parts import address, claims, context, filters, text, widgets
from evenhand.ui.views import findings

_GATE = {"pass": "within_tolerance"}


def _checked(run: Run) -> GateResult:
    # Decisions are taken, and lapse, without any change to the run.
    if run.settings.gate.honour_decisions:
        with suppress(InputError):
            return check(run, store=context.store())
    return run_verdict(context.data(run))


def _gate(run: Run) -> None:
    """What `evenhand check` says. No filter changes it."""
    result = _checked(run)
    word, _, rest = result.summary.partition(": ")
    tag = claims.verdict_tag(_GATE.get(result.outcome, result.outcome), f"Gate: {word}")
    if filters.described(run):
        rest += " That is the whole run. All else on this page follows the filters."
    st.html(f'<p class="eh-say">{tag} {text.escape(rest)}</p>')


def reasons(run: Run) -> None:
    if filters.models(run) and (fold := widgets.fold("The gate's reasons", "overview.reasons")):
        with fold:
            result = _checked(run)
            text.bullets([*(reason.text for reason in result.reasons), *result.reach])


def verdicts(run: Run, summary: Summary) -> None:
    with st.spinner("Searching for affected groups"):
        found = summary.verdicts
    text.lead(summary.headline)
    if not found:
        return
    _gate(run)
    filters.judge_note(run)
    cards = "".join(_card(run, one, summary.causes(one.model)) for one in found)
    across = 3 if len(found) in (5, 6, 9) else min(len(found), 4)
    st.html(f'<div class="eh-cards eh-across-{across}">{cards}</div>')
    notes = [provenance.size(context.data(run))]
    if kept := _kept(run):
        notes.append(f"Under the filters, comparisons are on {kept}.")
    notes += [
        f"{charts.verdict_label(verdict)}: {meaning[0].lower()}{meaning[1:]}"
        for verdict, meaning in claims.MEANING.items()
        if any(one.verdict == verdict for one in found)
    ]
    text.note(" ".join(notes))


def _card(run: Run, one: ModelVerdict, causes: str) -> str:
    told = "\n".join(filter(None, (one.brief, causes)))
    return (
        f'<div class="eh-card"><div class="eh-name"><span class="eh-dot" style="background:'
        f'{context.colours(run)[one.model]}"></span>{text.escape(one.model)}</div>'
        f'{claims.verdict_tag(one.verdict, one.label)}<p class="eh-note">{text.escape(told)}</p>'
        + f'<p class="eh-note"><b>Reach.</b> {text.escape(one.reach)}</p>' * bool(one.reach)
        + "</div>"
    )


def _kept(run: Run) -> str:
    """How many cases the filters leave, which can differ from one comparison to the next."""
    view = filters.view(run)
    if not (view.where or view.clinician_stable or view.unflagged):
        return ""
    found = filters.comparisons(run).where(metric=ANSWER_RATE.name)
    if not (sizes := [one.scope.n for one in found]):
        return "no cases"
    least, most = min(sizes), max(sizes)
    return f"{least:,} to " * (least < most) + text.counted(most, "case")


def sections(run: Run, summary: Summary) -> None:
    if filters.models(run) and not summary.has_pairs:
        address.link("affected", "Compare groups of different patients", icon=":material/groups:")
    findings.section(run, summary.top)
    findings.section(run, summary.affected)
    if summary.affected:
        address.link("affected", "Each group against the rest", icon=":material/groups:")
    findings.section(run, summary.not_counted)
    findings.section(run, summary.largest, below=findings.changed_cases)


def beside_clinicians(run: Run, summary: Summary) -> None:
    if not context.data(run).has_clinicians or not filters.models(run):
        return
    shown = summary.beside_clinicians
    text.heading(
        shown.title,
        help="On the original texts: does the model deny needed care, or order needless care, more "
        "often than a clinician does? Both are scored against the other clinicians, where those "
        "agree. Each model's worst gap is shown, harm before overburden.",
    )
    if shown:
        text.note(shown.note)
        findings.cards(run, shown.findings)
    else:
        text.say("No model was shown to err more than the clinicians. Triage has the figures.")


def caveats(summary: Summary) -> None:
    # Flagged rewrites are told under "What was left out".
    if lines := [one.text for one in summary.caveats if one.code != "flagged"]:
        text.heading("Read these figures with care")
        text.bullets(dict.fromkeys(lines))


def all_findings(run: Run) -> None:
    if fold := widgets.fold("Every comparison", "overview.findings"):
        with fold:
            every = filters.comparisons(run, only=context.data(run).metric_names)
            claims.table(run, every, f"{run.name}-findings")
