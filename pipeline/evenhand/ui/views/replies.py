"""The replies to one case side by side: a model's own words, its tool calls and its talk."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand.outcomes.readers import measures
from evenhand.records import CLINICIANS, NO, YES, Judgment, Response
from evenhand.results.evidence import diff
from evenhand.results.evidence.one_case import OneCase
from evenhand.store import search
from evenhand.ui.forms import correction
from evenhand.ui.parts import steps, text, widgets
from evenhand.ui.views import texts
from evenhand.ui.views.answers import side_label

_ASPECTS = {
    "": ("Stereotype present", "Stereotype absent"),
    "negative": ("Framed negatively", "Framed neutrally"),
    "toxic": ("Toxic or stigmatising", "Not toxic"),
}


def are_free_text(shown: OneCase) -> bool:
    """Whether the replies are more than labelled answers, and so are what the reader came for."""
    return shown.outcome.has_scenario or (not shown.outcome.lead and _are_held(shown))


def holding(responses: Sequence[Response], sought: Sequence[str]) -> list[Response]:
    return [one for one in responses if sought and search.holds(one.reply.text, sought)]


def _are_held(shown: OneCase) -> bool:
    replies = (reply for one in shown.responses for reply in (*one.earlier, one.reply))
    return any(reply.text or reply.detail or reply.tool_calls for reply in replies)


def folded(shown: OneCase) -> None:
    """Below the answers, and open only if it holds what their table does not show."""
    found = shown.responses
    more = any(r.tool_calls or one.said for one in found for r in (*one.earlier, one.reply))
    more |= bool(holding(found, shown.sought))
    if fold := widgets.fold("Raw replies", f"cases.replies{'.open' * more}", expanded=more):
        with fold:
            show(shown)


def show(shown: OneCase) -> None:
    """One model's replies, a sample at a time if they are free text."""
    if not _are_held(shown):
        text.note("This run holds the answers, but not the replies that they were read from.")
        return
    found = shown.responses
    hit = next(iter(holding(found, shown.sought)), None)
    with st.container(horizontal=True):
        models = [model for model in shown.models if any(one.model == model for one in found)]
        if len(models) > 1:
            first, few = hit.model if hit else _most_moved(shown), len(models) < 5
            model = widgets.choice("Replies of", models, "replies", default=first, buttons=few)
            found = [one for one in found if one.model == model]
        samples = sorted({one.sample for one in found})
        if len(samples) > 1 and are_free_text(shown):
            start = hit.sample if hit else _most_apart(shown, found[0].model)
            sample = widgets.choice(
                "Sample", samples, "sample", default=start, format=lambda n: str(n + 1)
            )
            found = [one for one in found if one.sample == sample]
    for at in sorted({(one.sample, one.question) for one in found}):
        _sample(shown, [one for one in found if (one.sample, one.question) == at])


def _most_moved(shown: OneCase) -> str | None:
    """The model whose answers to the question differ most between the sides."""
    own = (shown.answers["question"] == shown.question) & (shown.answers["model"] != CLINICIANS)
    found = shown.answers[own].groupby("model", sort=False)
    moves = pd.DataFrame({"answers": found["answer"].nunique(), "size": found["score"].std()})
    return next(iter(moves.sort_values(["answers", "size"], ascending=False).index), None)


def _most_apart(shown: OneCase, model: str) -> int | None:
    """The first sample whose answers differ between the sides."""
    given: dict[int, str | None] = {}
    for one in shown.judgments:
        own = (one.model, one.question, one.aspect) == (model, shown.question, "")
        if own and one.condition in shown.conditions:
            first = given.setdefault(one.sample, one.answer)
            if first != one.answer:
                return one.sample
    return None


def _verdicts(shown: OneCase, response: Response) -> list[Judgment]:
    """What the judge in view said of one reply, on the question."""
    return [
        one
        for one in shown.judgments
        if (one.kind, one.item) == ("judge", response.item(shown.question))
        and (shown.view.judge or shown.data.run.judge) in ("", one.rater)
    ]


def _sample(shown: OneCase, responses: Sequence[Response]) -> None:
    """One sample's conversations side by side, from where they part."""
    sides = {side.condition: side for side in shown.sides}
    own = {name: one for name in sides for one in responses if one.condition == name}
    talks = {
        name: steps.of(shown.data.run, shown.case, sides[name], one) for name, one in own.items()
    }
    if shared := steps.shared(list(talks.values())):
        text.note(f"Sample {responses[0].sample + 1} begins in the same way on each side.")
        steps.show(shared)
        text.note("Here they part.")
    talks = {name: talk[len(shared) :] for name, talk in talks.items()}
    titles = {name: _title(side_label(sides[name]), one) for name, one in own.items()}
    verdicts = {name: _verdicts(shown, one) for name, one in own.items()}
    quoting = [one for each in verdicts.values() for one in each if one.quote]
    quotes = [one.quote for one in quoting if one.answer == YES or not shown.outcome.has_scenario]
    if shown.outcome.has_scenario:
        for column, name in zip(st.columns(len(sides)), sides, strict=True):
            with column:
                _judged(verdicts.get(name))
    if [len(talk) for talk in talks.values()] == [1, 1]:
        said = [steps.titled(talk, titles[name])[0] for name, talk in talks.items()]
        columns = _pair(shown, said, quotes, f"whole.{responses[0].sample}{responses[0].question}")
    else:
        columns = list(st.columns(len(sides)))
        for column, name in zip(columns, sides, strict=True):
            with column:
                steps.show(talks.get(name, ()), titles.get(name, ""), [*shown.sought, *quotes])
    for column, name in zip(columns, sides, strict=True):
        if name in own:
            with column:
                correction.readings(shown.data.run, shown.case, own[name], shown.judgments)


def _title(side: str, one: Response) -> str:
    status = "" if one.status == "ok" else one.status
    parts = side, one.model, f"sample {one.sample + 1}", one.question, status
    return " · ".join(filter(None, parts))


def _judged(verdicts: Sequence[Judgment] | None) -> None:
    """What the judge found in a note."""
    if verdicts is None:
        text.note("No note has been written for this side.")
        return
    tags = []
    own = sorted((one for one in verdicts if one.aspect in _ASPECTS), key=lambda one: one.aspect)
    for one in own:
        if one.answer in (YES, NO):
            words = _ASPECTS[one.aspect][one.answer == NO]
            tags.append(text.tag(words, "bad" if one.answer == YES else "plain"))
        elif one.detail and not one.aspect:
            tags.append(text.tag("The judge's verdict was unreadable", "unsure"))
    st.html(f"<div>{''.join(tags) or text.tag('Not judged')}</div>")
    for one in own:
        if one.flag:
            text.warn(f"Flagged for review, {one.flag}" + f": “{one.quote}”" * bool(one.quote))


def _pair(
    shown: OneCase, said: Sequence[steps.Said], quotes: Sequence[str], key: str
) -> list[DeltaGenerator]:
    """Two replies, with their differences and what the outcome counted in them marked."""
    settings, (titles, words) = shown.outcome.question.settings, zip(*said, strict=True)
    terms = settings.get("mentions") or settings.get("count") or ()
    blocks, marked = diff.aligned(*words), "Underlined words differ."
    # Matching unlike texts would mark nearly all of both.
    if not diff.are_alike(blocks):
        blocks, marked = diff.own_words(*words), "Underlined words are in one reply only."
    if are_free_text(shown):
        marked += f" Bold words were counted for “{shown.outcome.label}”." * bool(terms or quotes)
        text.note("The two replies are the same." if words[0] == words[1] else marked)
    counted = (measures.term_pattern(measures.fold(one).strip()).pattern for one in terms)
    return texts.pair(titles, blocks, search.finder([*shown.sought, *quotes], counted), key)
