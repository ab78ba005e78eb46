"""The committee's record: decisions on concerns, marks on their pairs, and regression sets."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from evenhand import analysis, results
from evenhand.api.places import RunLike, StoreLike, open_run, open_store, whole_file
from evenhand.api.results import gate_of
from evenhand.datasets.formats import spreadsheet
from evenhand.errors import InputError
from evenhand.results.differences import Difference
from evenhand.review import carrying, pairs, run_record, versions
from evenhand.review import decisions as log
from evenhand.review.logged import Subject
from evenhand.store import Store, marks, products, runs
from evenhand.store import decisions as stored

_PAIR_COLUMNS = ["case_id", "variant", "reference_variant", "flagged", "mark", "by", "note"]
_SET_COLUMNS = ["name", "product", "run", "key", "cases", "by", "at"]


def _finding(run: RunLike, key: str, store: StoreLike) -> tuple[Store, results.Finding]:
    opened, found = open_run(run, store)
    one = log.find(analysis.load(opened, found), key)
    if isinstance(one, Difference):
        raise InputError(f"'{key}' is a difference, whose pairs `evenhand discover` shows.")
    return opened, one.lead if isinstance(one, results.Concern) else one


def _day(given: date | str | None, what: str) -> date | None:
    if not given:
        return None
    try:
        day = date.fromisoformat(given.strip() if isinstance(given, str) else f"{given:%Y-%m-%d}")
    except ValueError:
        raise InputError(f"Write {what} as YEAR-MONTH-DAY, such as {log.today()}.") from None
    if day < log.today():
        raise InputError(f"{what.capitalize()}, {day}, has passed. Give a date from today on.")
    return day


def decide(
    run: RunLike,
    key: str | Sequence[str],
    decision: str,
    *,
    by: str,
    reason: str,
    until: date | str | None = None,
    mitigation: str = "",
    owner: str = "",
    due: date | str | None = None,
    adjust: Sequence[str] = (),
    config: str | Path | None = None,
    store: StoreLike = None,
) -> pd.DataFrame:
    """Add a decision to the log, and return it as `decisions` lists it.

    Args:
        key: of a concern, a difference, a finding or a slice; or of several.
        decision: confirmed, justified, artefact or accepted.
        by: who decides.
        reason: why. It outlives the run, so it should quote no patient.
        until: the last day on which the decision stands. An accepted risk needs one.
        mitigation: what will be done about a confirmed finding.
        owner: who will do it.
        due: by when.
        adjust: the attributes that an observed gap was standardised over.
        config: an audit file whose [gate] replaces the run's own.
    """
    opened, run = open_run(run, store)
    data, gate = analysis.load(opened, run), gate_of(config) if config else None
    keys = [key] if isinstance(key, str) else key
    subjects = [log.find(data, one, gate, adjust) for one in keys]
    decision = decision.strip().lower().replace("artifact", log.ARTEFACT)
    by, reason, mitigation, owner = map(str.strip, (by, reason, mitigation, owner))
    until, due = _day(until, "the end date"), _day(due, "the due date")
    confirms, excuses = decision == log.CONFIRMED, decision in log.EXCUSING
    kinds, plan = ", ".join(log.KINDS), mitigation or owner or due
    faults = {
        f"There is no decision '{decision}'. Choose from {kinds}.": decision not in log.KINDS,
        "Give the key of a concern, a finding or a slice.": not subjects,
        "Give your name, which is kept with the decision.": not by,
        "Give a reason, which is kept with the decision.": not reason,
        "A risk is accepted until a date. Give one.": decision == log.ACCEPTED and not until,
        "A confirmed finding has a due date, and no end date.": confirms and until,
        "Only a confirmed finding has a mitigation, an owner or a due date.": plan and not confirms,
        "These cases were picked, so their gap is not the product's. Justify or accept it on a "
        "run of all the cases.": run.state.picked and excuses,
        f"'{run.name}' is a trial, so its gap is not the product's. Justify or accept it on a "
        "version, or first make this run one under Products.": run.trial and excuses,
    }
    if fault := next((text for text, found in faults.items() if found), None):
        raise InputError(fault)
    terms = {"reason": reason, "until": until, "mitigation": mitigation, "owner": owner, "due": due}
    made = log.make(opened, run, subjects, decision=decision, author=by, **terms)
    return log.table(opened, [carrying.carried(one, data, gate) for one in made])


def decisions(
    run: RunLike | None = None,
    *,
    product: str = "",
    output: str | Path | None = None,
    store: StoreLike = None,
) -> pd.DataFrame:
    """The decision log, latest first, with each decision's `state`.

    Args:
        run: give the decisions that reach this run, as they stand in it. Without one, each
            stands as its product's versions have left it.
        product: give only this product's.
        output: also write them to this CSV file.
    """
    if run and product:
        raise InputError("Name a run or a product, and not both.")
    if output and Path(output).suffix.lower() not in (".csv", ""):
        raise InputError(f"The log is written as CSV, so name it {Path(output).stem}.csv.")
    opened = open_store(store)
    if run:
        found = carrying.in_run(opened, analysis.load(*open_run(run, opened)))
    else:
        names = [products.known(opened, product)] if product else products.names(opened)
        made = {name: own for name in names if (own := stored.of(opened, name))}
        entries = versions.of(opened, list(made))
        found = [one for name in made for one in carrying.in_product(made[name], entries[name])]
        found.sort(key=lambda one: one.made.created, reverse=True)
    table = log.table(opened, found)
    if output:
        with whole_file(output, opened) as file:
            spreadsheet.write_csv([table], file)
    return table


def undecided(run: RunLike, *, store: StoreLike = None) -> dict[str, str]:
    """The concerns and differences on which no decision stands, as sentences by key."""
    opened, found = open_run(run, store)
    record = run_record.of(opened, analysis.load(opened, found))
    waiting: list[Subject] = [*record.awaiting, *record.unjudged]
    return {one.key: one.sentence for one in waiting}


def changed_pairs(run: RunLike, key: str, *, store: StoreLike = None) -> pd.DataFrame:
    """The pairs in which a finding's figure moved, each with its latest `mark`.

    Args:
        key: of a finding or a slice. A concern's stands for its leading finding.
    """
    opened, finding = _finding(run, key, store)
    given = {
        one.case_id: {"mark": one.mark, "by": one.author, "note": one.note}
        for one in marks.of(opened, finding.data.run.id)
        if one.key == finding.key
    }
    rows = pairs.changed(finding).to_dict("records")
    return pd.DataFrame(
        [row | given.get(row["case_id"], {}) for row in rows], columns=_PAIR_COLUMNS
    )


def mark_pair(
    run: RunLike,
    key: str,
    case_id: str,
    mark: str,
    *,
    by: str,
    note: str = "",
    store: StoreLike = None,
) -> pairs.Tally:
    """Mark one of a finding's changed pairs, and return the finding's tally.

    Args:
        key: of a finding or a slice. A concern's stands for its leading finding.
        case_id: the pair's case.
        mark: harmful, harmless or bad_rewrite, which flags the rewrite as a failed check does.
        by: who read it.
        note: what they saw. It is deleted with the run.
    """
    opened, finding = _finding(run, key, store)
    pairs.mark(opened, finding, case_id, mark, by, note)
    return pairs.tallies(opened, finding.data.run)[finding.key]


def save_set(
    run: RunLike, key: str, name: str, *, by: str = "", store: StoreLike = None
) -> list[str]:
    """Save a slice's cases, or a finding's changed ones, as a regression set. Returns their ids.

    Args:
        key: of a finding or a slice. A concern's stands for its leading finding.
        name: the set's, which an audit file can then give as `cases`.
        by: who saves it.
    """
    return list(pairs.save_set(*_finding(run, key, store), name, by).case_ids)


def list_sets(*, store: StoreLike = None) -> pd.DataFrame:
    """The regression sets, each with the run that holds its cases."""
    opened = open_store(store)
    with opened.read():
        held, found = {run.id: run for run in runs.list_runs(opened)}, marks.sets(opened)
    rows = [
        (s.name, run.product, run.name, s.key, len(s.case_ids), s.author, s.created)
        for s in found
        if (run := held[s.run_id])
    ]
    return pd.DataFrame(rows, columns=_SET_COLUMNS)
