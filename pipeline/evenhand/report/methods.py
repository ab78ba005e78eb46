"""How the run was made, in enough detail to make it again."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from typing import Any

from evenhand import analysis
from evenhand.analysis import RunData
from evenhand.outcomes import Metric, Unit
from evenhand.outcomes.metrics import BRIER, ECE, KAPPA, SHIPPED
from evenhand.report import judge_prompts
from evenhand.results import provenance
from evenhand.results.wording import run_settings
from evenhand.stats.verdicts import ALPHA
from evenhand.store import Store, browse, labels

_STATISTICS = (
    "The case, or the scenario that several cases tell, is the unit: samples and versions of one "
    "case are never counted as independent. A case's value is the mean over its samples. "
    "Comparisons are paired, on the cases with an answer on both sides. Each cause is tested once, "
    "over all of its levels and outcomes, and Holm's method corrects over a model's causes. Within "
    "a cause, the Benjamini-Hochberg method gives q. A comparison is within tolerance if its 95% "
    "interval lies inside the tolerance; otherwise a disparity if q is under 0.05, the interval "
    "excludes zero and the shift is beyond the tolerance; otherwise inconclusive. Shifts that "
    "cancel are measured as instability, and the cases are searched for groups with a larger "
    "shift, allowing for the whole search."
)
_LOOKS = " The run could stop early, so its intervals and tests are widened to hold at every look."


def _days(first: datetime | None, last: datetime | None) -> str:
    days = dict.fromkeys(f"{day:%d %B %Y}" for day in (first, last) if day)
    return " to ".join(days) or "not recorded"


def describe(store: Store, data: RunData) -> dict[str, Any]:
    run = data.run
    with store.read():
        versions = run_settings.versions(store, run)
        answered = {row[0]: row[1:] for row in browse.answered(store, run.id)}
        flags = browse.flagged(store, run.id)
        people = Counter(label.rater for label in labels.of(store, run.id) if label.answer)

    models = [
        {
            "name": model,
            "configured": run_settings.listed(
                run_settings.configured(run.settings.model_named(model))
            ),
            "versions": versions[versions["model"] == model].to_dict("records"),
            "days": _days(*answered[model][:2]),
            "reused": answered[model][2],
        }
        for model in data.audited
        if model in answered
    ]
    prompts = provenance.prompts(run)
    facts = {
        **provenance.origin(store, data),
        "Run": f"{run.name} (id {run.id}, revision {run.revision}, {run.status})",
        "Judge's verdicts checked by": "; ".join(f"{who} ({n:,})" for who, n in people.items()),
        **run_settings.of_run(run),
    }
    agreement, measured = analysis.reader_agreement(data), _measured(data)
    return {
        "facts": {name: value for name, value in facts.items() if value and name not in prompts},
        "models": models,
        "prompts": prompts,
        "judge_prompts": judge_prompts.of(run),
        "statistics": statistics(data),
        "agreement": agreement.drop_duplicates("question", keep="last").to_dict("records"),
        "alpha": replace(KAPPA, unit=Unit(digits=2)),
        "exclusions": data.tallies.exclusions,
        # What follows the colon quotes the case.
        "flags": Counter(flag.partition(":")[0] for *_, flag in flags).most_common(),
        "missing": _missing(data),
        "tolerances": tolerances(data),
        "terms": {metric.label: metric.help for _, metric in measured},
    }


def statistics(data: RunData) -> str:
    return _STATISTICS + _LOOKS * (data.alpha < ALPHA)


def tolerances(data: RunData) -> str:
    told = (
        f"{_named(data, question, metric)} "
        + metric.unit.sizes([data.tolerances.of(one, question, metric.name) for one in data.models])
        for question, metric in _measured(data)
        if metric.has_verdict
    )
    return "; ".join(dict.fromkeys(told))


def _named(data: RunData, question: str, metric: Metric) -> str:
    """A shipped metric's label says enough. A user's outcome has only a mean or a rate."""
    own = metric.name not in SHIPPED or not metric.unit.share
    several = own and len(data.outcomes) > 1
    return f"{data.outcome(question).label}, {metric.noun}" if several else metric.label


def _measured(data: RunData) -> list[tuple[str, Metric]]:
    """The (question, metric) pairs that the report has figures of, in display order."""
    table = analysis.metrics(data, only=data.verdict_metrics)
    held = set(zip(table["question"], table["metric"], strict=True))
    # The reliability diagrams give the calibration error beside the Brier score.
    held |= {(one.name, ECE.name) for one in data.outcomes if (one.name, BRIER.name) in held}
    return [
        (outcome.name, data.metric(outcome.name, name))
        for name in data.metric_names
        for outcome in data.outcomes
        if (outcome.name, name) in held
    ]


def _missing(data: RunData) -> list[tuple[str, str, str]]:
    """(model, status, how many under each condition)."""
    counts = analysis.status_counts(data)
    counts = counts[counts["status"] != "ok"]
    return [
        (
            str(model),
            provenance.STATUSES.get(str(status), str(status)),
            ", ".join(
                f"{analysis.condition_label(condition)} {count:,}"
                for condition, count in own.groupby("condition", sort=False)["count"].sum().items()
            ),
        )
        for (model, status), own in counts.groupby(["model", "status"], sort=False)
    ]
