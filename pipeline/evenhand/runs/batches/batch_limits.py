"""How much of a round one batch may hold."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain

from evenhand.audits import Audit
from evenhand.config import ModelConfig
from evenhand.errors import InputError
from evenhand.records import Run
from evenhand.runs.asking import due as dues
from evenhand.runs.asking import work
from evenhand.runs.planning import budget
from evenhand.store import Store


def affordable(
    store: Store, run: Run, audit: Audit, sent: Sequence[ModelConfig]
) -> tuple[dues.Due, list[str]]:
    """The cases that are due and fit the limits with all the `sent` models, and any warning."""
    due, limits = dues.of(store, run), budget.Budget(audit.config)
    if not limits.limited:
        return due, []
    calls: Counter[str] = Counter()
    costs: dict[str, float] = defaultdict(float)
    for model in sent:
        for job in chain.from_iterable(work.pending(store, run, audit, model, due)):
            each = budget.cost(model, *budget.expected_tokens(model, job.prompt))
            calls[job.case.id] += len(job.keys)
            costs[job.case.id] += len(job.keys) * each
    asked, paid = accumulate(calls[n] for n in due.ids), accumulate(costs[n] for n in due.ids)
    fitting = sum(limits.share(*so_far) <= 1 for so_far in zip(asked, paid, strict=True))
    if fitting == len(due.ids):
        return due, []
    if not fitting:
        raise InputError("`max_calls` or `max_cost` is too low for one case. Raise it.")
    return replace(due, ids=due.ids[:fitting]), [
        f"`max_calls` or `max_cost` allows {fitting:,} of this round's {len(due.ids):,} cases. "
        "The next `batch write` goes on with the others."
    ]
