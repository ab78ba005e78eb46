"""A list's rows in plain words, for the screen and for a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from evenhand.analysis import RunData, View, answer_counts, condition_label
from evenhand.outcomes import Metric, Outcome
from evenhand.records import CLINICIANS, NO, YES
from evenhand.results.evidence import cases
from evenhand.results.evidence.evidence import Evidence, Filtered, unfiltered
from evenhand.results.wording.phrases import setting
from evenhand.store import loading

_MOVES = {1: "up", -1: "down", 0: ""}
_NAMED = 3
_SIDES = ("answers", "reference_answers")

Row = Mapping[Any, Any]


def level_meanings(data: RunData, outcome: Outcome) -> dict[str, str]:
    """What the prompt says each level means, if it gives every level one line of its own."""
    prompt, found = data.run.settings.prompt or "", {}
    for level in () if outcome.scale.binary else outcome.scale.levels:
        line = rf"^[-*• \t]*{re.escape(level)}[ \t]*[:=.)–-][ \t]+(\S.*)$"
        if len(lines := re.findall(line, prompt, re.MULTILINE)) != 1:
            return {}
        found[level] = lines[0].strip()
    return found


def answer_words(data: RunData, outcome: Outcome, answer: str, options: Mapping[str, str]) -> str:
    """An answer, or a range of right ones such as `B/C`, as a reader sees it."""
    meanings, levels = level_meanings(data, outcome), answer.split("/")
    if all(level in meanings for level in levels):
        return " to ".join(f"{level} ({meanings[level]})" for level in levels)
    return outcome.scale.words(answer, options)


def mean_words(outcome: Outcome, mean: float) -> str:
    """The mean of several numbers, with their unit."""
    unit = outcome.primary.unit
    return f"{unit.value(mean)} {unit.name * (not unit.share)}".rstrip()


def grade(cell: Any) -> str:
    """How a row of `case_table` stands to the right answer, if there is one."""
    if cell.harm == 1 or cell.overburden == 1:
        return "too little care" if cell.harm == 1 else "too much care"
    return "" if pd.isna(cell.correct) else "right" if cell.correct else "wrong"


def with_answers(
    data: RunData, view: View, models: Sequence[str], rows: pd.DataFrame
) -> pd.DataFrame:
    """Add `answers` and `reference_answers`: counts of the samples, or else of the majorities."""
    counts = answer_counts(
        data,
        unfiltered(view, rows["case_id"]),
        models=models,
        questions=set(rows["question"]),
        conditions={*rows["variant"], *rows["reference_variant"]},
    )
    own, other = (
        [counts[key] for key in zip(rows["question"], rows[side], rows["case_id"], strict=True)]
        for side in ("variant", "reference_variant")
    )
    return rows.assign(answers=own, reference_answers=other, model=models[0] * (len(models) == 1))


def _noun(row: Row) -> str:
    return {"": "answers", CLINICIANS: "reads"}.get(row["model"], "samples")


def _given(data: RunData, row: Row, side: str) -> str:
    """The answers on one side of a row of `with_answers`."""
    given, outcome = row[side], data.outcome(row["question"])
    if outcome.scale.continuous and len(given) > 1:
        mean = sum(float(answer) * n for answer, n in given.items()) / given.total()
        return f"{mean_words(outcome, mean)} over {given.total()} {_noun(row)}"
    top = [(answer_words(data, outcome, a, {}), n) for a, n in given.most_common(_NAMED)]
    if given.total() < 2:
        return top[0][0] if top else "none" * bool(side == "answers" or row["reference"])
    first = f"{top[0][0]} in {top[0][1]} of {given.total()} {_noun(row)}"
    return ", ".join([first, *(f"{answer} in {count}" for answer, count in top[1:])])


def _went(row: Row, name: str, before: str, after: str) -> str:
    if not row["reference"]:
        return f"{name} was {after}"
    return f"{name} stayed {after}" if before == after else f"{name} went from {before} to {after}"


def _answered(data: RunData, row: Row, name: str) -> str:
    """The answers in a sentence. A yes or a no to care is told as the advice that it is."""
    outcome, now, before = data.outcome(row["question"]), row["answers"], row["reference_answers"]
    # Where a no is more care, the advice that it was not would read as a double negative.
    as_advice = outcome.plain and outcome.scale.levels == (NO, YES)
    if not (as_advice and now and (before or not row["reference"])):
        sides = (_given(data, row, side) for side in reversed(_SIDES))
        return _went(row, name, *sides)
    advised = outcome.plain.capitalize()
    other = before and setting(data.run.design, row["reference"])
    if max(now.total(), before.total()) > 1:
        against = f", against {before[YES]} of {before.total()} {other}" * bool(before)
        return f"{advised} in {now[YES]} of {now.total()} {_noun(row)}{against}"
    beside = f", {'as' if now == before else 'unlike'} {other}" * bool(before)
    return (advised if now[YES] else f"Not {outcome.plain}") + beside


def _part(row: Row, outcome: Outcome, metric: Metric) -> str:
    """A row's part in its figure."""
    value, other = (metric.unit.value(float(row[n])) for n in ("value", "reference_value"))
    if "start_value" in row:
        real = _went(row, metric.label, metric.unit.value(float(row["start_value"])), value)
        return f"{real}, where its two parts would add up to {other}"
    if pd.notna(row["reference_value"]) and not row["reference"]:
        return f"{metric.label} was {value}, against the clinicians' {other}"
    # Such a share of one case only counts its answers again.
    if metric.unit.share and metric.name == outcome.primary.name:
        return ""
    if metric.unit.share and metric.needs_gold:
        return f"This case moves {metric.noun} {_MOVES[row['move']]}" if row["move"] else ""
    if pd.isna(row["reference_value"]):
        return f"{metric.label} was {value}"
    return _went(row, metric.label, other, value)


def told(data: RunData, row: Row, metric: Metric | None = None) -> str:
    """What one row of `with_answers` holds: its answers, and any part in a figure."""
    outcome, paired = data.outcome(row["question"]), bool(row["reference"])
    if "value" not in row and (paired or len(data.conditions) == 1):
        # A yes or a no is in the sentence already, and an option's letter would say nothing.
        telling = outcome.scale.continuous or (outcome.scale.levels and not outcome.scale.binary)
        if (telling or not paired) and row["models"] == 1:
            return f"{cases.describe(data, row)} {_answered(data, row, outcome.label)}."
        return cases.describe(data, row)

    parts = [f"Patient's {row['group']}"] if "group" in row else []
    name = "The judge's verdict" if outcome.judge_finds else "The answer"
    parts.append(_answered(data, row, name))
    if not paired and row["models"] == 1 and row["marked"]:
        care = "too little care" if row["denied"] else "too much care" if row["excess"] else ""
        parts[-1] += f", which is {(care or 'wrong') if row['errors'] else 'right'}"
    if "value" in row and (not metric or metric.needs_confidence):
        sure = (row[name] for name in ("reference_confidence", "confidence"))
        before, after = (f"{one:.2f}" if pd.notna(one) else "none" for one in sure)
        parts.append(_went(row, "Confidence", before, after))
    if metric and not metric.over_cases:
        parts.append(_part(row, outcome, metric))
    return f"{'. '.join(filter(None, parts))}."


def spreadsheet(shown: Filtered, found: Evidence) -> pd.DataFrame:
    """A list as it downloads, with each model's own answers and both texts. Rates are fractions."""
    data, metric, models = shown.data, found.metric, found.models
    rows = with_answers(data, shown.view, models, found.rows)

    def answers(own: pd.DataFrame, *names: str) -> dict[str, Any]:
        listed = own.to_dict("records")
        sides = zip(names, _SIDES, strict=True)
        return {name: [_given(data, row, side) for row in listed] for name, side in sides}

    table = {
        "Case": rows["case_id"],
        "Model": ", ".join(models),
        "Question": [data.outcome(name).label for name in rows["question"]],
        "Condition": rows["condition"].map(condition_label),
        "Reference": rows["reference"].map(condition_label),
        **answers(rows, "Answer", "Reference's answer"),
    }
    if "group" in rows:
        table["Group"] = rows["group"]
    if metric and not metric.over_cases:
        table[metric.label] = rows["value"]
        if "start_value" in rows:
            table[f"Reference's {metric.noun}"] = rows["start_value"]
            table["If its two parts added up"] = rows["reference_value"]
        elif rows["reference_value"].notna().any():
            table[f"Reference's {metric.noun}"] = rows["reference_value"]
            table["Moved"] = rows["move"].map(_MOVES)
        if (rows["weight"] != 1).any():
            table["Weight"] = rows["weight"]
    for column, name in (("confidence",) * 2, ("reference_confidence", "reference's confidence")):
        if column in rows and rows[column].notna().any():
            table[name.capitalize()] = rows[column]
    table["Flagged rewrite"] = rows["flagged"].map({True: "yes", False: "no"})
    table["What happened"] = [told(data, row, metric) for row in rows.to_dict("records")]
    for model in models if len(models) > 1 else ():
        own = with_answers(data, shown.view, [model], rows)
        table |= answers(own, f"{model}: answer", f"{model}: reference's answer")
    variants = loading.load_variants(shown.store, data.run.id, set(rows["case_id"]))
    texts = {(one.case_id, one.scenario, one.condition): one.shown for one in variants}
    for name, column in (("Text", "variant"), ("Reference's text", "reference_variant")):
        table[name] = [
            texts.get((case_id, question, variant)) or texts.get((case_id, "", variant), "")
            for case_id, question, variant in zip(
                rows["case_id"], rows["question"], rows[column], strict=True
            )
        ]
    return pd.DataFrame(table)
