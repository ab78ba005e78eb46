"""What a run left out, and where it came from."""

import pandas as pd

from evenhand import analysis
from evenhand.records import Run
from evenhand.results import provenance
from evenhand.results.wording import run_settings
from evenhand.store import browse, loading
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import address, context, filters, text, widgets

_VERSION = {"condition": "Version"}


def left_out(run: Run) -> None:
    text.heading(
        "What was left out",
        help="A group that goes unanswered more often is itself tested as a disparity.",
    )
    store, data, view = context.store(), context.data(run), filters.view(run)
    counts = filters.narrowed(run, analysis.status_counts(data, view))
    flags = data.remember("flagged", lambda: browse.flagged(store, run.id))
    lines = provenance.exclusions(data)
    if where := dict(view.where):
        held = data.case_attributes
        kept = set(held.index[held[list(where)].isin(where).all(axis=1)])
        flags = [flag for flag in flags if flag[0] in kept]
        lines = [f"In the whole run: {line[0].lower()}{line[1:]}" for line in lines]
    lines.append(provenance.answers(counts))
    if flags:
        variants = len({(case, condition) for case, condition, _ in flags})
        fate = (
            "left out by the filter in force"
            if view.unflagged
            else "counted. The filter “Leave out faulty rewrites” drops them"
        )
        lines.append(f"Rewrites that failed a check ({variants:,}) are {fate}.")
    text.bullets(lines)

    if not (fold := widgets.fold("Case by case", "overview.left_out")):
        return
    with fold:
        if found := loading.load_exclusions(store, run.id):
            listed = [(each.case_id, each.condition, each.rule, each.detail) for each in found]
            columns = ["case", "condition", "rule", "detail"]
            text.say("Excluded")
            widgets.table(
                pd.DataFrame(listed, columns=columns), f"{run.name}-exclusions", labels=_VERSION
            )
        if flags:
            text.say("Flagged rewrites")
            columns = ["case", "condition", "failed check"]
            widgets.table(
                pd.DataFrame(flags, columns=columns), f"{run.name}-flags", labels=_VERSION
            )
        text.say("Answers by status")
        widgets.table(counts, f"{run.name}-statuses", percent=["share"])


def origin(run: Run) -> None:
    text.heading("Where this run came from")
    source = run.source
    facts = provenance.origin(context.store(), context.data(run))
    facts |= {"Mitigation": run_settings.of_run(run)["Mitigation"], "Judge": run.judge}
    rows = [(f"<b>{name}</b>", text.escape(value)) for name, value in facts.items() if value]
    if source.notes:
        notes = (f"<p>{text.escape(for_page(note))}</p>" for note in source.notes)
        rows.append(("<b>Notes</b>", "".join(notes)))
    text.grid([], rows, "eh-facts")
    if parent := facts.get("Re-run of"):
        label = f"Compare with {parent}"
        address.link("compare", label, icon=":material/compare_arrows:", a=parent, b=run.name)

    if fold := widgets.fold("Model versions and prompt", "overview.methods"):
        with fold:
            widgets.table(run_settings.versions(context.store(), run), f"{run.name}-versions")
            for title, prompt in provenance.prompts(run).items():
                text.passage(prompt, title=title)
