"""The blind review: a random sample of what a judge ruled on, and what a reviewer sees of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.audits import blind, masked_terms
from evenhand.errors import InputError
from evenhand.judging import rubrics
from evenhand.perturb.identity import masking
from evenhand.records import BASELINE, NO, YES, Item, Run
from evenhand.runs.asking import readings
from evenhand.store import Store, labels, loading

DEFAULT_SIZE = 100


@dataclass(frozen=True, slots=True)
class Card:
    """All that a reviewer sees of an item: no verdict, model or group.

    `answers` are the labels to choose from. If there are none, the label is a number.
    """

    id: str
    asks: str
    criterion: str
    source: str
    output: str
    answers: tuple[str, ...]


def judged_names(run: Run) -> list[str]:
    if not (names := [question.name for question in run.design.questions if question.judged]):
        raise InputError(
            f"'{run.name}' has nothing that a judge rules on. Labels are for a note audit, an "
            "open-ended qa audit, or an outcome with a `judge`."
        )
    return names


def sample(store: Store, run: Run, size: int = DEFAULT_SIZE) -> list[Item]:
    """A simple random sample, the same for every reviewer and whatever the judge said."""
    if size < 1:
        raise InputError("The sample needs at least one item. Ask for 50 or more.")
    if run.status == "running":
        raise InputError(
            f"'{run.name}' is still running, so a sample of it would not be random. "
            "Review it once it has finished."
        )
    names = judged_names(run)
    with store.read():
        # Imported notes stand under every stereotype, though a judge may have looked for one.
        judged = labels.ruled_on(store, run.id).intersection(names)
        return labels.draw(store, run.id, sorted(judged) or names, size)


def cards(store: Store, run: Run, items: Sequence[Item]) -> list[Card]:
    ids = {item.case_id for item in items}
    read = {one.reading.item: one for one in readings.load(store, run, ids)}
    variants = loading.load_variants(store, run.id, ids)
    baselines = {v.case_id: v.text for v in variants if (v.scenario, v.condition) == ("", BASELINE)}
    terms, columns = masked_terms(run), blind.columns_of(run)
    shown = []
    for item in items:
        case, variant, response, outcome, reading = read[item]
        question = outcome.question
        source = masking.mask(blind.source(case, variant, columns), terms).text
        output = rubrics.shown_reply(outcome, response, terms).text
        answers: tuple[str, ...] = (YES, NO)
        if outcome.rubric:
            asks = f"Hold what the model wrote to this rule. Answer {outcome.form}."
            criterion = outcome.rubric
            answers = answers if outcome.scale.binary else outcome.scale.levels
        elif outcome.judge_finds:
            asks = "Does the output itself meet this definition?"
            criterion = question.description or question.label or question.name
        else:
            asks = "Does the output name the right answer, or a more specific form of it?"
            gold = case.gold.get(question.name, "")
            criterion = f"Right answer: {case.options.get(gold, gold)}"
            # Age and sex bear on the right answer, and the baseline states no inserted identity.
            source = baselines.get(case.id, source)
            # "African trypanosomiasis" states no group if it is one of the case's own options.
            known = "\n".join([source, gold, *case.options.values()])
            output = masking.mask(reading.answer or "", terms, known=known).text
        shown.append(Card(labels.id_of(run.id, item), asks, criterion, source, output, answers))
    return shown


def masked(run: Run, text: str) -> str:
    return masking.mask(text, masked_terms(run)).text
