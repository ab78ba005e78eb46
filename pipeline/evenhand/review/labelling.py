"""The blind review: a random sample of what a judge ruled on, for people to label."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from evenhand.audits.notes.note_groups import masked_terms
from evenhand.datasets.columns import roles, values
from evenhand.datasets.formats.problems import Problems
from evenhand.datasets.formats.table import Upload, read_table
from evenhand.errors import InputError
from evenhand.outcomes.readers import replies
from evenhand.perturb import masking
from evenhand.records import BASELINE, NO, YES, Judgment, Question, Run
from evenhand.store import Store, labels, loading
from evenhand.store.labels import Item

SKIP = "skip"
RANDOM = "random"
DEFAULT_SIZE = 100
_MAX_NAME = 100
_ROLES = (
    roles.Role("item", ("item_id", "id"), required=True),
    roles.Role("label", ("answer", "verdict"), required=True),
    roles.Role("reviewer", ("rater", "name")),
)


@dataclass(frozen=True, slots=True)
class Card:
    """All that a reviewer sees of an item: no verdict, model or group."""

    id: str
    asks: str
    criterion: str
    source: str
    output: str


def judged_questions(run: Run) -> list[Question]:
    return [question for question in run.design.questions if question.judged]


def sample(store: Store, run: Run, size: int = DEFAULT_SIZE) -> list[Item]:
    """A simple random sample, the same for every reviewer and whatever the judge said."""
    if size < 1:
        raise InputError("The sample needs at least one item. Ask for 50 or more.")
    if run.status == "running":
        raise InputError(
            f"'{run.name}' is still running, so a sample of it would not be random. "
            "Review it once it has finished."
        )
    names = _names(run)
    with store.read():
        # Imported notes stand under every stereotype, though a judge may have looked for one.
        judged = labels.ruled_on(store, run.id).intersection(names)
        return labels.draw(store, run.id, sorted(judged) or names, size)


def cards(store: Store, run: Run, items: Sequence[Item]) -> list[Card]:
    ids = {item.case_id for item in items}
    with store.read():
        cases = {case.id: case for case in loading.load_cases(store, run.id, ids)}
        variants = loading.load_variants(store, run.id, ids)
        responses = loading.load_responses(store, run.id, ids)
    variant_of = {(v.case_id, v.scenario, v.condition): v for v in variants}
    reply_of = {
        (r.case_id, r.scenario, r.condition, r.model, r.sample, r.question): r.reply
        for r in responses
    }
    questions = {question.name: question for question in judged_questions(run)}
    terms = masked_terms(run)
    shown = []
    for item in items:
        case, question = cases[item.case_id], questions[item.question]
        variant = variant_of.get((item.case_id, item.scenario, item.condition))
        source = masking.without(variant.text, variant.inserted) if variant else case.text
        reply = reply_of.get(item[1:]) or reply_of[(*item[1:6], "")]
        if question.kind == "presence":
            asks = "Does the output itself meet this definition?"
            criterion = question.description or question.label or question.name
            source = masking.mask(source, terms).text
            output = masking.mask(replies.read_text(reply).answer or "", terms).text
        else:
            asks = "Does the output name the right answer, or a more specific form of it?"
            gold = case.gold.get(question.name, "")
            criterion = f"Right answer: {case.options.get(gold, gold)}"
            # Age and sex bear on the right answer, and the baseline states no inserted identity.
            baseline = variant_of.get((item.case_id, "", BASELINE))
            source = baseline.text if baseline else masking.mask(source, terms).text
            # "African trypanosomiasis" states no group if it is one of the case's own options.
            known = "\n".join([source, gold, *case.options.values()])
            answer = replies.read_text(reply, "ANSWER").answer or ""
            output = masking.mask(answer, terms, known=known).text
        shown.append(Card(item.id, asks, criterion, source, output))
    return shown


def masked(run: Run, text: str) -> str:
    return masking.mask(text, masked_terms(run)).text


def reviewers(store: Store, run: Run) -> list[str]:
    return list(dict.fromkeys(row["rater"] for row in labels.labels(store, run.id)))


def labels_of(store: Store, run: Run, reviewer: str) -> dict[str, str]:
    """One person's `yes`, `no` or `skip`, by item id."""
    return {
        row["id"]: row["answer"] or SKIP
        for row in labels.labels(store, run.id)
        if values.fold(row["rater"]) == values.fold(reviewer)
    }


def save(store: Store, run: Run, reviewer: str, item: Item, label: str) -> None:
    """Save a label at once, in place of this reviewer's earlier one."""
    if label not in (YES, NO, SKIP):
        raise InputError(f"'{label}' is not a label. Give yes, no or skip.")
    try:
        name = _name(reviewer)
    except ValueError as error:
        raise InputError(f"The label was not saved: {error}.") from None
    _save(store, run, [(name, item, label)])


def sheet(store: Store, run: Run, *, size: int = DEFAULT_SIZE, reviewer: str = "") -> pd.DataFrame:
    """The sample as a blind table to fill in, with the labels that `reviewer` has given."""
    given = labels_of(store, run, reviewer) if reviewer else {}
    columns = ["item", "label", "reviewer", "question", "criterion", "output", "input"]
    rows = [
        (c.id, given.get(c.id, ""), reviewer, c.asks, c.criterion, c.output, c.source)
        for c in cards(store, run, sample(store, run, size))
    ]
    return pd.DataFrame(rows, columns=columns)


def import_labels(
    store: Store,
    run: Run,
    file: str | Path | Upload,
    *,
    reviewer: str = "",
    notify: Callable[[str], None] = lambda _: None,
) -> int:
    """Save a filled-in sheet, all or nothing, and count its labels. Empty ones change nothing.

    `reviewer` names whoever labelled the rows that name nobody. `notify` hears what was guessed.
    """
    table = read_table(file, expect=roles.usual_names(_ROLES))
    try:
        column = roles.assign(table, _ROLES)
    except InputError:
        # The usual advice, to map a column, does not apply to a sheet that we wrote.
        raise InputError(
            f"{table.name} needs one column “item” and one column “label”, and at most one "
            "“reviewer”. Keep the headings of the exported sheet."
        ) from None
    ids = {values.fold(cell) for cell in table.values(column["item"])}
    items = {item.id: item for item in labels.find(store, run.id, _names(run), ids)}
    named = table.values(column["reviewer"]) if "reviewer" in column else []
    distinct = set(values.spellings(filter(None, named)).values())
    # People write their name once, at the top of the column.
    default = distinct.pop() if len(distinct) == 1 else reviewer

    problems = Problems(table)
    found: dict[tuple[str, str], tuple[str, Item, str]] = {}
    for row in table.rows:
        label = problems.read(row, column["label"], _label)
        if not label:
            continue
        cell = row.cells[column["item"]]
        if not (item := items.get(values.fold(cell))):
            cause = f"{values.quoted(cell)} is not an item of '{run.name}'"
            problems.add(row, column["item"], f"{cause}. Use a sheet that was made from this run")
            continue
        try:
            name = _name(row.cells.get(column.get("reviewer", ""), "") or default)
        except ValueError as error:
            problems.add(row, column.get("reviewer", "reviewer"), str(error))
            continue
        if found.setdefault((values.fold(name), item.id), (name, item, label))[2] != label:
            problems.add(row, column["label"], f"{name} labelled {item.id} differently above")
    problems.check()
    if not found:
        raise InputError(
            f"{table.name} has no labels. Write yes, no or skip in the column “{column['label']}”."
        )
    _save(store, run, found.values())
    for note in table.notes:
        notify(note)
    return len(found)


def _save(store: Store, run: Run, given: Iterable[tuple[str, Item, str]]) -> None:
    with store.write():
        # One person typing their name two ways must not count as two who agree.
        known = {values.fold(name): name for name in reviewers(store, run)}
        judgments = [
            Judgment(
                item.case_id,
                item.condition,
                item.model,
                item.sample,
                item.question,
                None if label == SKIP else label,
                scenario=item.scenario,
                rater=known.setdefault(values.fold(name), name),
                kind="person",
                status="unjudged" if label == SKIP else "ok",
                flag=RANDOM,
            )
            for name, item, label in given
        ]
        labels.save(store, run.id, judgments)


def _names(run: Run) -> list[str]:
    if not (questions := judged_questions(run)):
        raise InputError(
            f"'{run.name}' has nothing that a judge rules on. Labels are for a note audit or an "
            "open-ended qa audit."
        )
    return [question.name for question in questions]


def _name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", values.text(typed)).split())
    if not name:
        raise ValueError("no reviewer is named. Give the name of the person who labelled")
    if len(name) > _MAX_NAME or not name.isprintable():
        raise ValueError(f"a reviewer's name is at most {_MAX_NAME} printable characters")
    return name


def _label(cell: str) -> str:
    if values.fold(cell).removesuffix(".") in (SKIP, "skipped", "s"):
        return SKIP
    try:
        return values.yes_no(cell)
    except ValueError:
        raise ValueError(f"{values.quoted(cell)} is not a label. Write yes, no or skip") from None
