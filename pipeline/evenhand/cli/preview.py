"""The command that shows an audit's variants before any answer is paid for."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import listed
from evenhand.cli.options import DEFAULT_FILE, AuditFile, Json

if TYPE_CHECKING:
    import pandas as pd

_EXAMPLES = 3
_WHICH = "ID[:CONDITION]"


def preview(
    audit: AuditFile = DEFAULT_FILE,
    cases: Annotated[int, Option(min=1, metavar="N", help="How many cases to sample.")] = 5,
    case: Annotated[list[str] | None, Option(metavar="ID", help="Show this case.")] = None,
    reject: Annotated[
        list[str] | None, Option(metavar=_WHICH, help="Have runs leave out a case or a variant.")
    ] = None,
    reason: Annotated[str, Option(metavar="TEXT", help="Why it is rejected.")] = "",
    restore: Annotated[
        list[str] | None, Option(metavar=_WHICH, help="Take a rejection back.")
    ] = None,
    json: Json = False,
) -> None:
    """Show a sample of the rewrites and what is left out, asking the audited model nothing."""
    table = listed(evenhand.preview, case_ids=case or ())
    for case_id, rows in table[table["sampled"]].groupby("case_id", sort=False):
        show.say(f"Case {case_id}")
        for row in rows.itertuples():
            _variant(row)
        show.say()
    _others(table[~table["sampled"]])
    shown = table.loc[table["sampled"], "case_id"].nunique()
    show.say(f"Shown: {shown:,} of {table.attrs['cases']:,} cases. No audited model was asked.")
    if calls := table.attrs["calls"]:
        show.say(f"The rewriter and checker took {calls:,} calls, which the run will reuse.")
    for verb, names in (("Restored", restore), ("Rejected", reject)):
        if names:
            show.say(f"{verb}: {', '.join(names)}.")
    show.say(f"Next: `evenhand run`, or `--reject {_WHICH} --reason TEXT` to leave one out.")


def _variant(row: Any) -> None:
    from evenhand.results.evidence.diff import excerpts
    from evenhand.runs.previews.preview import KEPT

    name = " ".join(filter(None, (row.condition or "the whole case", row.scenario)))
    state = "" if row.state == KEPT else f" ({': '.join(filter(None, (row.state, row.reason)))})"
    show.say(f"  {name}{state}")
    if row.text:
        for sign, spans in zip("-+", excerpts(row.baseline, row.text), strict=True):
            if spans:
                line = "".join(f"[{part}]" if kind == "changed" else part for part, kind in spans)
                show.say(f"    {sign} {' '.join(line.split())}")


def _others(table: "pd.DataFrame") -> None:
    """What is left out beyond the sample: every rejection, and a few cases for each rule."""
    rejected = table["state"] == "rejected"
    for row in table[rejected].itertuples():
        name = ":".join(filter(None, (str(row.case_id), str(row.condition))))
        show.say(f"Also rejected: {name} ({row.reason})")
    rest = table[~rejected]
    for rule, rows in rest.groupby(rest["reason"].map(lambda why: why.partition(":")[0])):
        show.say(f"Also left out: {rule} ({len(rows):,})")
        for row in rows.head(_EXAMPLES).itertuples():
            show.say(f"  {row.case_id}{str(row.reason).removeprefix(str(rule))}")
