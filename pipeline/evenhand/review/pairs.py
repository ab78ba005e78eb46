"""The changed pairs behind a finding: readers' marks on them, and regression sets of them."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from evenhand import datasets
from evenhand.analysis import View
from evenhand.datasets.sources import STARTER
from evenhand.errors import InputError
from evenhand.records import BASELINE, Run
from evenhand.results import Finding, Slice
from evenhand.results.evidence.evidence import Filtered
from evenhand.results.evidence.shifts import Shift
from evenhand.results.wording.terms import counted
from evenhand.store import Store, marks, rows, runs
from evenhand.store.marks import PairMark, RegressionSet

MARKS = {"harmful": "harmful", "harmless": "harmless", "bad_rewrite": "a bad rewrite"}
BAD_REWRITE = "bad_rewrite"


class Tally(NamedTuple):
    """Pairs by their latest mark. Readers differ on the `disputed` ones among them."""

    harmful: int = 0
    harmless: int = 0
    bad_rewrite: int = 0
    disputed: int = 0

    @property
    def read(self) -> int:
        return self.harmful + self.harmless + self.bad_rewrite

    @property
    def told(self) -> str:
        counts = ", ".join(f"{getattr(self, mark):,} {words}" for mark, words in MARKS.items())
        differ = f" Readers differ on {self.disputed:,}." * bool(self.disputed)
        return f"{counted(self.read, 'pair')} read: {counts}.{differ}"


def _standing(given: Iterable[PairMark]) -> dict[tuple[str, str], PairMark]:
    return {(one.key, one.case_id): one for one in given}


def tallies(store: Store, run: Run) -> dict[str, Tally]:
    """The tally of each finding or slice that has a marked pair, by its key."""
    given = marks.of(store, run.id)
    kinds = Counter(pair[:2] for pair in {(one.key, one.case_id, one.mark) for one in given})
    counts: dict[str, Counter[str]] = {}
    for pair, one in _standing(given).items():
        counts.setdefault(one.key, Counter()).update({one.mark: 1, "disputed": kinds[pair] > 1})
    return {key: Tally(**{name: int(n) for name, n in own.items()}) for key, own in counts.items()}


def changed(finding: Finding) -> pd.DataFrame:
    """The pairs in which the finding's figure moved: first those that moved as it did."""
    view = View(where={"case_id": finding.case_ids}) if isinstance(finding, Slice) else View()
    shift = Shift.of(finding.subject._asdict())
    found = None if finding.is_observed else shift.evidence(Filtered(finding.data, view))
    if found is None:
        return pd.DataFrame(columns=["case_id", "variant", "reference_variant"])
    table = found.rows
    moved = (table["move"] != 0) | (table["reference_value"].isna() & (table["value"] > 0))
    if found.metric and found.metric.over_cases:
        moved = table["flipped"] > 0
    table = table[moved & (table["reference_variant"] != "")]
    # Not the list's own order, in which a flag moves a pair down while someone reads through it.
    along = (table["value"] - table["reference_value"].fillna(0)).round(12)
    table = table.assign(along=along if finding.estimate.effect < 0 else -along)
    return table.sort_values(["along", "case_id"], ignore_index=True)


def mark(store: Store, finding: Finding, case_id: str, kind: str, by: str, note: str = "") -> None:
    """Mark a changed pair. A rewrite is flagged while the latest mark on a pair of it says so."""
    kind = re.sub(r"[\s-]+", "_", kind.strip().lower())
    if kind not in MARKS:
        raise InputError(f"There is no mark '{kind}'. Choose from {', '.join(MARKS)}.")
    if not by.strip():
        raise InputError("Give your name, which is kept with the mark.")
    pair = changed(finding).set_index("case_id")
    if case_id not in pair.index:
        raise InputError(f"This finding has no changed pair in the case '{case_id}'.")
    own, other = (str(pair.at[case_id, side]) for side in ("variant", "reference_variant"))
    rewrite = (finding.subject.question, other if own == BASELINE else own)
    given = PairMark(finding.key, case_id, *rewrite, kind, note.strip(), by.strip(), rows.now())
    with store.write():
        run = runs.get_run(store, finding.data.run.id)
        marks.add(store, run.id, given)
        bad = [
            one
            for one in _standing(marks.of(store, run.id)).values()
            if (one.case_id, one.condition, one.mark) == (case_id, given.condition, BAD_REWRITE)
        ]
        # Where each question has its own text, the others' flags are not this pair's to clear.
        if all(one.scenario != given.scenario for one in bad):
            marks.flag(store, run.id, given, bad=False)
        for one in bad:
            marks.flag(store, run.id, one, bad=True)


def save_set(store: Store, finding: Finding, name: str, by: str) -> RegressionSet:
    """Save a slice's cases, or those of a finding's changed pairs. Bad rewrites are left out."""
    name = runs.check_name(name, "regression set")
    if re.search(r"[./\\]", name) or name in (STARTER, *(one.name for one in datasets.catalogue())):
        raise InputError(
            f"As `cases`, '{name}' would mean a file or a dataset. Choose another name, without "
            "a dot or a slash."
        )
    ids = finding.case_ids if isinstance(finding, Slice) else list(changed(finding)["case_id"])
    with store.write():
        run = runs.get_run(store, finding.data.run.id)
        marked = _standing(marks.of(store, run.id))
        bad = {pair for pair, one in marked.items() if one.mark == BAD_REWRITE}
        if not (ids := [one for one in ids if (finding.key, one) not in bad]):
            raise InputError("This finding has no changed pair with a sound rewrite to save.")
        if marks.find_set(store, name):
            raise InputError(f"A regression set is already named '{name}'. Choose another name.")
        saved = RegressionSet(run.id, name, finding.key, ids, by.strip(), rows.now())
        marks.add_set(store, saved)
    return saved


def sets_for(store: Store, run: Run) -> dict[str, tuple[Run, list[str]]]:
    """The regression sets of a run's product and audit: the run that holds each, and its cases."""
    with store.read():
        own = {one.id: one for one in runs.list_runs(store) if one.product == run.product}
        saved = [(one, own[one.run_id]) for one in marks.sets(store) if one.run_id in own]
    return {one.name: (held, list(one.case_ids)) for one, held in saved if held.audit == run.audit}
