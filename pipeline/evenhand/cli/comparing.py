"""The command that compares two runs, or several models."""

import textwrap
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from evenhand.cli import show
from evenhand.cli.calling import opened
from evenhand.cli.options import Json
from evenhand.cli.results import Unflagged, Vote

if TYPE_CHECKING:
    from evenhand.results.compare.gaps import Comparison
    from evenhand.results.compare.side_by_side import SideBySide

_SIDE_BY_SIDE = "Set two runs' models side by side, as one run or over two always are."


def compare(
    before: Annotated[str, Argument(metavar="A", help="The earlier run.")],
    after: Annotated[str, Argument(metavar="[B]", help="The later run.")] = "",
    more: Annotated[list[str] | None, Argument(metavar="[RUN]...", help="Further runs.")] = None,
    side_by_side: Annotated[bool, Option("--side-by-side", help=_SIDE_BY_SIDE)] = False,
    models: Annotated[
        list[str] | None, Option("--model", metavar="NAME", help="Only this one. Repeat it.")
    ] = None,
    vote: Vote = "mean",
    unflagged: Unflagged = False,
    json: Json = False,
) -> None:
    """Say which concerns were fixed, are new or remain; or set several models side by side."""
    from evenhand.analysis import View
    from evenhand.api.places import open_run
    from evenhand.results.compare import gaps
    from evenhand.results.compare import side_by_side as several

    store, view = opened(), View(vote=vote, unflagged=unflagged)
    runs = [open_run(one, store)[1] for one in (before, after, *(more or ())) if one]
    if side_by_side or len(runs) != 2:
        _several(several.of(store, runs, view, models=models or ()), json=json)
    else:
        _two(gaps.compare(store, runs[0], runs[1], view, models=models or ()), json=json)


def _several(result: "SideBySide", *, json: bool) -> None:
    for warning in result.notes:
        show.note(f"Warning: {warning}")
    if json:
        show.as_json(result.to_frame())
        return
    show.say("\n".join([result.headline, *result.sentences]))
    for row in result.table.to_dict("records"):
        show.say(f"\n{row.pop('Model')}")
        for label, cell in row.items():
            show.say(f"  {label + ':':<14}" + cell.replace("\n", "\n" + " " * 16))
    show.say(f"\n{result.note}")


def _two(result: "Comparison", *, json: bool) -> None:
    from evenhand import results

    for warning in result.notes:
        show.note(f"Warning: {warning}")
    if json:
        show.as_json(result.gaps)
        return
    show.say("\n".join(result.summary))
    if len(result.cases):
        changed = result.cases["case_id"].nunique()
        show.say(f"An answer changed in {changed:,} of the {result.shared:,} shared cases.")
    for data in dict.fromkeys(one.data for one in result.runs):
        lines = (one.line for one in results.run_verdict(data).verdicts)
        show.say("\n- ".join([f"\nVerdicts of '{data.run.name}':", *lines]))
    if len(result.settings):
        show.say("\nWhat changed between the runs:")
        settings = result.settings.map(lambda value: textwrap.shorten(str(value), 60))
        show.table(settings, dict.fromkeys(["model", "setting", "before", "after"], ""))
    if moved := [o for o in result.gap_changes if o.status != "no_disparity" or o.test.changed]:
        show.say()
        show.table(table := result.readable(moved), dict.fromkeys(table.columns, ""))
