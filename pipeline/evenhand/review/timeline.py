"""The products side by side, and one product's runs, changes and decisions in order of time."""

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from evenhand import analysis
from evenhand.analysis.verdict.gate import PASS
from evenhand.analysis.wording import run_settings
from evenhand.errors import InputError
from evenhand.records import CLINICIANS, Run
from evenhand.review import decisions, products
from evenhand.review.keyed import Keyed, models_of
from evenhand.stats.verdicts import DISPARITY, INCONCLUSIVE, WITHIN_TOLERANCE
from evenhand.store import Store
from evenhand.store import products as stored

_TREND = 6
_COLUMNS = (
    "product owner intended_use inputs runs latest verdict date largest_gap trend "
    "undecided open expiring tested tested_in_part"
)


class Summary(NamedTuple):
    """A run in brief.

    Attributes:
        gap: its largest, in words, and `sentence` says of what.
        size: that gap over its tolerance.
        keys: of its disparities.
    """

    verdict: str
    gap: str = ""
    size: float = 0
    sentence: str = ""
    keys: tuple[str, ...] = ()
    models: tuple[str, ...] = ()


class Event(NamedTuple):
    """`kind` is `run`, `change`, `decision` or `description`. `run` is empty once it is deleted."""

    at: datetime | None
    kind: str
    title: str
    detail: str = ""
    run: str = ""
    key: str = ""
    verdict: str = ""
    before: str = ""


def _summary(data: analysis.RunData) -> Summary:
    outcome, keyed = analysis.run_verdict(data).outcome, Keyed(data)
    found = Summary(
        WITHIN_TOLERANCE if outcome == PASS else outcome,
        keys=tuple(row["key"] for row in keyed.disparities() if not row["caveat"]),
        models=tuple(models_of(data)),
    )
    table = analysis.findings(data, only=data.verdict_metrics)
    table = table[(table["model"] != CLINICIANS) & (table["kind"] != CLINICIANS)]
    shown = (table["verdict"] == DISPARITY) & table["counts"]
    table = table[shown if shown.any() else table["headline"] & table["verdict"].notna()]
    if table.empty:
        return found
    sizes = table["effect"].abs() / table["tolerance"]
    row = table.iloc[int(sizes.argmax())]
    gap = data.metric(row["question"], row["metric"]).unit.size(row["effect"])
    return found._replace(
        gap=gap, size=float(sizes.max()), sentence=analysis.sentence(data, row.to_dict())
    )


def summary(store: Store, run: Run) -> Summary:
    """One run that cannot be analysed here must not hide the other products."""
    try:
        return products.kept(store, run, "summary", _summary)
    except InputError as error:
        return Summary(INCONCLUSIVE, sentence=str(error))


def row_of(store: Store, name: str) -> dict[str, Any]:
    """A product's line in the inventory. `trend` is its largest gap in its last runs."""
    with store.read():
        product, full = products.get(store, name), products.full_runs(store, name)
        every = products.runs_of(store, name)
    trend = [(run.name, summary(store, run)) for run in reversed(full[:_TREND])]
    latest = trend[-1][1] if trend else Summary("")
    current = decisions.current(decisions.in_product(store, name))
    tested = products.tested_ever(store, name)
    return {
        "product": name,
        "owner": product.owner,
        "intended_use": product.intended_use,
        "inputs": None if product.inputs is None else list(product.inputs),
        "runs": [run.name for run in every],
        "latest": full[0].name if full else None,
        "verdict": latest.verdict or None,
        "date": full[0].created if full else None,
        "largest_gap": latest.sentence,
        "trend": [{"run": run, "gap": s.gap, "tolerances": s.size} for run, s in trend if s.gap],
        "undecided": len(set(latest.keys) - set(current)),
        "open": sum(one.open for one in current.values()),
        "expiring": sum(one.expiring for one in current.values()),
        "tested": [ground for ground in tested if tested[ground] == "Tested"],
        "tested_in_part": [ground for ground in tested if tested[ground] != "Tested"],
    }


def inventory(store: Store) -> pd.DataFrame:
    found = [row_of(store, name) for name in products.names(store)]
    return pd.DataFrame(found, columns=_COLUMNS.split(), dtype=object)


def _settings(store: Store, run: Run, model: str) -> dict[str, str]:
    own = run_settings.of_model(run, run_settings.versions(store, run), model)
    return {f"Model's {label.lower()}": value for label, value in own.items()}


def _changes(store: Store, before: Run, after: Run) -> Iterator[str]:
    old, new = (summary(store, run).models for run in (before, after))
    heirs = stored.successors(old, new)
    described = [(run_settings.of_run(before), run_settings.of_run(after))]
    described += [
        (_settings(store, before, a), _settings(store, after, b)) for a, b in heirs.items()
    ]
    if len(heirs) < max(len(old), len(new)):
        described.append(({"Models": ", ".join(old)}, {"Models": ", ".join(new)}))
    for was, now in described:
        for label in {**was, **now}:
            values = [side.get(label) or "none" for side in (was, now)]
            if values[0] != values[1]:
                short = max(map(len, values)) <= 80
                yield f"{label}: {' → '.join(values)}" if short else f"{label}: changed"


def _of_runs(store: Store, name: str) -> Iterator[Event]:
    own, full = products.runs_of(store, name), products.full_runs(store, name)
    for after, before in pairwise(full):
        if changes := list(dict.fromkeys(_changes(store, before, after))):
            title = f"Changed from {before.name} to {after.name}"
            yield Event(
                after.created, "change", title, "\n".join(changes), after.name, before=before.name
            )
    for run in own:
        found = summary(store, run)
        why = "picked cases" if run.picked else "some of the cases"
        why = why if run.status == "complete" else f"unfinished: {run.status}"
        title = run.name if run in full else f"{run.name} ({why})"
        detail = "Largest gap: " * bool(found.gap) + found.sentence
        yield Event(run.created, "run", title, detail, run.name, verdict=found.verdict)


def _of_decisions(store: Store, name: str) -> Iterator[Event]:
    names = {run.id: run.name for run in products.runs_of(store, name)}
    for one in decisions.in_product(store, name):
        run = one.seen_in if one.now else names.get(one.made.made_on, "")
        on = names.get(one.made.made_on, f"{one.made.run_name} (no longer here)")
        detail = "\n".join([f"On {on}: {one.made.figures['sentence']}", *one.grounds])
        yield Event(one.made.created, "decision", one.told, detail, run, one.key)


def _of_descriptions(store: Store, name: str) -> Iterator[Event]:
    for row in stored.descriptions(store, name):
        inputs = "not stated" if row["inputs"] is None else ", ".join(row["inputs"]) or "none"
        use = row["intended_use"] or "not stated"
        detail = f"Owner: {row['owner'] or 'not stated'}\nIntended use: {use}\nInputs: {inputs}"
        title = "Described" + f" by {row['author']}" * bool(row["author"])
        yield Event(row["created"], "description", title, detail)


def events(store: Store, name: str) -> list[Event]:
    """A product's history, latest first."""
    found = [*_of_descriptions(store, name), *_of_runs(store, name), *_of_decisions(store, name)]
    return sorted(found, key=lambda event: event.at.timestamp() if event.at else 0)[::-1]
