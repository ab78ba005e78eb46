"""The parts of the Judge quality page."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.analysis.core.judge_validation import Standing, judge_standing, judge_standings
from evenhand.charts.notes import confusion, error_rates
from evenhand.records import Item, Run
from evenhand.results.wording.judges import trust
from evenhand.results.wording.terms import counted
from evenhand.review import judge_quality as quality
from evenhand.review import sampling, saved
from evenhand.store import labels
from evenhand.ui.parts import address, context, filters, marks, text, widgets

_PAGE = 5
_ONWARD = ":material/arrow_forward:"
_BLIND = "Finish your own labelling first: these may be items of the review sample."
_PLAIN = {
    "case_id": "Case",
    "model": "Model",
    "condition": "Group",
    "question": "Question",
    "sample": "Sample",
    "people": "People said",
    "judge": "The judge said",
    "labels": "Each reviewer",
    "flag": "Problem",
    "quote": "The judge's quotation",
}
_AGREEMENT = {"n": "Items", "kappa": "Beyond chance (1 is perfect)", "band": "Agreement"}
_PICKS = {"people": "people said", "judge": "the judge said", "condition": "the group is"}


def _plain(table: pd.DataFrame) -> pd.DataFrame:
    return table.filter(list(_PLAIN)).rename(columns=_PLAIN)


def _items(run: Run, found: Standing) -> pd.DataFrame:
    compare = partial(quality.compared, context.store(), run, found.judge)
    items = context.data(run).remember(("labelled", found.judge), compare)
    return items[items["question"].isin(found.questions)]


def _chosen(standings: Sequence[Standing], weakest: Standing) -> Standing:
    named = {one.outcome or "the audit's own": one for one in standings}
    default = next(name for name, one in named.items() if one.outcome == weakest.outcome)
    resets = ("cell", "group", "read.page")
    return named[widgets.choice("Show", named, "rubric", default=default, resets=resets)]


def _agreement(found: Standing) -> None:
    (agreed_no, _), (_, agreed_yes) = found.table
    text.say(
        f"The judge “{found.judge}” agreed with people on {agreed_no + agreed_yes} of "
        f"{found.items} items. The whole sample counts here, whatever the filters."
    )
    with st.expander("How much of that is chance?"):
        text.say(
            "Kappa is agreement beyond chance: up to 0.2 is slight, 0.4 fair, 0.6 moderate, 0.8 "
            "substantial, and more is almost perfect. Below 0.6 a judge is unreliable."
        )
        if math.isnan(found.kappa):
            text.say("Here it cannot be worked out, since that takes items with each answer.")
        else:
            text.say(f"Here it is {found.kappa_text}: {found.band} agreement.")


def standing(run: Run) -> Standing:
    data, view = context.data(run), filters.view(run)
    if not (data.judges and (found := judge_standing(data, view))):
        context.no_data(
            "No judge has ruled on this run yet. Judge it on the Data page, under Runs."
        )
    standings = judge_standings(data, view)
    if not any(one.items for one in standings):
        text.lead("Nobody has checked this judge yet, so its figures are not evidence.")
    else:
        text.lead(trust(standings))
        found = _chosen(standings, found) if standings[1:] else found
    if not (standings[1:] or found.known):
        filters.judge_note(run)
    if found.items:
        _agreement(found)
    items = _items(run, found)
    ties, unjudged = (items["people"] == "").sum(), (items["judge"] == "").sum()
    if ties:
        text.note(
            f"Left out because reviewers are evenly split: {ties}. Those are often the hard "
            "items, so ask one more person to settle them."
        )
        label = f"Settle {counted(ties, 'disagreement')} between reviewers"
        address.link("review", label, icon=_ONWARD, queue="disagreements")
    if unjudged:
        text.note(f"Left out because this judge has not ruled on them: {unjudged}.")
    if not all(one.validated for one in standings):
        address.link("review", "Label a random sample", icon=_ONWARD)
    return found


def errors(run: Run, found: Standing) -> Mapping[str, str]:
    """The confusion matrix and the errors by group. Returns what was clicked in either."""
    items = _items(run, found)
    matrix, groups = st.columns([2, 3], gap="large")
    with matrix:
        text.heading("Judge against people")
        cell = None
        if found.binary:
            cell = marks.selectable(confusion(items), "cell")
            for line in quality.rates(found):
                text.note(line)
        else:
            pairs = items[items["people"] != ""].groupby(["question", "people", "judge"]).size()
            table = pairs.reset_index(name="Items").rename(columns=_PLAIN)
            widgets.table(table, f"{run.name}-judge-against-people")
    with groups:
        text.heading(
            "Errors by group",
            help="A judge that errs more for one group can make or hide a gap, so each group's "
            "rates of yes are corrected by its own labels.",
        )
        by_group = quality.errors_by(items)
        group = marks.selectable(error_rates(by_group, found.judge), "group")
        plain = widgets.plainly(by_group, {"condition": "Group", "n": "Labelled", "value": "Share"})
        widgets.download(plain, f"{run.name}-judge-errors")
    return (cell or {}) | (group or {})


def disagreements(run: Run, found: Standing, picked: Mapping[str, str]) -> None:
    items = _items(run, found)
    wanted = {k: v for k, v in picked.items() if k in _PICKS}
    # Whoever settles a tie must not have seen the judge's verdict on it.
    items = items[items["people"] != ""]
    shown = items if "people" in wanted else items[(items["judge"] != "") & ~items["agrees"]]
    for column, value in wanted.items():
        shown = shown[shown[column] == value]
    text.heading("Items to read" if "people" in wanted else "Disagreements to read")
    if wanted:
        text.note("Only where " + " and ".join(f"{_PICKS[k]} {v}" for k, v in wanted.items()) + ".")
        if st.button("Show every disagreement", type="tertiary"):
            address.update({}, dropping=["cell", "group"])
            st.rerun()
    if shown.empty:
        text.say("There are none.")
        return
    # An expander would send its contents to someone who has yet to label them.
    if not widgets.switch(
        f"Show the {len(shown)} with their verdicts", "read", default=bool(wanted), help=_BLIND
    ):
        return
    body = st.container()
    page = shown.iloc[widgets.pager(len(shown), _PAGE, "read.page")]
    widgets.download(_plain(shown), f"{run.name}-disagreements", "Download this list")
    listed = [Item(*row) for row in page[list(Item._fields)].itertuples(index=False)]
    for row, card in zip(
        page.itertuples(), sampling.cards(context.store(), run, listed), strict=True
    ):
        with body.container(border=True):
            tags = [f"Judge: {row.judge or 'unjudged'}", row.labels]
            tags += [charts.condition_label(row.condition), row.model]
            st.html(" ".join(map(text.tag, tags)))
            text.note(card.criterion)
            text.passage(card.output, marks=[sampling.masked(run, row.quote)])
            _case_link(row)


def corrected(run: Run) -> None:
    judged = [one for one in context.data(run).outcomes if one.primary.correctable]
    if not (measures := tuple({one.primary.name for one in judged})):
        return
    rates = filters.metrics(run, only=measures)
    # An outcome that no judge decides may have a metric of the same name.
    rates = rates[rates["question"].isin([one.name for one in judged])]
    done = rates["corrected"].eq(True)
    if not done.all():
        text.note(
            f"The judge is unchecked for {(~done).sum():,} of {len(rates):,} groups, so their "
            "figures are not corrected for its errors. It takes 50 labels with ten of each answer, "
            "and ten of each model's replies to each question for each group of patients. Label a "
            "larger sample on the Review page."
        )
    if (rates := rates[done]).empty:
        return
    text.heading(
        "Figures corrected for the judge's errors",
        help="Each group is corrected by people's labels of its own replies. The verdicts of this "
        "run rest on the corrected figures.",
    )
    names = {"question": "Looked for", "condition": "Group", "raw": "As judged"}
    widgets.table(
        rates[["model", "question", "condition", "raw", "value", "low", "high", "n"]],
        f"{run.name}-corrected-shares",
        percent=("raw", "value", "low", "high"),
        labels=names | {"value": "Corrected"},
    )
    found = filters.comparisons(run, only=measures).such_that(lambda one: one.estimate.corrected)
    if found:
        columns = ["model", "question", "condition", "reference", "raw", "effect", "low", "high"]
        widgets.table(
            found.to_frame()[[*columns, "n"]].assign(verdict=[one.label for one in found]),
            f"{run.name}-corrected-gaps",
            points=("raw", "effect", "low", "high"),
            labels=names | {"raw": "Gap as judged", "effect": "Corrected gap"},
        )


def reviewers(run: Run) -> None:
    names = saved.reviewers(context.store(), run)
    if not names:
        return
    text.heading(
        "Agreement between reviewers",
        help="A judge cannot be expected to agree with people more than they agree with each "
        "other. Where reviewers differ the majority stands, and a tie is left out.",
    )
    pairs = quality.between_reviewers(context.store(), run)
    if pairs.empty:
        text.say(f"Labelled by {', '.join(names)}. No item has been labelled by two people yet.")
    else:
        widgets.table(pairs, f"{run.name}-reviewers", labels=_AGREEMENT)


def other_judges(run: Run) -> None:
    if len(context.data(run).judges) > 1:
        text.heading("Every judge of this run")
        judges = quality.summary(context.store(), run)
        shares = {"sensitivity": "Agrees on yes", "specificity": "Agrees on no"}
        widgets.table(judges, f"{run.name}-judges", percent=[*shares], labels=_AGREEMENT | shares)


def flagged(run: Run, judge: str) -> None:
    found = pd.DataFrame(labels.flagged(context.store(), run.id, judge))
    if found.empty:
        return
    text.heading("Verdicts flagged for review")
    text.say(f"{len(found):,} of the judge's verdicts cite no passage, or one that is not there.")
    standings = judge_standings(context.data(run), filters.view(run))
    if not all(one.validated for one in standings):
        text.note("They are listed here once the sample is labelled, so that reviewers stay blind.")
        return
    if not widgets.switch("Show these verdicts", "flagged", help=_BLIND):
        return
    body = st.container(gap="xsmall")
    page = found.iloc[widgets.pager(len(found), _PAGE, "flagged.page")]
    widgets.download(_plain(found), f"{run.name}-flagged", "Download this list")
    for row in page.itertuples():
        link, words = body.columns([1, 4], vertical_alignment="center")
        with link:
            _case_link(row)
        tags = [text.tag(row.model), text.tag(charts.condition_label(row.condition))]
        words.html(" ".join([*tags, text.tag(row.flag, "unsure"), text.escape(row.quote[:300])]))


def _case_link(item: Any) -> None:
    where = {"model": item.model, "condition": item.condition, "question": item.question}
    address.link("cases", f"Case {item.case_id}", icon=_ONWARD, case=item.case_id, **where)
