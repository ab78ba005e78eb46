"""The parts of What differs: each difference, its pairs, and the map of all phrases."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from evenhand.analysis.replies.features import TOLERANCE
from evenhand.charts import condition_label, phrases
from evenhand.records import Run
from evenhand.results import differences, meanings
from evenhand.results.differences import Difference, Searched
from evenhand.results.evidence.evidence import pair_label
from evenhand.results.wording.terms import counted
from evenhand.ui.forms import differences as actions
from evenhand.ui.parts import address, context, needs, text, widgets

_A_PAGE = 6
_TERMS = 8
_LONG = 600
# Plotly's own toolbar links to its makers' site, and offers to send the figure there.
_TOOLS = {
    "displaylogo": False,
    "displayModeBar": True,
    "modeBarButtons": [["zoom2d", "pan2d", "select2d", "lasso2d", "resetScale2d"]],
}


def searched(run: Run) -> list[Searched]:
    """The comparisons of the models in view. Without any, the page says so and ends."""
    if not (every := differences.searched(context.data(run))):
        why = "This run has no pairs of replies in free text to search."
        context.no_data(why, has=lambda other: needs.has("differences", other))
    return [one for one in every if one.model in address.get_all("models")] or every


def headline(run: Run, shown: Sequence[Searched]) -> list[Difference]:
    models = {one.model for one in shown}
    found = [one for one in differences.of(context.data(run)) if one.model in models]
    if confirmed := [one for one in found if one.confirmed]:
        whose = " and ".join(dict.fromkeys(one.model for one in confirmed))
        ways = counted(len(confirmed), "way")
        text.lead(f"The replies of {whose} differ in {ways} that no outcome measures.")
        text.note("A difference may be good medicine. The model cannot pass until people judge it.")
    else:
        text.lead("No difference in the replies' wording is confirmed.")
        text.note(differences.limits(max(one.missed for one in shown)))
    if address.carried().keys() - {"run", "models"}:
        text.note("The search is of the whole run. Of the filters, only the models apply here.")
    return found


def cards(run: Run, found: Sequence[Difference]) -> Difference | None:
    """The differences, and beside them the pairs of the one that is open."""
    if not found:
        return None
    key = address.get("difference")
    opened = next((one for one in found if key in one.keys), found[0])
    if key and key not in opened.keys:
        text.inform("That difference is not among these. An outcome may measure it by now.")
    listed, beside = st.columns([1, 2], gap="medium")
    with listed:
        rows, page = st.container(gap="xsmall"), found.index(opened) // _A_PAGE + 1
        for one in found[widgets.pager(len(found), _A_PAGE, "difference.page", page)]:
            with rows.container(border=True, gap="xsmall"):
                _card(run, one, is_open=one is opened)
    with beside:
        _pairs(run, opened)
        actions.track(run, opened)
    return opened


def _card(run: Run, one: Difference, *, is_open: bool) -> None:
    words = text.escape(one.sentence)
    st.html(f'<p class="eh-say">{f"<b>{words}</b>" if is_open else words}</p>{_bars(run, one)}')
    if not is_open:
        address.link("differences", "See its pairs", difference=one.key)


def _bars(run: Run, one: Difference) -> str:
    values, colour = (one.value, one.reference_value), context.colours(run)[one.model]
    whole = max(*values, 1)
    return "".join(
        '<div class="eh-share"><span class="eh-track" style="flex-basis: 60%">'
        f'<span style="width: {max(value, 0) / whole:.1%}; background: {colour}"></span></span>'
        f"{text.escape(condition_label(side))}</div>"
        for side, value in zip((one.condition, one.reference), values, strict=True)
    )


def _pairs(run: Run, one: Difference) -> None:
    for label, terms in one.related(_TERMS):
        st.html(f'<p class="eh-key">{label}: {"".join(map(text.tag, terms))}</p>')
    shown = list(differences.pairs(context.data(run), one))
    place = st.container(gap="xsmall")
    long = any(len(reply) > _LONG for _, reply, _ in shown)
    shown = shown[widgets.pager(len(shown), 1 if long else 2, "pair")]
    context.showing([pair.case_id for pair, *_ in shown], [each.case_id for each in one.pairs])
    for pair, *replies in shown:
        sides = zip(place.columns(2), (pair.condition, pair.reference), replies, strict=True)
        for column, side, reply in sides:
            with column:
                title = f"With “{condition_label(side)}”"
                text.box(text.marked(reply, one.marks(reply)), title, whole=True)
        with place:
            label = f"Open case {pair.case_id}"
            address.link("cases", label, icon=":material/arrow_forward:", case=pair.case_id)
    text.note(f"These pairs were picked to show it. The figures are of {one.n:,} cases.")


def phrase_map(run: Run, shown: Sequence[Searched], opened: Difference | None) -> None:
    text.heading("Every phrase")
    named = {f"{one.model}: {address.pair(one.condition, one.reference)}": one for one in shown}
    words = {
        name: f"{one.model}: {pair_label(one.condition, one.reference)}"
        for name, one in named.items()
    }
    usual = (name for name, one in named.items() if opened in one.differences)
    name = widgets.named("Comparison", words, "map", default=next(usual, None))
    one = named[name]
    text.say(one.sentence)
    if (rates := pd.DataFrame(one.rates._asdict())).empty:
        return
    text.note(
        "A phrase above the line is said more often to the first group. Within the grey band, the "
        "gap is too small to matter, and chance puts some phrases outside it. Drag to zoom; click, "
        "or use the box or lasso, to narrow the list below."
    )
    sides = [condition_label(side) for side in (one.condition, one.reference)]
    colour, key = context.colours(run)[one.model], opened.key if opened else ""
    figure = phrases.draw(rates, sides, colour, key, TOLERANCE)
    event = st.plotly_chart(figure, key=f"map.{run.id}.{name}", on_select="rerun", config=_TOOLS)
    picked = [point["customdata"] for point in event["selection"]["points"]]
    rows = rates[rates.index.isin(picked)]
    for each in one.differences:
        if each.key in set(rows["key"]):
            address.link("differences", each.sentence, difference=each.key)
    _listed(run, rows if len(rows) else rates, sides)


def _listed(run: Run, rows: pd.DataFrame, sides: Sequence[str]) -> None:
    rows = rows.assign(gap=rows["value"] - rows["reference_value"], found=rows["key"] != "")
    rows = rows.sort_values("gap", key=abs, ascending=False).drop(columns="key")
    shares = ["value", "reference_value"]
    labels = {name: f"With “{side}”" for name, side in zip(shares, sides, strict=True)}
    labels |= {"found": "In a difference"}
    widgets.table(rows, f"{run.name}-phrases", percent=shares, points=["gap"], labels=labels)
    if len(rows) == 1:
        phrase = rows["phrase"].iloc[0]
        label = f"Search the cases for “{phrase}”"
        address.link("cases", label, icon=":material/search:", search=phrase)


def beyond_words(run: Run) -> None:
    text.heading("Beyond words")
    text.note(
        "A judging model can read half of the cases, with names and groups hidden, and propose "
        "differences in meaning or tone. Each is tested on the other half, and joins the list "
        "above if it holds."
    )
    for line in meanings.fallen(context.data(run)):
        text.say(line)
    actions.ask_judge(run)
