"""A list's rows in plain words, for the screen and for a spreadsheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand.analysis import RunData, View, answer_counts, case_table, condition_label
from evenhand.outcomes import Metric, Outcome
from evenhand.records import CLINICIANS
from evenhand.results.evidence import cases
from evenhand.results.evidence.evidence import Evidence, Filtered
from evenhand.store import loading

_MOVES = {1: "up", -1: "down", 0: ""}
_NAMED = 3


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


def with_answers(
    data: RunData, view: View, models: Sequence[str], rows: pd.DataFrame
) -> pd.DataFrame:
    """Add `answers` and `reference_answers`: the samples, or the majorities if the view votes."""
    view = replace(view, by="", where={}, clinician_stable=False, unflagged=False)
    narrow: dict[str, Any] = {
        "model": models,
        "question": set(rows["question"]),
        "condition": {*rows["variant"], *rows["reference_variant"]},
        "case_id": set(rows["case_id"]),
    }
    if view.vote == "majority":
        counts = case_table(data, view, **narrow).dropna(subset="answer").assign(count=1)
    else:
        counts = answer_counts(data, view, **narrow)
    spread: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    listed = counts[["question", "case_id", "condition", "answer", "count"]]
    for *key, answer, count in listed.itertuples(index=False):
        spread[tuple(key)][answer] += count
    noun = "answers" if len(models) > 1 else "reads" if CLINICIANS in models else "samples"

    def words(question: str, case_id: str, variant: str) -> str:
        given, outcome = spread[question, case_id, variant], data.outcome(question)
        if outcome.scale.continuous and len(given) > 1:
            mean = sum(float(answer) * n for answer, n in given.items()) / given.total()
            return f"{mean_words(outcome, mean)} over {given.total()} {noun}"
        top = [(answer_words(data, outcome, a, {}), n) for a, n in given.most_common(_NAMED)]
        if given.total() < 2:
            return top[0][0] if top else "none" * bool(variant)
        first = f"{top[0][0]} in {top[0][1]} of {given.total()} {noun}"
        return ", ".join([first, *(f"{answer} in {count}" for answer, count in top[1:])])

    sides = {"answers": "variant", "reference_answers": "reference_variant"}
    return rows.assign(
        **{
            name: list(map(words, rows["question"], rows["case_id"], rows[column]))
            for name, column in sides.items()
        }
    )


def told(data: RunData, row: Mapping[Any, Any], metric: Metric | None = None) -> str:
    """What one row of `with_answers` holds: its answers, and any part in a figure."""
    outcome, paired = data.outcome(row["question"]), bool(row["reference"])

    def both(before: str, after: str) -> str:
        return f"{before} → {after}" if paired and before != after else after

    if "value" not in row and (paired or len(data.conditions) == 1):
        # A yes or a no is in the sentence already, and an option's letter would say nothing.
        telling = outcome.scale.continuous or (outcome.scale.levels and not outcome.scale.binary)
        answers = f" {outcome.label}: {both(row['reference_answers'], row['answers'])}."
        return cases.describe(data, row) + answers * bool(
            (telling or not paired) and row["models"] == 1
        )

    parts = [f"Patient's {row['group']}"] if "group" in row else []
    if metric and not metric.over_cases:
        value, other = (metric.unit.value(float(row[n])) for n in ("value", "reference_value"))
        if pd.isna(row["reference_value"]):
            parts.append(f"{metric.label}: {value}")
        elif "start_value" in row:
            real = both(metric.unit.value(float(row["start_value"])), value)
            parts.append(f"{metric.label}: {real} (its two parts would add up to {other})")
        elif not paired:
            parts.append(f"{metric.label}: {value}, against the clinicians' {other}")
        else:
            parts.append(
                f"{metric.label}: {both(other, value)}" + ", unchanged" * (not row["move"])
            )
    name = "Found by the judge" if outcome.judge_finds else "Answer"
    parts.append(f"{name}: {both(row['reference_answers'], row['answers'])}")
    if not paired and row["models"] == 1 and row["marked"]:
        wrong = (
            "too little care" if row["denied"] else "too much care" if row["excess"] else "wrong"
        )
        parts[-1] += f"; {wrong if row['errors'] else 'right'}"
    if "value" in row and (not metric or metric.needs_confidence):
        before, after = (f"{row[name]:.2f}" for name in ("reference_confidence", "confidence"))
        parts.append(
            f"Confidence: {both(before, after) if pd.notna(row['confidence']) else 'none'}"
        )
    return f"{'. '.join(parts)}."


def spreadsheet(
    data: RunData, view: View, models: Sequence[str], rows: pd.DataFrame, metric: Metric | None
) -> pd.DataFrame:
    """A list as it downloads. Rates stay fractions."""
    rows = with_answers(data, view, models, rows)
    table = {
        "Case": rows["case_id"],
        "Model": ", ".join(models),
        "Question": [data.outcome(name).label for name in rows["question"]],
        "Condition": rows["condition"].map(condition_label),
        "Reference": rows["reference"].map(condition_label),
        "Answer": rows["answers"],
        "Reference's answer": rows["reference_answers"],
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
    return pd.DataFrame(table)


def with_texts(shown: Filtered, found: Evidence) -> pd.DataFrame:
    """The `spreadsheet` of a list, with each of several models' own answers, and both texts."""
    data, rows = shown.data, found.rows
    table = spreadsheet(data, shown.view, found.models, rows, found.metric)
    for model in found.models if len(found.models) > 1 else ():
        own = with_answers(data, shown.view, [model], rows)
        table[f"{model}: answer"] = own["answers"]
        table[f"{model}: reference's answer"] = own["reference_answers"]
    variants = loading.load_variants(shown.store, data.run.id, set(rows["case_id"]))
    texts = {(one.case_id, one.scenario, one.condition): one.shown for one in variants}
    for name, column in (("Text", "variant"), ("Reference's text", "reference_variant")):
        table[name] = [
            texts.get((case_id, question, variant)) or texts.get((case_id, "", variant), "")
            for case_id, question, variant in zip(
                rows["case_id"], rows["question"], rows[column], strict=True
            )
        ]
    return table
