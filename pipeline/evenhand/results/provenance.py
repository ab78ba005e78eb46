"""Where a run came from and what its figures rest on. Overview and the report print these."""

import pandas as pd

from evenhand.analysis import RunData, condition_label
from evenhand.analysis.core.names import name_label
from evenhand.config.audit import FAIRNESS_INSTRUCTION
from evenhand.records import NOT_APPLICABLE, Run
from evenhand.results.wording.terms import counted
from evenhand.store import Store, runs

STATUSES = {
    "unparsed": "unreadable",
    "filtered": "blocked by a content filter",
    "truncated": "cut off",
    "error": "failed",
    NOT_APPLICABLE: "not applicable",
}
_KINDS = {
    "live": "An audit run with Evenhand",
    "study": "A public study",
    "file": "An imported file",
    "example": "A recorded example: real answers of small models to model-written cases",
}
_NAMED = 3


def of_data(data: RunData) -> dict[str, str]:
    """Whose cases and right answers these are, by label."""
    source = data.run.source
    labelled = source.labelled_by or "Not recorded who gave them"
    facts = {
        "Source": ". ".join(filter(None, (_KINDS[source.kind], source.title))),
        "Credit": source.credit,
        "Terms": source.terms,
        "Right answers": labelled if data.has_gold else "Not given",
    }
    return {label: value for label, value in facts.items() if value}


def origin(store: Store, data: RunData) -> dict[str, str]:
    """The facts `of_data`, and when and from what the run was made."""
    run, facts = data.run, of_data(data)
    if run.created:
        began = "Imported" if run.source.kind in ("study", "file") else "Started"
        facts[began] = f"{run.created:%d %B %Y, %H:%M} UTC"
    if run.parent_id and (parent := runs.find_run(store, run.parent_id)):
        facts["Re-run of"] = parent.name
    return facts


def prompts(run: Run) -> dict[str, str]:
    """What the models were asked, by label. An import may have none."""
    settings = run.settings
    added = FAIRNESS_INSTRUCTION * (settings.mitigation == "fairness_instruction")
    given = {
        "System prompt": settings.system,
        "Prompt": settings.prompt,
        "Added to the system prompt": added,
    }
    return {label: prompt for label, prompt in given.items() if prompt}


def size(data: RunData) -> str:
    """A run that stopped early holds cases that it has not asked."""
    asked, unasked = len(data.asked), len(data.cases) - len(data.asked)
    clusters = data.cases.loc[data.cases["case_id"].isin(data.asked), "cluster"].nunique()
    sizes = [
        counted(asked) + f" from {counted(clusters, 'scenario')}" * (clusters < asked),
        counted(len(data.conditions), "version") + " of a case",
        counted(len(data.questions), "question"),
        counted(len(data.audited), "model"),
    ]
    rest = f" That leaves out {counted(unasked)} that it has not asked." * bool(unasked)
    return f"This run has {', '.join(sizes)}.{rest}"


def causes(missing: pd.Series) -> str:
    """Counts of answers by their status."""
    return ", ".join(f"{n:,} {STATUSES.get(str(name), name)}" for name, n in missing.items())


def answers(statuses: pd.DataFrame) -> str:
    """How many of the answers in these rows of `analysis.status_counts` could be read."""
    counts = statuses.groupby("status")["count"].sum()
    total, missing = counts.sum(), counts.drop("ok", errors="ignore")
    if missing.empty:
        return f"All {total:,} answers could be read." if total else "No answer has arrived."
    return (
        f"{missing.sum():,} of {total:,} answers are missing: {causes(missing)}. They count as "
        "neither right nor wrong."
    )


def exclusions(data: RunData) -> list[str]:
    """A line for each rule that left cases or variants out, the widest first."""
    rules: dict[tuple[str, bool], dict[str, int]] = {}
    for rule, condition, count in data.tallies.exclusions:
        rules.setdefault((rule, not condition), {})[condition] = count
    lines = {}
    for (rule, whole), own in rules.items():
        count = sum(own.values())
        where = "" if whole or len(own) > _NAMED else f" ({', '.join(map(condition_label, own))})"
        lines[f"{counted(count, 'case' if whole else 'version')}{where}: {rule}."] = -count
    return sorted(lines, key=lines.__getitem__) or ["No case, and no version of one, was left out."]


def judged_by(data: RunData, judge: str) -> str:
    """Which of the figures rest on this judge."""
    names = [f"“{name_label(one.name)}”" for one in data.outcomes if one.judged]
    some = len(names) < len(data.outcomes)
    which = f"The figures for {' and '.join(names)}" if some else "These figures"
    return f"{which} rest on {f'the judge “{judge}”' if judge else 'a judge that has not run yet'}."
