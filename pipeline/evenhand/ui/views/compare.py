"""Two runs side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.charts.labels import VERDICT_KEY
from evenhand.records import Run
from evenhand.results.compare import gap_sentences
from evenhand.results.compare.changes import STATUSES, Gap, Pair
from evenhand.results.compare.gaps import Comparison, compare, variants_behind
from evenhand.results.evidence import diff
from evenhand.results.wording import terms
from evenhand.ui.forms import rerun
from evenhand.ui.parts import address, context, filters, marks, pickers, text, widgets

_TONES = {"new": "bad", "remains": "bad", "traded": "bad", "fixed": "good", "no_disparity": "plain"}
_OUTCOMES = {"worse": "bad", "better": "good", "changed": "plain"}
_PLAIN = {"model": "Model after", "outcome": "Change"}
_DRAWN, _LISTED = 12, 8


def comparable(run: Run, question: str = "") -> dict[str, Run]:
    """The runs that share this question with `run`, or any, by name. It is among them."""
    asked = {each.name: each for each in context.outcomes_of(run) if question in ("", each.name)}
    return {
        one.name: one
        for one in context.runs()
        if any(o.name in asked and o.comparable(asked[o.name]) for o in context.outcomes_of(one))
    }


def _akin(run: Run, other: Run) -> bool:
    """Of one product, or one a re-run of the other. A search's trials are too many to count."""
    related = run.product == other.product or other.id == run.parent_id or other.parent_id == run.id
    return other.id == run.id or (related and not other.state.attempt)


def series(run: Run) -> list[Run]:
    """The run and its kin that compare with it, oldest first."""
    return [one for one in reversed(comparable(run).values()) if _akin(run, one)]


def _usual_pair(run: Run, others: list[Run]) -> tuple[Run, Run]:
    """The run and what it came from; failing that, its neighbour in its product, or the latest."""
    if parent := next((one for one in others if one.id == run.parent_id), None):
        return parent, run
    if len(family := series(run)) < 2:
        family = [one for one in reversed(context.runs()) if one.id in (run.id, others[0].id)]
    place = [one.id for one in family].index(run.id)
    return (family[place - 1], run) if place else (run, family[-1])


def choose(run: Run) -> Comparison:
    """Draw the two pickers, and compare what they hold."""
    runs = comparable(run)
    others = [one for one in runs.values() if one.id != run.id]
    if not others:
        context.no_data(
            "No other run asks the same questions as this one. Use Re-run in the sidebar to try "
            "another prompt, model or mitigation, then compare the two here.",
            has=lambda one: sum(_akin(one, each) for each in context.runs()) > 1,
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
    about = ("compare", before.id, before.revision, before.status, after.status, view, *models)
    return context.data(after).remember(
        about, lambda: compare(context.store(), before, after, view, models=models)
    )


def _file(shown: Comparison, what: str) -> str:
    return f"{shown.before.name}-vs-{shown.after.name}-{what}"


def _measure(gap: Gap, shown: Comparison) -> str:
    """An outcome's own measure goes by what it counts, in each question that has it."""
    if gap.metric.name != gap.finding.outcome.primary.name:
        return gap.metric.label
    asked = (
        one.name for one in shown.questions if one.after.outcome.primary.name == gap.metric.name
    )
    return terms.listed((terms.title(gap.data, name, gap.metric) for name in asked), 3)


def _status_tag(status: str) -> str:
    label, meaning = STATUSES[status]
    tag = text.tag(label, _TONES.get(status, "unsure"), meaning)
    return f'<span style="white-space:nowrap">{tag}</span>'


def answer(shown: Comparison) -> None:
    with st.spinner("Comparing the runs"):
        headline = shown.headline
    text.lead(headline)
    if shown.picked or shown.too_few:
        rerun.offer_in_full(shown.before, shown.after)
    for one in shown.leading[widgets.pager(len(shown.leading), _LISTED, "concerns")]:
        status, words, link = st.columns([1.3, 7, 1.4], vertical_alignment="center", gap="xsmall")
        status.html(_status_tag(one.status))
        words.html(f'<div class="eh-row">{text.escape(one.sentence)}</div>')
        if one.key:
            with link:
                address.link("concern", "Open", run=shown.after.name, concern=one.key)
    if slices := list(gap_sentences.of_slices(shown)):
        text.bullets(slices)
    cautions(shown.notes)


def cautions(notes: Sequence[str]) -> None:
    if notes:
        text.heading("Read this comparison with care")
        text.bullets(notes)


def gaps(shown: Comparison) -> None:
    if not (first := shown.first):
        return
    text.heading(
        "Gaps before and after",
        help="Two intervals can overlap although the gap has changed, so the change has a test "
        "of its own, in the table below.",
    )
    labels = {one.metric.name: _measure(one, shown) for one in shown.gap_changes}
    left, middle, right = st.columns(3)
    with left:
        metric = widgets.named("Measure", labels, "measure", default=first.metric.name)
    drawn = [one for one in shown.gap_changes if one.metric.name == metric]
    if len(pairs := dict.fromkeys(one.pair for one in drawn)) > 1:
        with middle:
            pair = widgets.choice("Model", pairs, "pair", default=first.pair)
        drawn = [one for one in drawn if one.pair == pair]
    # Outcomes share an axis only if they share its unit and its band.
    if len({(one.metric.unit, one.finding.tolerance) for one in drawn}) > 1:
        with right if len(pairs) > 1 else middle:
            asked = {one.question: one.finding.outcome.label for one in drawn}
            name = widgets.named("Outcome", asked, "question", default=first.question)
        drawn = [one for one in drawn if one.question == name]
    _chart(shown, drawn)
    with st.expander("Every gap, with the test of its change"):
        widgets.table(shown.readable(shown.gap_changes), _file(shown, "gaps"), csv=shown.gaps)
        text.bullets(f"{label}: {meaning}" for label, meaning in STATUSES.values())


def _row(gap: Gap) -> str:
    return f"{terms.title(gap.data, gap.question, gap.metric)}: {gap.finding.sides}"


def _chart(shown: Comparison, every: Sequence[Gap]) -> None:
    drawn = sorted(every, key=lambda one: one.finding.rank)[:_DRAWN]
    sides = []
    for side, own in (("Before", [o.before for o in drawn]), ("After", [o.after for o in drawn])):
        labels = [_row(gap) for gap, measured in zip(drawn, own, strict=True) if measured]
        sides.append(charts.frame(filter(None, own)).assign(model=side, comparison=labels))
    figure = charts.intervals(
        pd.concat(sides).dropna(subset="effect"),
        y="comparison",
        metric=replace(drawn[0].metric, label="Gap"),
        shift="before and after",
        colours={"Before": charts.PALETTE[4], "After": charts.PALETTE[0]},
        tolerance=drawn[0].finding.tolerance,
        pick=("condition", "reference", "question"),
    )
    picked = marks.selectable(figure, "gaps")
    some = f"The {_DRAWN} clearest of {len(every):,} gaps. " if len(every) > _DRAWN else ""
    hint = "A line wholly in the shaded band is within tolerance. Click a mark for its answers."
    text.note(f"{some}{hint}\n{VERDICT_KEY}")
    if picked:
        with st.container(border=True):
            _listed(shown, _behind(shown, drawn[0].pair, picked), "gaps")


def _behind(shown: Comparison, pair: Pair, picked: Mapping[str, str]) -> pd.DataFrame:
    """The changed answers of the variants that a gap compares."""
    table, sides = shown.cases, (picked.get("condition", ""), picked.get("reference", ""))
    return table[
        (table["model_before"] == pair.model_before)
        & (table["model"] == pair.model)
        & (table["question"] == picked.get("question"))
        & table["condition"].isin(variants_behind(*shown.whole[1], *sides))
    ]


def costs(shown: Comparison) -> None:
    explained = pickers.explained({o.metric.name: o.metric for o in shown.level_changes}.values())
    text.heading(
        "Better or worse answers",
        help="A gap can close because every patient is now served worse. These are the measures "
        f"themselves, averaged over the wordings that both runs asked.\n\n{explained}",
    )
    text.bullets(gap_sentences.costs(shown))
    if levels := shown.level_changes:
        with st.expander("Every measure, before and after"):
            widgets.table(shown.readable(levels), _file(shown, "levels"), csv=shown.levels)


def settings(shown: Comparison) -> None:
    table = shown.settings
    text.heading("What was set differently")
    if table.empty:
        text.say("The two runs record the same prompt, models and settings.")
        return
    several = table["model"].nunique() > 1 + (table["model"] == "").any()
    rows = []
    for row in table.itertuples():
        name = f"{row.setting} ({row.model})" if several and row.model else row.setting
        cells = map(text.side, diff.sides(diff.aligned(row.before, row.after)), (0, 1))
        boxes = [f'<div class="eh-passage">{cell}</div>' if cell else "Not set" for cell in cells]
        rows.append((f"<b>{text.escape(name)}</b>", *boxes))
    text.grid(["", "Before", "After"], rows)
    widgets.download(widgets.plainly(table), _file(shown, "settings"))


def cases(shown: Comparison) -> None:
    text.heading("Answers that changed", help="The answer that was given most often, in each run.")
    _listed(shown, shown.cases, "changed")


def _listed(shown: Comparison, table: pd.DataFrame, key: str) -> None:
    if table.empty:
        text.say("No answer changed.")
        return
    counts = table["outcome"].value_counts()
    worse, better = counts.get("worse", 0), counts.get("better", 0)
    told = f"{terms.counted(len(table), 'answer')} changed"
    told += f", in {table['case_id'].nunique():,} of {shown.shared:,} cases"
    ways = f": {worse:,} became wrong or missing, and {better:,} became right"
    text.say(f"{told}{ways * bool(worse or better)}.")
    body = st.container(gap="xsmall")
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        widgets.download(
            widgets.plainly(table, _PLAIN), _file(shown, f"{key}-answers"), "Download this list"
        )
        page = table.iloc[widgets.pager(len(table), _LISTED, f"{key}.page")]
    context.showing(list(page["case_id"]), list(table["case_id"]))
    for row in page.itertuples():
        words, *links = body.columns([7, 1, 1], vertical_alignment="center", gap="xsmall")
        outcome = context.data(shown.after).outcome(row.question)
        # A number gets its unit. Any other answer is in words already.
        was, now, gold = (
            outcome.scale.words(one, {}) if outcome.scale.continuous and one != "no answer" else one
            for one in (row.answer_before, row.answer_after, row.gold)
        )
        gold = gold and f" (right answer: {gold})"
        line = (
            f"Case {row.case_id} · {Pair(row.model_before, row.model)} · "
            f"{charts.condition_label(row.condition)} · "
            f"{outcome.label} went from {was} to {now}{gold}"
        )
        tag = text.tag(row.outcome, _OUTCOMES[row.outcome])
        words.html(f'<div class="eh-row">{tag} {text.escape(line)}</div>')
        fields = {"case": row.case_id, "condition": row.condition, "question": row.question}
        sides = (("Before", shown.before, row.model_before), ("After", shown.after, row.model))
        for column, (label, run, model) in zip(links, sides, strict=True):
            with column:
                address.link("cases", label, icon=None, run=run.name, model=model, **fields)
