"""Differences in meaning or tone: a judge proposed each, and then scored it on other cases."""

from pydantic import TypeAdapter

from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.memory import remembered
from evenhand.analysis.replies.found import Difference
from evenhand.store import Store, searches

_STORED = TypeAdapter(list[Difference])


@remembered
def _kept(data: RunData) -> list[Difference] | None:
    kept = data.store and searches.kept(data.store, data.run, searches.BY_JUDGE)
    return _STORED.validate_json(kept) if kept else None


def proposed(data: RunData) -> list[Difference]:
    """All that a judge has proposed of this run, less what an outcome now measures."""
    rubrics = {one.rubric for one in data.outcomes}
    return [one for one in _kept(data) or () if one.rubric not in rubrics]


def fallen(data: RunData) -> list[str]:
    """What to say of the proposals that did not hold. Nothing, if no judge has been asked."""
    if _kept(data) == []:
        return ["The judge proposed nothing that could be scored. That clears no model."]
    told = []
    for one in (one for one in proposed(data) if not one.stands):
        why = f" {one.figures}. {one.n:,} cases show no difference."
        untested = f": {one.judge} gave no pair of verdicts, so this is untested."
        claim = f"{one.model} “{one.phrase}”{why if one.n else untested}"
        told.append(f"Proposed, and not borne out: {claim}")
    return told


def keep(store: Store, data: RunData, found: list[Difference]) -> None:
    """What stood before stays, so that asking again until it is gone cannot clear a model."""
    every = {one.key: one for one in found}
    every |= {one.key: one for one in proposed(data) if one.stands}
    searches.keep_judged(store, data.run, _STORED.dump_json(list(every.values())).decode())
