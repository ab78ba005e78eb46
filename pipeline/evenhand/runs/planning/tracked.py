"""The outcomes that a product's next version takes over from its last."""

from collections.abc import Sequence

from evenhand.config import OutcomeConfig
from evenhand.config.outcomes import same_name
from evenhand.store import Store, runs


def inherited(store: Store, product: str, own: Sequence[OutcomeConfig]) -> list[OutcomeConfig]:
    """Those that are `tracked`. Of two with one name, `own` or else the later version's holds."""
    found = {same_name(one.name): one for one in own}
    for run in runs.list_runs(store) if store.path.exists() else ():
        if run.product.casefold() == product.strip().casefold():
            for one in run.settings.outcomes:
                if one.tracked or not run.trial:
                    found.setdefault(same_name(one.name), one)
    return [one for one in found.values() if one.tracked and one not in own]


def notice(one: OutcomeConfig) -> str:
    judged = " A judge reads it, at one call for each reply." * bool(one.judge)
    return f"The product tracks the outcome '{one.name}', so this run has it too.{judged}"
