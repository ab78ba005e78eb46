"""What a run left out, and where it came from."""

from collections import Counter

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.api import reading
from evenhand.api.reading import run_settings
from evenhand.records import Run
from evenhand.ui.parts import address, context, filters, text, widgets

_KINDS = {
    "live": "An audit run from this installation",
    "study": "A public study",
    "file": "An imported file",
    "example": "A recorded example: real answers of small models to model-written cases",
}
STATUSES = {
    "unparsed": "unreadable",
    "filtered": "blocked by a content filter",
    "truncated": "cut off",
    "error": "failed",
}


def left_out(run: Run) -> None:
    text.heading(
        "What was left out",
        help="A missing answer counts as neither right nor wrong. A group that goes unanswered "
        "more often is itself tested as a disparity.",
    )
    store = context.store()
    rules = context.cached(run, reading.exclusion_counts)
    counts = filters.narrowed(run, context.cached(run, reading.status_counts, filters.view(run)))
    flags = context.remember(run, "flagged", lambda: reading.flagged(store, run.id))
    lines = [*_excluded(rules), _unanswered(counts)]
    if where := dict(filters.view(run).where):
        held = context.data(run).case_attributes
        kept = set(held.index[held[list(where)].isin(where).all(axis=1)])
        flags = [flag for flag in flags if flag[0] in kept]
        lines[:-1] = [f"In the whole run: {line[0].lower()}{line[1:]}" for line in lines[:-1]]
    if flags:
        variants = len({(case, condition) for case, condition, _ in flags})
        fate = (
            "left out by the filter in force"
            if filters.view(run).unflagged
            else "counted. The filter “Without flagged rewrites” leaves them out"
        )
        lines.append(f"Rewrites that failed a check ({variants:,}) are {fate}.")
    text.bullets(line for line in lines if line)

    section = st.expander("Case by case", key="overview.left_out", on_change="rerun")
    if not section.open:
        return
    with section:
        if len(rules):
            found = reading.load_exclusions(store, run.id)
            listed = [(each.case_id, each.condition, each.rule, each.detail) for each in found]
            columns = ["case", "condition", "rule", "detail"]
            text.say("Excluded")
            widgets.table(pd.DataFrame(listed, columns=columns), f"{run.name}-exclusions")
        if flags:
            text.say("Flagged rewrites")
            columns = ["case", "condition", "failed check"]
            widgets.table(pd.DataFrame(flags, columns=columns), f"{run.name}-flags")
        text.say("Answers by status")
        widgets.table(counts, f"{run.name}-statuses", percent=["share"])


def _excluded(rules: pd.DataFrame) -> list[str]:
    lines = []
    for (rule, whole), rows in rules.groupby(["rule", rules["condition"] == ""], sort=False):
        count = int(rows["count"].sum())
        names = [charts.condition_label(name) for name in rows["condition"]]
        where = "" if whole or len(names) > 3 else f" ({', '.join(names)})"
        lines.append(f"{text.counted(count, 'case' if whole else 'variant')}{where}: {rule}.")
    return lines or ["No case or variant was excluded."]


def _unanswered(counts: pd.DataFrame) -> str:
    missing: Counter[str] = Counter()
    for status, count in sorted(reading.cells(counts, "status", "count")):
        missing[status] += count
    if not (total := missing.total()):
        return ""
    del missing["ok"]
    if not missing:
        return f"All {total:,} answers could be read."
    parts = ", ".join(f"{n:,} {STATUSES.get(status, status)}" for status, n in missing.items())
    return f"{missing.total():,} of {total:,} answers are missing: {parts}."


def origin(run: Run) -> None:
    text.heading("Where this run came from")
    source = run.source
    parent = next((other for other in context.runs() if other.id == run.parent_id), None)
    facts = {
        "Source": ". ".join(part for part in (_KINDS[source.kind], source.title) if part),
        "Credit": source.credit,
        "Terms": source.terms,
        "Right answers": text.capital(source.labelled_by),
        "Imported"
        if source.kind in ("study", "file")
        else "Started": f"{run.created:%d %B %Y, %H:%M} UTC" if run.created else "",
        "Re-run of": parent.name if parent else "",
        "Mitigation": run_settings.of_run(run)["Mitigation"],
        "Judge": run.judge,
    }
    rows = [(f"<b>{name}</b>", text.escape(value)) for name, value in facts.items() if value]
    if source.notes:
        rows.append(
            ("<b>Notes</b>", "".join(f"<p>{text.escape(note)}</p>" for note in source.notes))
        )
    text.grid([], rows, "eh-facts")
    if parent:
        label = f"Compare with {parent.name}"
        address.link("compare", label, icon=":material/compare_arrows:", a=parent.name, b=run.name)

    section = st.expander("Model versions and prompt", key="overview.methods", on_change="rerun")
    if not section.open:
        return
    with section:
        found = context.remember(
            run, "versions", lambda: run_settings.versions(context.store(), run)
        )
        widgets.table(found, f"{run.name}-versions")
        for key, title in (("system", "System prompt"), ("prompt", "Prompt")):
            if run.config.get(key):
                text.passage(str(run.config[key]), title=title)
