"""See an audit's variants before paying for its answers, and reject those that are wrong."""

from collections.abc import Sequence

import pandas as pd

from evenhand.api.places import StoreLike, open_store
from evenhand.api.running import AuditLike, open_audit, watching
from evenhand.config import DEFAULT_FILE
from evenhand.errors import InputError
from evenhand.runs.planning import plan
from evenhand.runs.previews import preview as previews
from evenhand.waiting import Watcher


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
        cases: how many cases to sample.
        case_ids: the cases to show, in place of a sample.
        reject: what runs are to leave out: a case as `ID`, or a variant as `ID:CONDITION`.
        reason: why those are rejected.
        restore: rejections to take back, named in the same way.
    """
    if reason and not reject:
        raise InputError("A reason belongs to a rejection. Name what to reject too.")
    opened = open_store(store, patient=True)
    with watching(watcher):
        planned = plan.from_config(open_audit(audit), opened)
    decided = dict.fromkeys(_listed(restore)) | dict.fromkeys(_listed(reject), reason)
    if decided:
        ids = {case.id for case in planned.cases}
        with opened.write():
            for name, why in decided.items():
                # An id may hold a colon itself.
                whole = name in ids or ":" not in name
                case_id, condition = (name, "") if whole else name.rsplit(":", 1)
                previews.decide(opened, planned, case_id, condition, why)
    with watching(watcher):
        return previews.preview(opened, planned, cases, _listed(case_ids))


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
