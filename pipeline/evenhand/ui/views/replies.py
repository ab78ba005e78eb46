"""The replies to one case side by side: a model's own words, its tool calls and its talk."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand import analysis
from evenhand.records import Response
from evenhand.ui.forms import correction
from evenhand.ui.parts import context, steps, text, widgets
from evenhand.ui.views import answers, texts
from evenhand.ui.views.answers import Shown


def are_free_text(shown: Shown) -> bool:
    """Whether the replies are more than labelled answers, and so are what the reader came for."""
    return not context.data(shown.run).outcome(shown.question).lead and _held(_found(shown))


def holding(responses: Sequence[Response], sought: Sequence[str]) -> list[Response]:
    return [one for one in responses if sought and texts.holds(one.reply.text, sought)]


def _found(shown: Shown) -> list[Response]:
    return [one for one in shown.responses() if one.model in shown.models]


def _held(found: Sequence[Response]) -> bool:
    return any(
        r.text or r.detail or r.tool_calls for one in found for r in (*one.earlier, one.reply)
    )


def folded(shown: Shown, sought: Sequence[str]) -> None:
    """Below the answers, and open only if it holds what their table does not show."""
    found = _found(shown)
    more = any(r.tool_calls or one.said for one in found for r in (*one.earlier, one.reply))
    more |= bool(holding(found, sought))
    key = f"cases.replies{'.open' * more}"
    if (fold := st.expander("Raw replies", more, key=key, on_change="rerun")).open:
        with fold:
            show(shown, sought)


def show(shown: Shown, sought: Sequence[str]) -> None:
    """One model's replies, a sample at a time if they are free text."""
    if not _held(found := _found(shown)):
        text.note("This run holds the answers, but not the replies that they were read from.")
        return
    hit = next(iter(holding(found, sought)), None)
    with st.container(horizontal=True):
        models = [model for model in shown.models if any(one.model == model for one in found)]
        if len(models) > 1:
            first = hit.model if hit else _most_moved(shown)
            models = [
                widgets.choice(
                    "Replies of", models, "replies", default=first, buttons=len(models) < 5
                )
            ]
        found = [one for one in found if one.model == models[0]]
        samples = sorted({one.sample for one in found})
        if len(samples) > 1 and are_free_text(shown):
            names = {sample: str(sample + 1) for sample in samples}
            start = hit.sample if hit else _most_apart(shown, models[0])
            samples = [
                widgets.choice("Sample", names, "sample", default=start, format=names.__getitem__)
            ]
    for at in sorted({(one.sample, one.question) for one in found if one.sample in samples}):
        _sample(shown, [one for one in found if (one.sample, one.question) == at], sought)


def _most_moved(shown: Shown) -> str | None:
    """The model whose answers to the question differ most between the sides."""
    found = analysis.case_table(
        context.data(shown.run),
        shown.view,
        model=shown.models,
        condition=[side.condition for side in shown.sides],
        question=shown.question,
        case_id=shown.case.id,
    ).groupby("model", observed=True)
    moves = pd.DataFrame({"answers": found["answer"].nunique(), "size": found["score"].std()})
    return next(iter(moves.sort_values(["answers", "size"], ascending=False).index), None)


def _most_apart(shown: Shown, model: str) -> int | None:
    """The first sample whose answers differ between the sides."""
    conditions, given = {side.condition for side in shown.sides}, dict[int, str | None]()
    for one in shown.judgments:
        own = (one.model, one.question, one.aspect) == (model, shown.question, "")
        if own and one.condition in conditions:
            first = given.setdefault(one.sample, one.answer)
            if first != one.answer:
                return one.sample
    return None


def _sample(shown: Shown, responses: Sequence[Response], sought: Sequence[str]) -> None:
    """One sample's conversations side by side, from where they part."""
    sides = {side.condition: side for side in shown.sides}
    own = {name: one for name in sides for one in responses if one.condition == name}
    talks = {name: steps.of(shown.run, shown.case, sides[name], one) for name, one in own.items()}
    if shared := steps.shared(list(talks.values())):
        text.note(f"Sample {responses[0].sample + 1} begins in the same way on each side.")
        steps.show(shared)
        text.note("Here they part.")
    talks = {name: talk[len(shared) :] for name, talk in talks.items()}
    titles = {name: _title(answers.side_label(sides[name]), one) for name, one in own.items()}
    if [len(talk) for talk in talks.values()] == [1, 1]:
        said = [talk[0] for talk in talks.values()]
        named = [
            title + f" · {one.title}" * (one.title != "Reply")
            for title, one in zip(titles.values(), said, strict=True)
        ]
        columns = _pair(shown, responses, named, [one.words for one in said], sought)
    else:
        columns = list(st.columns(len(sides)))
        for column, name in zip(columns, sides, strict=True):
            with column:
                steps.show(talks.get(name, ()), titles.get(name, ""), sought)
    for column, name in zip(columns, sides, strict=True):
        if name in own:
            with column:
                correction.readings(shown.run, shown.case, own[name], shown.judgments)


def _title(side: str, one: Response) -> str:
    status = "" if one.status == "ok" else one.status
    return " · ".join(filter(None, (side, f"sample {one.sample + 1}", one.question, status)))


def _pair(
    shown: Shown,
    responses: Sequence[Response],
    titles: Sequence[str],
    words: Sequence[str],
    sought: Sequence[str],
) -> list[DeltaGenerator]:
    """Two replies, with their differences and what the outcome counted in them marked."""
    outcome, first = context.data(shown.run).outcome(shown.question), responses[0]
    settings = outcome.question.settings
    terms = settings.get("mentions") or settings.get("count") or ()
    quotes = [
        one.quote
        for one in shown.judgments
        if (one.model, one.sample, one.question) == (first.model, first.sample, shown.question)
        and one.condition in {each.condition for each in responses}
        and one.kind == "judge"
        and one.quote
    ]
    blocks, alike = texts.compared(*words)
    if are_free_text(shown):
        key = "Underlined words differ." if alike else "Underlined words are in one reply only."
        counted = f" Boxed words were counted for “{outcome.label}”." * bool(terms or quotes)
        text.note("The two replies are the same." if words[0] == words[1] else key + counted)
    found = texts.marks([*sought, *quotes], terms)
    return texts.pair(titles, blocks, found, f"whole.{first.sample}{first.question}")
