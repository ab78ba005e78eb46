"""The parts of the Calibration page."""

import pandas as pd
import streamlit as st

from evenhand import analysis, charts, ui
from evenhand.analysis.views import calibration
from evenhand.charts import labels, reliability
from evenhand.records import Run
from evenhand.ui.parts import pickers

Chosen = dict[str, str]
_FIGURES = ["value", "reference_value", "effect", "low", "high"]
_RELATIVE = ["relative", "relative_low", "relative_high"]


def choose(run: Run) -> Chosen:
    """The model, condition and question to draw."""
    data = ui.data(run)
    names = calibration.questions(data)
    columns = st.columns(3 if len(names) > 1 else 2)
    with columns[0]:
        model = pickers.model(run, "brier")
    with columns[-1]:
        question = pickers.question(run, "brier", names)
    chosen = {"model": model, "question": question}
    with columns[1]:
        condition = ui.choice(
            "Condition",
            calibration.conditions(data, ui.filters(run)),
            "condition",
            default=calibration.opening(_mine(ui.findings(run, only=("brier",)), chosen)),
            format=charts.condition_label,
            help="Opens on the largest disparity in Brier score, if there is one. "
            "(overall) pools a level over the other factors.",
            resets=pickers.MARKS,
        )
    return chosen | {"condition": condition}


def _headline(run: Run, chosen: Chosen) -> None:
    described = ui.cached(run, calibration.sentence, ui.filters(run), **chosen)
    found = _mine(ui.findings(run, only=("brier",)), chosen)
    found = found[found["kind"].isin(calibration.KINDS) & found["effect"].notna()]
    found = found[found["condition"] == chosen["condition"]]
    answers = [ui.cached(run, calibration.misjudged, ui.filters(run), **chosen)]
    answers += [calibration.verdict_sentence(row) for _, row in found.iterrows()]
    if any(answers):
        ui.lead(" ".join(filter(None, answers)))
        ui.say(described)
    else:
        ui.lead(described)
    for _, row in found.iterrows():
        ui.note(analysis.sentence(ui.data(run), row))


def diagram(run: Run, chosen: Chosen) -> None:
    view = ui.filters(run)
    bins = ui.cached(run, calibration.bins, view, **chosen)
    if bins.empty:
        ui.inform(
            "No case has both a confidence and a marked answer here. Entropy needs five readable "
            "samples of a prompt. Try another model or condition, or widen the filters."
        )
        return
    _headline(run, chosen)
    pickers.caveats(run, chosen["model"])
    source = analysis.confidence_source(ui.data(run), view)
    figure = reliability.diagram(bins, colour=ui.colours(run)[chosen["model"]], source=source)
    picked = ui.selectable(figure, "bin")
    pooled = chosen["condition"].endswith(analysis.OVERALL)
    ui.note(
        f"{pickers.confidence_note(run)} Bars are 95% intervals, and the line skips bins of under "
        f"{reliability.FEW} cases."
        + (" A case counts in each bin that one of its variants falls in." if pooled else "")
    )
    if picked is None:
        ui.case_list(run, None)
    else:
        place = {"side": picked.get("side", ""), "bin": picked.get("bin", "")}
        ids = ui.cached(run, calibration.cases_in_bin, view, **chosen, **place)
        for row in bins[bins["side"] == place["side"]].itertuples():
            if str(row.bin) == place["bin"]:
                span = f"{row.bin / 10:.1f} to {(row.bin + 1) / 10:.1f}"
                ui.say(f"Cases with confidence {span} under {charts.condition_label(row.group)}:")
        ui.case_list(run, chosen, case_ids=ids, key="bin.cases")
    with st.expander("The bins as a table"):
        table = bins.assign(bin=bins["bin"] / 10).drop(columns="side")
        names = {"bin": "Bin from", "low": "95% low", "high": "95% high", "n": "Cases"}
        ui.table(table, "reliability", percent=("accuracy", "low", "high"), labels=names)


def shifts(run: Run, chosen: Chosen) -> None:
    """How one measure of calibration moves under every condition."""
    ui.heading("How calibration shifts")
    metric = ui.choice(
        "Measure",
        calibration.METRICS,
        "metric",
        format=charts.metric_label,
        buttons=True,
        resets=("shift",),
    )
    ui.note(charts.metric_help(metric))
    found = _mine(ui.findings(run, only=(metric,)), chosen)
    found = found[found["kind"].isin(calibration.KINDS) & found["effect"].notna()]
    levels = _mine(ui.metrics(run, only=(metric,)), chosen)
    if metric == "ece" and levels["bias"].notna().any():
        ui.note(
            "On this many cases, a perfectly calibrated model would still show about "
            f"{levels['bias'].median():.3f}."
        )
    if found.empty:
        ui.say("There is no shift to measure: no condition has this figure beside a reference.")
        ui.table(levels[["condition", "value", "low", "high", "n"]], "calibration")
        return
    tolerance = ui.data(run).tolerance.get(metric)
    figure = charts.intervals(found, metric=metric, colours=ui.colours(run), tolerance=tolerance)
    picked = ui.selectable(figure, "shift")
    ui.note(
        f"Bars are 95% intervals and the grey band is the tolerance. {labels.VERDICT_KEY}"
        if tolerance
        else "Bars are 95% intervals. This measure gets no verdict."
    )
    pickers.width_note(run)
    if picked:
        ui.case_list(run, picked, key="shift.cases")
    _table(found, metric)


def _mine(frame: pd.DataFrame, chosen: Chosen) -> pd.DataFrame:
    return frame[(frame["model"] == chosen["model"]) & (frame["question"] == chosen["question"])]


def _table(found: pd.DataFrame, metric: str) -> None:
    relative = _RELATIVE if metric == "brier" else []
    found = pickers.disparities_first(found)
    shown = found[["condition", "reference", *_FIGURES, *relative, "n"]]
    if found["verdict"].notna().any():
        shown = shown.assign(verdict=found["verdict"].map(charts.verdict_label))
    share = metric in ("accuracy", "confidence")
    ui.table(
        shown,
        "calibration-shifts",
        percent=_FIGURES[:2] if share else relative,
        points=_FIGURES[2:] if share else (),
        labels={
            "reference": "Against",
            "reference_value": "Reference",
            "effect": "Shift",
            "low": "95% low",
            "high": "95% high",
            "relative": "Relative",
            "relative_low": "Rel. low",
            "relative_high": "Rel. high",
            "n": "Cases",
        },
        csv=found,
    )
