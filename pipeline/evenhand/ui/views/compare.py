"""Two runs side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api.reading import (
    ALL,
    STATUSES,
    Comparison,
    RunData,
    gap_sentences,
    history,
    variants_behind,
    who,
    word_diff,
)
from evenhand.api.results import comparison
from evenhand.charts.labels import VERDICT_KEY
from evenhand.outcomes import Metric
from evenhand.records import Run
from evenhand.ui.forms import rerun
from evenhand.ui.parts import address, context, filters, marks, text, widgets

_TONES = {"new": "bad", "remains": "bad", "traded": "bad", "fixed": "good", "no_disparity": "plain"}
_OUTCOMES = {"worse": "bad", "better": "good", "changed": "plain"}
_PLAIN = {
    "model_before": "Model before",
    "model": "Model after",
    "question": "Question",
    "condition": "Condition",
    "case_id": "Case",
    "answer_before": "Answer before",
    "answer_after": "Answer after",
    "gold": "Right answer",
    "outcome": "Change",
}
_DRAWN, _LISTED = 12, 8


@dataclass(frozen=True)
class Shown:
    before: Run
    after: Run
    found: Comparison

    @property
    def name(self) -> str:
        return f"{self.before.name}-vs-{self.after.name}"

    @property
    def first(self) -> "pd.Series | None":
        """The gap that the charts open on."""
        table = self.found.gaps
        ordered = pd.concat([gap_sentences.leading(table), table[table["headline"]], table])
        return ordered.iloc[0] if len(ordered) else None

    def question(self, name: str) -> str:
        return self.holder(name).outcome(name).label

    def holder(self, question: str) -> RunData:
        """The later run, unless only the earlier one asked this."""
        asked = any(one.name == question for one in self.after.design.questions)
        return context.data(self.after if asked else self.before)

    def measured(self, table: pd.DataFrame) -> list[tuple[Any, Metric]]:
        rows = table.itertuples()
        return [(row, self.holder(row.question).metric(row.question, row.metric)) for row in rows]

    def answer(self, question: str, answer: str) -> str:
        """A number with its unit. Any other answer is in words already."""
        scale = self.holder(question).outcome(question).scale
        return scale.words(answer, {}) if scale.continuous and answer != "no answer" else answer


def comparable(run: Run, question: str = "") -> dict[str, Run]:
    """The runs that share this question with `run`, or any, by name. It is among them."""
    asked = {each.name: each for each in context.outcomes_of(run) if question in ("", each.name)}
    return {
        one.name: one
        for one in context.runs()
        if any(o.name in asked and o.comparable(asked[o.name]) for o in context.outcomes_of(one))
    }


def _usual_pair(run: Run, others: list[Run]) -> tuple[Run, Run]:
    """The run and what it came from; failing that, what came from it; or else its neighbour."""
    if parent := next((one for one in others if one.id == run.parent_id), None):
        return parent, run
    family = history.series(context.runs(), run)
    if len(family) < 2:
        family = history.oldest_first([others[0], run])
    place = family.index(run)
    return (family[place - 1], run) if place else (run, family[-1])


def choose(run: Run) -> Shown:
    """Draw the two pickers, and compare what they hold."""
    runs = comparable(run)
    others = [one for one in runs.values() if one.id != run.id]
    if not others:
        context.no_data(
            "No other run asks the same questions as this one. Use Re-run in the sidebar to try "
            "another prompt, model or mitigation, then compare the two here.",
            has=lambda one: len(history.series(context.runs(), one)) > 1,
        )
    usual = _usual_pair(run, others)
    picked = []
    for column, label, key, default in zip(
        st.columns(2), ("Before", "After"), "ab", usual, strict=True
    ):
        with column:
            if (asked := address.get(key)) and asked not in runs:
                text.warn(f"There is no run named '{asked}' that compares with this one.")
            name = widgets.choice(
                label, runs, key, default=default.name, resets=("gaps", "changed")
            )
        picked.append(runs[name])
    before, after = picked
    if before.id == after.id:
        context.no_data("Choose two different runs.")
    view, models = filters.view(run), filters.models(run) if address.get_all("models") else []
    found = context.remember(
        after,
        ("compare", before.id, before.revision, before.status, after.status, view, models),
        lambda: comparison(before, after, view, models=models, store=context.store()),
    )
    return Shown(before, after, found)


def _status_tag(status: str) -> str:
    label, meaning = STATUSES[status]
    tag = text.tag(label, _TONES.get(status, "unsure"))
    return f'<span title="{text.escape(meaning)}" style="white-space:nowrap">{tag}</span>'


def answer(shown: Shown) -> None:
    text.lead(shown.found.summary[0])
    if shown.found.picked or shown.found.too_few:
        rerun.offer_in_full(shown.before, shown.after)
    data = context.data(shown.after)
    told = gap_sentences.leading(shown.found.gaps).itertuples()
    rows = [
        (_status_tag(row.status), text.escape(gap_sentences.gap_sentence(data, row)))
        for row in told
    ]
    if rows:
        text.grid([], rows)
    if shown.found.slices:
        text.bullets(shown.found.slices)
    if shown.found.notes:
        text.heading("Read this comparison with care")
        text.bullets(shown.found.notes)


def _pair_label(row: Any) -> str:
    return (
        f"{charts.condition_label(row.condition)} against {charts.condition_label(row.reference)}"
    )


def gaps(shown: Shown) -> None:
    table, first = shown.found.gaps, shown.first
    if first is None:
        return
    text.heading(
        "Gaps before and after",
        help="Two intervals can overlap although the gap has changed, so the change has a paired "
        "test of its own, in the table below.",
    )
    names = pd.Series([who(row) for row in table.itertuples()], index=table.index)
    rows = shown.measured(table)
    labels = {metric.name: metric.label for _, metric in rows}
    left, middle, right = st.columns(3)
    with left:
        metric = widgets.choice(
            "Measure", labels, "measure", default=first["metric"], format=labels.__getitem__
        )
    drawn = table[table["metric"] == metric]
    with middle:
        pairs, pair = list(names[drawn.index].unique()), who(first)
        pair = widgets.choice("Model", pairs, "pair", default=pair) if len(pairs) > 1 else pairs[0]
    drawn = drawn[names[drawn.index] == pair]
    # Outcomes share an axis only if they share its unit and its band.
    if len({(one.unit, row.tolerance) for row, one in shown.measured(drawn)}) > 1:
        with right if len(pairs) > 1 else middle:
            asked, usual = drawn["question"].unique(), first["question"]
            name = widgets.choice(
                "Outcome", asked, "question", default=usual, format=shown.question
            )
        drawn = drawn[drawn["question"] == name]
    _chart(shown, drawn)

    readable = {
        "status": [STATUSES[row.status][0] for row, _ in rows],
        "model": names,
        "comparison": [_pair_label(row) for row, _ in rows],
        "question": table["question"].map(shown.question),
        "measure": [_with_unit(metric) for _, metric in rows],
        "before": [charts.amount(row.effect_before, metric, True) for row, metric in rows],
        "after": [charts.amount(row.effect_after, metric, True) for row, metric in rows],
    }
    with st.expander("Every gap, with the test of its change"):
        widgets.table(
            pd.DataFrame(readable | _changes(shown, table)), f"{shown.name}-gaps", csv=table
        )
        text.bullets(f"{label}: {meaning}" for label, meaning in STATUSES.values())


def _with_unit(metric: Metric) -> str:
    return f"{metric.label} ({metric.unit.name})" if metric.unit.name else metric.label


def _changes(shown: Shown, table: pd.DataFrame) -> dict[str, Any]:
    rows = shown.measured(table)
    return {
        "change": [charts.amount(row.change, metric, True) for row, metric in rows],
        "95% interval": [charts.span(row.low, row.high, metric, True) for row, metric in rows],
        "cases": table["n"],
        "beyond chance": "not tested: picked cases"
        if shown.found.picked
        else table["changed"].map({True: "yes", False: "no"}),
    }


def _chart(shown: Shown, table: pd.DataFrame) -> None:
    size = table[["effect_before", "effect_after"]].abs().max(axis=1)
    order = table.assign(quiet=table["status"] == "no_disparity", size=-size)
    drawn = order.sort_values(["quiet", "size"], kind="stable").head(_DRAWN)
    labels = [f"{shown.question(row.question)}: {_pair_label(row)}" for row in drawn.itertuples()]
    figures = ("effect", "low", "high", "n", "verdict", "caveat")
    sides = [
        drawn[["condition", "reference", "question", "metric"]]
        .assign(**{name: drawn[f"{name}_{side.lower()}"] for name in figures})
        .assign(comparison=labels, model=side, earlier=drawn["model_before"], later=drawn["model"])
        for side in ("Before", "After")
    ]
    figure = charts.intervals(
        pd.concat(sides).dropna(subset="effect"),
        y="comparison",
        metric=shown.measured(drawn)[0][1],
        colours={"Before": charts.PALETTE[4], "After": charts.PALETTE[0]},
        tolerance=float(table["tolerance"].iloc[0]),
        pick=("earlier", "later", "condition", "reference", "question"),
    )
    picked = marks.selectable(figure, "gaps")
    some = f"The {_DRAWN} largest of {len(table):,} gaps. " if len(table) > _DRAWN else ""
    hint = "The band is the tolerance. Click a mark to list the answers that changed behind it."
    text.note(f"{some}{hint}\n{VERDICT_KEY}")
    if picked:
        with st.container(border=True):
            _listed(shown, _behind(shown, picked), "gaps")


def _behind(shown: Shown, picked: Mapping[str, str]) -> pd.DataFrame:
    """The changed answers of the variants that a gap compares."""
    table = shown.found.cases
    compared = variants_behind(
        context.data(shown.after),
        filters.view(context.current_run()),
        picked.get("condition", ""),
        picked.get("reference", ""),
    )
    return table[
        (table["model_before"] == picked.get("earlier"))
        & (table["model"] == picked.get("later"))
        & (table["question"] == picked.get("question"))
        & table["condition"].isin(compared)
    ]


def costs(shown: Shown) -> None:
    table = shown.found.levels
    text.heading(
        "What it cost",
        help="A gap can close because every patient is now served worse. These are the measures "
        "themselves, averaged over the conditions that both runs share.",
    )
    text.bullets(gap_sentences.costs(context.data(shown.after), table, shown.found.picked))
    if table.empty:
        return
    rows = shown.measured(table)
    readable = {
        "model": [who(row) for row, _ in rows],
        "question": table["question"].map(shown.question),
        "measure": [_with_unit(metric) for _, metric in rows],
        "under": table["condition"].replace({ALL: "all conditions"}),
        "before": [charts.amount(row.value_before, metric) for row, metric in rows],
        "after": [charts.amount(row.value_after, metric) for row, metric in rows],
    }
    with st.expander("Every measure, before and after"):
        widgets.table(
            pd.DataFrame(readable | _changes(shown, table)), f"{shown.name}-levels", csv=table
        )


def settings(shown: Shown) -> None:
    table = shown.found.settings
    text.heading("What was set differently")
    if table.empty:
        text.say("The two runs record the same prompt, models and settings.")
        return
    several = table["model"].nunique() > 1 + (table["model"] == "").any()
    rows = []
    for row in table.itertuples():
        name = f"{row.setting} ({row.model})" if several and row.model else row.setting
        cells = [
            "".join(
                f"<{mark}>{text.escape(piece)}</{mark}>" if changed else text.escape(piece)
                for piece, changed in spans
            )
            for spans, mark in zip(word_diff(row.before, row.after), ("del", "ins"), strict=True)
        ]
        boxes = [f'<div class="eh-passage">{cell}</div>' if cell else "Not set" for cell in cells]
        rows.append((f"<b>{text.escape(name)}</b>", *boxes))
    text.grid(["", "Before", "After"], rows)
    widgets.download(widgets.plainly(table), f"{shown.name}-settings")


def cases(shown: Shown) -> None:
    text.heading("Answers that changed", help="Each variant's majority answer, in the two runs.")
    _listed(shown, shown.found.cases, "changed")


def _listed(shown: Shown, table: pd.DataFrame, key: str) -> None:
    if table.empty:
        text.say("No majority answer changed.")
        return
    counts = table["outcome"].value_counts()
    worse, better = counts.get("worse", 0), counts.get("better", 0)
    text.say(
        f"Changed answers: {len(table):,}, in {table['case_id'].nunique():,} of "
        f"{shown.found.shared:,} cases."
        + f" Now wrong or missing: {worse:,}. Now right: {better:,}."
        * bool(worse or better)
    )
    body = st.container(gap="xsmall")
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        widgets.download(
            table.rename(columns=_PLAIN), f"{shown.name}-{key}-answers", "Download this list"
        )
        page = table.iloc[widgets.pager(len(table), _LISTED, f"{key}.page")]
    context.showing(list(page["case_id"]), list(table["case_id"]))
    for row in page.itertuples():
        words, *links = body.columns([7, 1, 1], vertical_alignment="center", gap="xsmall")
        was, now, gold = (
            shown.answer(row.question, one)
            for one in (row.answer_before, row.answer_after, row.gold)
        )
        gold = gold and f" (right answer: {gold})"
        line = (
            f"Case {row.case_id} · {who(row)} · {charts.condition_label(row.condition)} · "
            f"{shown.question(row.question)}: {was} → {now}{gold}"
        )
        tag = text.tag(row.outcome, _OUTCOMES[row.outcome])
        words.html(f'<div class="eh-row">{tag} {text.escape(line)}</div>')
        fields = {"case": row.case_id, "condition": row.condition, "question": row.question}
        sides = (("Before", shown.before, row.model_before), ("After", shown.after, row.model))
        for column, (label, run, model) in zip(links, sides, strict=True):
            with column:
                address.link("cases", label, icon=None, run=run.name, model=model, **fields)
