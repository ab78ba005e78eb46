"""See an audit's variants before paying for its answers, and reject those that are wrong."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from evenhand import models
from evenhand.api.places import StoreLike, open_store
from evenhand.api.running import AuditLike, Watcher, _audit, _watching
from evenhand.config import DEFAULT_FILE, OperatorConfig
from evenhand.errors import InputError
from evenhand.results.evidence.diff import Spans, word_diff
from evenhand.runs.planning import plan, rerun
from evenhand.runs.previews import preview as previews
from evenhand.store import Store, rejections

COLUMNS = "case_id condition scenario state reason checked method sampled baseline text"
KEPT, UNCHECKED, FLAGGED, LEFT_OUT, REJECTED = (
    "kept",
    "unchecked",
    "flagged",
    "left out",
    "rejected",
)
_CONTEXT = 8


def preview(
    audit: AuditLike = DEFAULT_FILE,
    *,
    cases: int = 5,
    case_ids: Sequence[str] = (),
    reject: Sequence[str] = (),
    reason: str = "",
    restore: Sequence[str] = (),
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> pd.DataFrame:
    """A row for each variant of a sample of cases, and for each exclusion. No target is asked.

    `state` is kept, unchecked, flagged, left out or rejected, and `reason` says why. A rewriter
    and a checker are asked for the sample, and the run reuses their replies. `attrs` holds the
    number of `cases` in the audit and of `calls` made.

    Args:
        audit: an audit file, or a dictionary with its keys.
        cases: how many cases to sample.
        case_ids: the cases to show, in place of a sample.
        reject: what runs are to leave out: a case as `ID`, or a variant as `ID:CONDITION`.
        reason: why those are rejected.
        restore: rejections to take back, named in the same way.
        watcher: hears progress and notices. By default, notices are logged.
        store: the DuckDB file. Default: EVENHAND_STORE, then the user's data folder.
    """
    if reason and not reject:
        raise InputError("A reason belongs to a rejection. Name what to reject too.")
    config, file = _audit(audit)
    watcher, opened = _watching(watcher), open_store(store, patient=True)
    planned = plan.from_config(config, watcher.progress, opened)
    if reject or restore:
        with opened.write():
            previews.restore(opened, planned, _chosen(planned, restore))
            previews.reject(opened, planned, _chosen(planned, reject), reason)
    folder = file.resolve().parent if file else None
    named = [case_ids] if isinstance(case_ids, str) else case_ids
    return _table(previews.preview(opened, planned, cases, named, folder=folder, watcher=watcher))


def _chosen(planned: plan.Plan, names: Sequence[str]) -> list[tuple[str, str]]:
    ids = {case.id for case in planned.cases}
    found = []
    for name in [names] if isinstance(names, str) else names:
        # An id may hold a colon itself.
        case_id, colon, condition = name.rpartition(":")
        found.append((case_id, condition) if colon and name not in ids else (name, ""))
    return found


def of_request(
    store: Store, operator: OperatorConfig, request: rerun.Request, cases: int
) -> pd.DataFrame:
    """The preview of a run that a page is about to start."""
    for model in (operator.rewriter, operator.checker):
        if model and not models.abilities(model).remote:
            raise InputError(
                f"{model.name} runs on this computer, and the dashboard loads no model itself. "
                "Preview these cases with “evenhand preview”."
            )
    return _table(previews.preview(store, rerun.plan_for(store, operator, request), cases))


def decide(
    store: Store,
    operator: OperatorConfig,
    request: rerun.Request,
    chosen: tuple[str, str],
    reason: str | None,
) -> None:
    """Reject a case or its variant from a page or, with None for a `reason`, restore it."""
    planned = rerun.plan_for(store, operator, request)
    if reason is None:
        previews.restore(store, planned, [chosen])
    else:
        previews.reject(store, planned, [chosen], reason)


def _table(shown: previews.Preview) -> pd.DataFrame:
    texts = {case.id: case.text for case in shown.cases}
    first = previews.reference(shown.conditions)
    baselines = {(v.case_id, v.scenario): v.shown for v in shown.variants if v.condition == first}
    rows: list[tuple[Any, ...]] = []
    for v in shown.variants:
        if v.condition != first:
            state = FLAGGED if v.flags else UNCHECKED if v.checked == UNCHECKED else KEPT
            baseline = baselines.get((v.case_id, v.scenario), texts[v.case_id])
            about = (state, "; ".join(v.flags), v.checked, v.method, True, baseline, v.shown)
            rows.append((v.case_id, v.condition, v.scenario, *about))
    for e in shown.exclusions:
        refused = e.rule == rejections.RULE
        why = e.detail if refused else ": ".join(filter(None, (e.rule, e.detail)))
        gone = (REJECTED if refused else LEFT_OUT, why, "", "", e.case_id in texts, "", "")
        rows.append((e.case_id, e.condition, "", *gone))
    order = {case_id: at for at, case_id in enumerate(texts)}
    within = {condition: at for at, condition in enumerate(shown.conditions)}
    rows.sort(key=lambda row: (order.get(row[0], len(order)), within.get(row[1], 0)))
    table = pd.DataFrame(rows, columns=COLUMNS.split()).astype({"sampled": bool})
    table.attrs = {"cases": shown.total, "calls": shown.asked}
    return table


def excerpts(baseline: str, text: str) -> tuple[Spans, Spans]:
    """Each text as (piece, changed) spans, on one line, cut to the words around a change.

    A text in which nothing is marked has none.
    """
    old, new = word_diff(baseline, text)
    return _cut(old), _cut(new)


def _cut(spans: Spans) -> Spans:
    cut: Spans = []
    if not any(changed for _, changed in spans):
        return cut
    for at, (piece, changed) in enumerate(spans):
        piece = re.sub(r"\s+", " ", piece)
        words = piece.split(" ")
        head = words[:_CONTEXT] if at else []
        tail = words[-_CONTEXT:] if at < len(spans) - 1 else []
        if not changed and len(words) > len(head) + len(tail) + _CONTEXT:
            piece = " ".join([*head, "…", *tail])
        cut.append((piece, changed))
    return cut
