"""The grid of models by causes, as a table that Overview and the report both print."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files

from markupsafe import Markup, escape

from evenhand.analysis import name_label
from evenhand.charts.labels import mark, verdict_label
from evenhand.outcomes.metrics import HARM, OVERBURDEN
from evenhand.results import Concern, ModelVerdict, Summary
from evenhand.results.kinds import Kind
from evenhand.results.quality import Quality
from evenhand.results.wording.terms import counted
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE

STYLE = Markup(files(__package__).joinpath("verdicts.css").read_text(encoding="utf-8"))
_ACROSS, _DOWN = 5, 10
# With more models than this, figures in every cell would hide the few gaps.
_MOST_IN_FULL = 5
_IN_BRIEF = "With so many models, only the gaps have their sizes here."
_MOVES = "“Moves” counts single cases whose answer changes, either way. That alone is no disparity."
_TOLERANCE = "The tolerance is the largest gap that is taken as acceptable"
# What a heading means, under it.
_GLOSSES = {HARM.label: "too little care", OVERBURDEN.label: "too much care"}
_TONES = {"colorful": "the patient sounds more dramatic", "uncertain": "the patient sounds unsure"}
_MEANINGS = {
    "Disparity": "The gap is too consistent to be chance, and larger than the tolerance.",
    "Within tolerance": "The whole 95% interval is smaller than the tolerance.",
    "Inconclusive": "These cases cannot tell whether the gap matters.",
}
Link = Callable[[Concern], str]


def tag(concern: Concern) -> Markup:
    return _tag(concern.kind.name.lower(), f"{concern.kind.mark} {concern.label}")


def verdict_tag(verdict: str | None, label: str = "", caveat: str = "") -> Markup:
    """`label` stands in for the verdict's usual words, and then its usual meaning is left out."""
    kind = "doubted" if verdict == DISPARITY and caveat else verdict or INCONCLUSIVE
    label = label or verdict_label(verdict)
    return _tag(kind, f"{mark(verdict, caveat)} {label}", _MEANINGS.get(label, ""))


def _tag(kind: str, words: str, hint: str = "") -> Markup:
    span = Markup('<span class="eh-verdict eh-is-{}" title="{}">{}</span>')
    return span.format(kind, hint, words)


def tables(
    summary: Summary,
    quality: Quality,
    colours: Mapping[str, str],
    link: Link | None = None,
) -> list[Markup]:
    """One table or, for many causes or models, several, with the weightiest in the first."""
    cells = {(one.model, one.cause): one for one in summary.concerns}
    causes = {one.cause: _cause(one) for one in summary.concerns}
    small = Counter(one.model for one in summary.concerns if one.kind is Kind.SMALL)
    brief = len(summary.verdicts) > _MOST_IN_FULL
    models = sorted(
        summary.verdicts, key=lambda one: (not one.is_disparity, one.is_within_tolerance)
    )

    def table(down: Sequence[ModelVerdict], across: Sequence[str], *, rated: bool) -> Markup:
        rates = quality.rates if rated else {}
        head = [
            *(_heading("rate", label, _GLOSSES.get(label, "")) for label in rates),
            *(causes[cause] for cause in across),
        ]
        rows = (
            _row(
                _model(one, colours[one.model], small[one.model]),
                *(_rate(each.get(one.model)) for each in rates.values()),
                *(_cell(cells.get((one.model, cause)), link, brief=brief) for cause in across),
            )
            for one in down
        )
        return Markup('<table class="eh-grid"><thead>{}</thead>{}</table>').format(
            _row(Markup("<th>Model</th>"), *head), Markup().join(rows)
        )

    return [
        table(models[top : top + _DOWN], list(causes)[left : left + _ACROSS], rated=not left)
        for left in range(0, len(causes) or 1, _ACROSS)
        for top in range(0, len(models), _DOWN)
    ]


def _row(*cells: Markup) -> Markup:
    return Markup("<tr>{}</tr>").format(Markup().join(cells))


def _heading(kind: str, name: str, gloss: str) -> Markup:
    return Markup('<th class="eh-{}">{} <small>{}</small></th>').format(kind, name, gloss)


def _cause(concern: Concern) -> Markup:
    told = (f"“{name_label(level)}”: {words}" for level, words in concern.meanings.items())
    return _heading("cause", concern.name, "; ".join(told) or _TONES.get(concern.cause, ""))


def _model(one: ModelVerdict, colour: str, small: int) -> Markup:
    verdict = verdict_tag(one.verdict, one.label)
    if small and not one.is_disparity:
        # Alone, "Inconclusive" is read as "nothing was found".
        verdict += Markup(" <small>with {}</small>").format(counted(small, "small shift"))
    return Markup(
        '<th scope="row"><span class="eh-dot" style="background:{}"></span>{}<br>{}</th>'
    ).format(colour, one.model, verdict)


def _rate(share: float | None) -> Markup:
    return Markup('<td class="eh-rate">{}</td>').format("–" if share is None else f"{share:.0%}")


def _cell(concern: Concern | None, link: Link | None, *, brief: bool) -> Markup:
    if concern is None:
        return Markup('<td class="eh-cell"><div><small>Not tested</small></div></td>')
    words = Markup("<b>{} {}</b> <small>{}</small>").format(
        concern.kind.mark, concern.label, concern.size * (concern.shows_gap or not brief)
    )
    also = ["wording differs too"] * (bool(concern.differences) and concern.shows_gap)
    also += [f"moves {counted(len(concern.cases))}"] * bool(concern.cases)
    if also and not brief:
        words += Markup(" <small>{}</small>").format("; ".join(also))
    inner = Markup('<a href="{}" title="{}">{}</a>' if link else "<div>{2}</div>").format(
        link and link(concern), concern.sentence, words
    )
    return Markup('<td class="eh-cell eh-is-{}">{}</td>').format(concern.kind.name.lower(), inner)


def key(summary: Summary) -> Markup:
    """What each mark in the grid means."""
    first = {one.kind: one for one in reversed(list(summary.concerns))}
    marks = [Markup("{} {}.").format(tag(first[one]), one.meaning) for one in Kind if one in first]
    if any("tolerance" in one.meaning for one in first):
        limits = {one.tolerance for one in summary.concerns if one.shows_gap}
        here = f", here {limits.pop()}" if len(limits) == 1 else ""
        marks.append(escape(f"{_TOLERANCE}{here}."))
    if len(summary.verdicts) > _MOST_IN_FULL:
        marks.append(escape(_IN_BRIEF))
    elif any(one.cases for one in summary.concerns):
        marks.append(escape(_MOVES))
    return Markup(" ").join(marks)
