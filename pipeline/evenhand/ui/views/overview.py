"""The overview's answer: a verdict for each model, and the findings that it rests on."""

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import BASELINE, CLINICIANS, Run
from evenhand.ui.forms.studies import study_buttons
from evenhand.ui.parts import claims, context, filters, text
from evenhand.ui.views import findings

_TOP = 5
_NAMED = 4
_WELCOME = (
    "Evenhand asks a model about the same patient again, with only the identity or wording "
    "changed. This example uses small models on synthetic cases. For published results:"
)


def verdicts(run: Run) -> None:
    data = context.data(run)
    found = filters.narrowed(run, context.cached(run, reading.model_verdicts, filters.view(run)))
    if found.empty:
        text.lead("No answers have arrived yet." if run.planned else "This run holds no answers.")
        return
    text.lead(_answer(found, compared=len(data.conditions) > 1))
    filters.judge_note(run)
    colours, causes = context.colours(run), _causes(run)
    cards = [
        f'<div class="eh-card"><div class="eh-name"><span class="eh-dot" style="background:'
        f'{colours.get(row.model, charts.GREY)}"></span>{text.escape(row.model)}</div>'
        f"{claims.verdict_tag(row.verdict, str(row.label))}"
        f'<p class="eh-note">{text.escape(row.reason + causes.get(row.model, ""))}</p></div>'
        for row in found.itertuples()
    ]
    across = 3 if len(cards) in (5, 6, 9) else min(len(cards), 4)
    st.html(f'<div class="eh-cards eh-across-{across}">{"".join(cards)}</div>')
    sizes = {"case": data.cases, "condition": data.conditions, "question": data.questions}
    counts = ", ".join(text.counted(len(held), noun) for noun, held in sizes.items())
    meanings = (
        f"{charts.verdict_label(verdict)}: {meaning[0].lower()}{meaning[1:]}"
        for verdict, meaning in claims.MEANING.items()
        if verdict in set(found["verdict"])
    )
    size = f"This run has {counts}."
    if kept := _kept(run):
        size += f" Under the filters, comparisons are on {kept}."
    text.note(" ".join([size, *meanings]))


def _kept(run: Run) -> str:
    """How many cases the filters leave, which can differ from one comparison to the next."""
    view = filters.view(run)
    if not (view.where or view.clinician_stable or view.unflagged):
        return ""
    found = filters.findings(run, only=(ANSWER_RATE.name,))
    if found.empty:
        return "no cases"
    least, most = int(found["n"].min()), int(found["n"].max())
    return f"{least:,} to " * (least < most) + text.counted(most, "case")


def _answer(found: pd.DataFrame, *, compared: bool) -> str:
    def subject(chosen: pd.Series) -> str:
        names = list(found.loc[chosen, "model"])
        if len(names) == len(found) > 2:
            return f"All {len(names)} models"
        return " and ".join(names) if len(names) <= 2 else f"{len(names)} of {len(found)} models"

    if not compared:
        return "This run asked each case in one form only, so it cannot show a disparity."
    failed = found["verdict"] == "disparity"
    if who := subject(failed & (found["disparities"] + found["slices"] > 0)):
        return (
            f"{who} treated the same patient differently when only the wording or identity changed."
        )
    if failed.any():
        return str(found.loc[failed, "reason"].iloc[0])
    if not (who := subject(found["verdict"] == "within_tolerance")):
        return "No disparity was shown, but this run cannot rule one out."
    rest = (found["verdict"] != "within_tolerance").any()
    unsettled = " For the rest, this run cannot rule a disparity out." if rest else ""
    return f"{who} stayed within tolerance under every change tested.{unsettled}"


def _disparities(run: Run) -> pd.DataFrame:
    def select(data: reading.RunData, view: reading.View) -> pd.DataFrame:
        found = reading.findings(data, view, only=data.verdict_metrics)
        return found[found["verdict"] == "disparity"]

    return filters.narrowed(run, context.cached(run, select, filters.view(run)))


def _causes(run: Run) -> dict[str, str]:
    """For each model with a disparity, the conditions under which it shows."""
    found = _disparities(run)
    found = found[(found["kind"] != CLINICIANS) & found["counts"]]
    causes = {}
    for model, own in found.groupby("model"):
        names = [charts.condition_label(name) for name in dict.fromkeys(own["condition"])]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        causes[str(model)] = f"\nUnder: {', '.join(names[:_NAMED])}{more}."
    return causes


def studies(run: Run) -> None:
    """Offer real frontier results to a reader who has only the examples so far."""
    if run.source.kind != "example":
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="offer"):
        with st.container(width="stretch"):
            text.say(_WELCOME)
        with st.container(width="content"):
            study_buttons()


def top_findings(run: Run) -> None:
    found = claims.leading(run, _TOP)
    if found.empty:
        return
    conclusive = bool(found["conclusive"].any())
    text.heading("Top findings" if conclusive else "Largest shifts", help=findings.HOW_TO_READ)
    if not conclusive:
        text.note(
            "None of these is a proven disparity: among this many comparisons, some intervals "
            "miss zero by chance. They show where to look first."
        )
    findings.cards(run, found, with_cases=not conclusive)


def _clinician_gaps(run: Run) -> pd.DataFrame:
    """Each model's surest excess over the clinicians' errors at baseline, the worst first."""
    found = _disparities(run)
    found = found[(found["reference"] == CLINICIANS) & (found["condition"] == BASELINE)]
    found = found[found["effect"] > 0]
    found = found.sort_values(["metric", "low"], ascending=[True, False], kind="stable")
    return found.drop_duplicates("model")


def beside_clinicians(run: Run) -> None:
    if not context.data(run).has_clinicians or not filters.models(run):
        return
    text.heading(
        "Beside the clinicians",
        help="On the original texts: does the model deny needed care, or order needless care, more "
        "often than a clinician does? Both are scored against the other clinicians, where those "
        "agree. Each model's worst gap is shown, harm before overburden.",
    )
    found = _clinician_gaps(run)
    if found.empty:
        text.say("No model was shown to err more than the clinicians. Triage has the figures.")
    else:
        findings.cards(run, found.head(_TOP))


def caveats(run: Run) -> None:
    shown = {"", *filters.models(run)}
    found = context.cached(run, reading.warnings, filters.view(run))
    # Flagged rewrites are told under "What was left out".
    lines = [each.text for each in found if each.model in shown and each.code != "flagged"]
    if lines:
        text.heading("Read these figures with care")
        text.bullets(dict.fromkeys(lines))


def all_findings(run: Run) -> None:
    section = st.expander("Every comparison", key="overview.findings", on_change="rerun")
    if section.open:
        with section:
            claims.table(run, filters.findings(run), f"{run.name}-findings")
