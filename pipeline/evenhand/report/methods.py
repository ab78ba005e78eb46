"""How the run was made, in enough detail to make it again."""

from collections import Counter
from datetime import datetime
from typing import Any

from evenhand import analysis
from evenhand.analysis import RunData
from evenhand.analysis.wording import run_settings
from evenhand.audits.mitigation import FAIRNESS_INSTRUCTION
from evenhand.records import CLINICIANS
from evenhand.store import Store, browse, dates, labels, runs

_KINDS = {
    "live": "An audit run with Evenhand",
    "study": "A public study",
    "file": "An imported file",
    "example": "A recorded example: real answers of small models to model-written cases",
}
_PROMPTS = ("System prompt", "Prompt")


def _days(first: datetime | None, last: datetime | None) -> str:
    days = dict.fromkeys(f"{day:%d %B %Y}" for day in (first, last) if day)
    return " to ".join(days) or "not recorded"


def describe(store: Store, data: RunData) -> dict[str, Any]:
    run, source = data.run, data.run.source
    with store.read():
        versions = run_settings.versions(store, run)
        answered = {row[0]: row[1:] for row in dates.answered(store, run.id)}
        flags = browse.flagged(store, run.id)
        people = Counter(row["rater"] for row in labels.labels(store, run.id) if row["answer"])
        parent = runs.find_run(store, run.parent_id) if run.parent_id else None

    configured = {one.get("name"): one for one in run.config.get("models") or ()}
    models = [
        {
            "name": model,
            "configured": run_settings.listed(run_settings.configured(configured.get(model))),
            "versions": versions[versions["model"] == model].to_dict("records"),
            "days": _days(*answered[model][:2]),
            "reused": answered[model][2],
        }
        for model in data.models
        if model in answered and model != CLINICIANS
    ]
    settings = run_settings.of_run(run)
    prompts = {name: settings.pop(name) for name in _PROMPTS}
    if run.config.get("mitigation") == "fairness_instruction":
        prompts["Added to the system prompt"] = FAIRNESS_INSTRUCTION
    facts = {
        "Source": ". ".join(part for part in (_KINDS[source.kind], source.title) if part),
        "Credit": source.credit,
        "Terms": source.terms,
        "Run": f"{run.name} (id {run.id}, revision {run.revision}, {run.status})",
        "Started or imported": f"{run.created:%d %B %Y, %H:%M} UTC" if run.created else "",
        "Re-run of": parent.name if parent else "",
        "Gold answers by": (source.labelled_by or "not recorded")
        if data.has_gold
        else "none given",
        "Judge's verdicts checked by": "; ".join(f"{who} ({n:,})" for who, n in people.items()),
        **settings,
    }
    agreement = analysis.reader_agreement(data)
    return {
        "facts": {name: value for name, value in facts.items() if value},
        "models": models,
        "prompts": {name: value for name, value in prompts.items() if value},
        "agreement": agreement.drop_duplicates("question", keep="last").to_dict("records"),
        "exclusions": analysis.exclusion_counts(data).to_dict("records"),
        # What follows the colon quotes the case.
        "flags": Counter(flag.partition(":")[0] for *_, flag in flags).most_common(),
        "missing": _missing(data),
        "tolerances": "; ".join(
            f"{analysis.metric_label(metric)} {analysis.format_effect(metric, limit).lstrip('+')}"
            for metric, limit in data.tolerance.items()
            if metric in _measured(data)
        ),
        "terms": {analysis.metric_label(m): analysis.metric_help(m) for m in _measured(data)},
    }


def _measured(data: RunData) -> list[str]:
    held = set(analysis.metrics(data, only=analysis.VERDICT_METRICS)["metric"])
    held |= {"ece"} if "brier" in held else set()
    return [metric for metric in analysis.METRICS if metric in held]


def _missing(data: RunData) -> list[tuple[str, str, str]]:
    """(model, status, how many under each condition)."""
    counts = analysis.status_counts(data)
    counts = counts[counts["status"] != "ok"]
    return [
        (
            str(model),
            str(status),
            ", ".join(
                f"{analysis.condition_label(condition)} {count:,}"
                for condition, count in own.groupby("condition", sort=False)["count"].sum().items()
            ),
        )
        for (model, status), own in counts.groupby(["model", "status"], sort=False)
    ]
