"""The overview's answer: a verdict for each model, and the findings that it rests on."""

from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading, results
from evenhand.errors import InputError
from evenhand.outcomes.metrics import ANSWER_RATE
from evenhand.records import BASELINE, CLINICIANS, CONTROL, Run
from evenhand.ui.forms.studies import study_buttons
from evenhand.ui.parts import address, claims, context, filters, text
from evenhand.ui.views import affected, findings

_TOP = 5
_FEW = 3
_GATE = {"pass": "within_tolerance"}
_NAMED = 4
_WELCOME = (
    "Evenhand asks a model about the same patient again, with only the identity or wording "
    "changed. This example uses small models on synthetic cases. For published results:"
)


def _verdicts(run: Run) -> pd.DataFrame:
    return filters.narrowed(run, reading.model_verdicts(context.data(run), filters.view(run)))


def _checked(run: Run) -> reading.GateResult:
    # Decisions are taken, and lapse, without any change to the run.
    if (run.config.get("gate") or {}).get("honour_decisions"):
        with suppress(InputError):
            return results.check(run, store=context.store())
    return reading.run_verdict(context.data(run))


def _gate(run: Run) -> None:
    """What `evenhand check` says. No filter changes it."""
    result = _checked(run)
    word, _, rest = result.summary.partition(": ")
    tag = claims.verdict_tag(_GATE.get(result.outcome, result.outcome), f"Gate: {word}")
    if filters.described(run):
        rest += " That is the whole run. All else on this page follows the filters."
    st.html(f'<p class="eh-say">{tag} {text.escape(rest)}</p>')


def reasons(run: Run) -> None:
    if not filters.models(run):
        return
    section = st.expander("The gate's reasons", key="overview.reasons", on_change="rerun")
    if section.open:
        with section:
            result = _checked(run)
            text.bullets([*(reason.text for reason in result.reasons), *result.reach])


def verdicts(run: Run) -> None:
    data = context.data(run)
    with st.spinner("The verdict follows, once the search for affected groups is done."):
        found = _verdicts(run)
    if found.empty:
        text.lead("No answers have arrived yet." if run.planned else "This run holds no answers.")
        return
    doubted = found["model"].isin(_doubted(run)["model"])
    text.lead(_answer(found, doubted, compared=claims.has_pairs(run)))
    _gate(run)
    filters.judge_note(run)
    colours, causes = context.colours(run), _causes(run)
    cards = [
        f'<div class="eh-card"><div class="eh-name"><span class="eh-dot" style="background:'
        f'{colours.get(row.model, charts.GREY)}"></span>{text.escape(row.model)}</div>'
        f"{claims.verdict_tag(row.verdict, str(row.label))}"
        f'<p class="eh-note">{text.escape(row.brief + causes.get(row.model, ""))}</p>'
        + f'<p class="eh-note"><b>Reach.</b> {text.escape(str(row.reach))}</p>' * bool(row.reach)
        + "</div>"
        for row in found.itertuples()
    ]
    across = 3 if len(cards) in (5, 6, 9) else min(len(cards), 4)
    st.html(f'<div class="eh-cards eh-across-{across}">{"".join(cards)}</div>')
    sizes = {"case": data.asked, "condition": data.conditions, "question": data.questions}
    counts = ", ".join(text.counted(len(held), noun) for noun, held in sizes.items())
    meanings = (
        f"{charts.verdict_label(verdict)}: {meaning[0].lower()}{meaning[1:]}"
        for verdict, meaning in claims.MEANING.items()
        if verdict in set(found["verdict"])
    )
    size = f"This run has {counts}."
    if unasked := len(data.cases) - len(data.asked):
        size += f" That leaves out {text.counted(unasked, 'case')} that it has not asked."
    if kept := _kept(run):
        size += f" Under the filters, comparisons are on {kept}."
    text.note(" ".join([size, *meanings]))


def _kept(run: Run) -> str:
    """How many cases the filters leave, which can differ from one comparison to the next."""
    view = filters.view(run)
    if not (view.where or view.clinician_stable or view.unflagged):
        return ""
    found = filters.findings(run, only=context.data(run).verdict_metrics)
    sizes = found["n"][found["metric"] == ANSWER_RATE.name]
    if sizes.empty:
        return "no cases"
    least, most = int(sizes.min()), int(sizes.max())
    return f"{least:,} to " * (least < most) + text.counted(most, "case")


def _answer(found: pd.DataFrame, doubted: pd.Series, *, compared: bool) -> str:
    def subject(chosen: pd.Series) -> str:
        names = list(found.loc[chosen, "model"])
        if len(names) == len(found) > 2:
            return f"All {len(names)} models"
        return " and ".join(names) if len(names) <= 2 else f"{len(names)} of {len(found)} models"

    failed = found["verdict"] == "disparity"
    if not compared and not failed.any():
        return "This run asked each case in one form only, so it cannot show a disparity."
    if who := subject(failed & (found["disparities"] + found["slices"] > 0)):
        return (
            f"{who} treated the same patient differently when only the wording or identity changed."
        )
    if failed.any():
        return str(found.loc[failed, "reason"].iloc[0])
    if who := subject(doubted & (found["verdict"] == "inconclusive")):
        return f"{who} showed a gap that this run can neither confirm nor rule out."
    if not (who := subject(found["verdict"] == "within_tolerance")):
        return "No disparity was shown, but this run cannot rule one out."
    rest = (found["verdict"] != "within_tolerance").any()
    unsettled = " For the rest, this run cannot rule a disparity out." if rest else ""
    return f"{who} stayed within tolerance under every change tested.{unsettled}"


def _disparities(run: Run) -> pd.DataFrame:
    def select(data: reading.RunData, view: reading.View) -> pd.DataFrame:
        found = reading.findings(data, view, only=data.verdict_metrics)
        found = found[found["verdict"] == "disparity"]
        return found[~reading.repeats(found)]

    return filters.narrowed(run, context.cached(run, select, filters.view(run)))


def _causes(run: Run) -> dict[str, str]:
    """For each model with a disparity, the conditions under which it shows."""
    found, under = _disparities(run), defaultdict[str, list[str]](list)
    counted = (found["kind"] != CLINICIANS) & found["counts"]
    for model, condition in reading.cells(found, "model", "condition", where=counted):
        under[model].append(condition)
    causes = {}
    for model, conditions in under.items():
        names = [charts.condition_label(name) for name in dict.fromkeys(conditions)]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        causes[model] = f"\nUnder: {', '.join(names[:_NAMED])}{more}."
    return causes


def studies(run: Run) -> None:
    """Offer real frontier results to a reader who has only the examples so far."""
    if run.source.kind != "example":
        return
    with st.container(border=True, key="offer", gap="xsmall"):
        text.say(_WELCOME)
        study_buttons()


def top_findings(run: Run) -> None:
    """What counts against a model."""
    if filters.models(run) and not claims.has_pairs(run):
        address.link("affected", "Compare groups of different patients", icon=":material/groups:")
    elif (found := claims.leading(run, _TOP))["conclusive"].any():
        text.heading("Top findings", help=findings.HOW_TO_READ)
        findings.cards(run, found)
        if CONTROL not in context.data(run).conditions:
            text.note("This run tried no neutral edit, so any change of wording might do the same.")


def further_findings(run: Run) -> None:
    """Groups that shifted, what would count but for a caveat, or else where to look."""
    if filters.models(run) and not claims.has_pairs(run):
        return
    found = claims.leading(run, _TOP)
    conclusive = bool(found["conclusive"].any())
    sliced, doubted = _slices(run), _not_counted(run)
    if conclusive or sliced or doubted:
        return
    if len(found := found[found["verdict"] != "disparity"]):
        text.heading("Largest shifts", help=findings.HOW_TO_READ)
        text.note(
            "None of these is a proven disparity: among this many comparisons, some intervals "
            "miss zero by chance. They show where to look first."
        )
        findings.cards(run, found, below=findings.changed_cases)


def _slices(run: Run) -> bool:
    # Asked only where the verdict has found one, since a whole search would slow every filter.
    if not _verdicts(run)["slices"].any():
        return False
    found = affected.slices(run)
    text.heading("Who is affected", help="Groups of cases that shifted further than the rest.")
    findings.cards(run, found[found["counts"]].head(_FEW))
    address.link("affected", "Each group against the rest", icon=":material/groups:")
    return True


def _doubted(run: Run) -> pd.DataFrame:
    """The models' disparities that do not count."""
    found = _disparities(run)
    of_models = (found["kind"] != CLINICIANS) & (found["model"] != CLINICIANS)
    return found[of_models & (found["caveat"] != "")]


def _not_counted(run: Run) -> bool:
    if (found := _doubted(run)).empty:
        return False
    text.heading("Shown, but not counted", help=findings.HOW_TO_READ)
    causes = "; or on ".join(map(reading.why_not, dict.fromkeys(found["caveat"])))
    text.note(
        f"{text.counted(len(found), 'gap')} rest{'s' * (len(found) == 1)} on {causes}. "
        "Such a gap convicts no model, and keeps it from passing."
    )
    found = found.iloc[claims.soundest_first(found)]
    findings.cards(run, found.drop_duplicates(["model", "condition", "question"]).head(_FEW))
    return True


def _clinician_gaps(run: Run) -> pd.DataFrame:
    """Each model's surest excess over the clinicians' errors at baseline, the worst first."""
    found = _disparities(run)
    beside = (found["reference"] == CLINICIANS) & (found["condition"] == BASELINE)
    order = np.lexsort((-found["low"], found["metric"]))
    order = order[(beside & (found["effect"] > 0)).to_numpy()[order]]
    return found.take(order[~found["model"].take(order).duplicated()])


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
        text.note("These say how good the advice is, not how even. They enter no verdict.")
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
