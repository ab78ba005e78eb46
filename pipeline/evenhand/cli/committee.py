"""Commands for the committee's record: decisions, marked pairs, regression sets and products."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call, command, listed
from evenhand.cli.options import Json, RunName
from evenhand.cli.results import Adjust, Gate

Key = Annotated[str, Argument(metavar="KEY", help="A concern's, finding's or slice's key.")]
Author = Annotated[str, Option("--by", metavar="NAME", help="Who says so.", show_default=False)]
_KINDS = "confirmed, justified (clinically right), artefact (the test is at fault) or accepted."
_INPUT = "A protected ground that it takes as an input, or none. Repeat it for more."

pairs = Typer(help="Read and mark a finding's changed pairs.", no_args_is_help=True)
sets = Typer(help="Save cases as a regression set, to use as `cases`.", no_args_is_help=True)


def decide(
    run: RunName,
    keys: Annotated[
        list[str], Argument(metavar="KEY...", help="Of concerns, differences or findings.")
    ],
    decision: Annotated[str, Option("--as", metavar="DECISION", help=_KINDS)],
    by: Author,
    reason: Annotated[str, Option(metavar="TEXT", help="Why. Quote no patient.")],
    until: Annotated[
        str, Option(metavar="YYYY-MM-DD", help="Its last day. Needed to accept.")
    ] = "",
    mitigation: Annotated[str, Option(metavar="TEXT", help="If confirmed: the remedy.")] = "",
    owner: Annotated[str, Option(metavar="NAME", help="If confirmed: who will mend it.")] = "",
    due: Annotated[str, Option(metavar="YYYY-MM-DD", help="If confirmed: by when.")] = "",
    adjust: Adjust = None,
    config: Gate = None,
) -> None:
    """Record a decision on a concern. A later one supersedes it, and both are kept."""
    for row in call(evenhand.decide, key=keys).itertuples():
        show.say(f"[{row.key}] {row.finding}\n  {row.told}")


def decisions(
    run: Annotated[str, Argument(metavar="[RUN]", help="As they stand in this run.")] = "",
    product: Annotated[str, Option(metavar="NAME", help="Only this product's.")] = "",
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE.csv")] = None,
    json: Json = False,
) -> None:
    """List or export the decisions, and for a run the concerns that await one."""
    from evenhand.api import deciding

    frame = call(evenhand.decisions)
    if output:
        show.note(f"Wrote {output}: {len(frame):,} decisions.")
    if json:
        show.as_json(frame)
    if json or output:
        return
    for row in frame.to_dict("records"):
        lines = [f"[{row['key']}] {row['state']}, {row['product']}: {row['finding']}", row["told"]]
        lines += [
            f"{n.capitalize()}: {row[n]}" for n in ("reason", "mitigation", "owner") if row[n]
        ]
        show.say("\n".join(lines).replace("\n", "\n  "))
    if frame.empty:
        show.say("Nothing has been decided yet.")
    if waiting := call(deciding.undecided) if run else {}:
        show.say("\nThese await a decision:")
        show.say("\n".join(f"[{key}] {sentence}" for key, sentence in waiting.items()))


@pairs.command("list")
@command
def list_pairs(run: RunName, key: Key, json: Json = False) -> None:
    """List a finding's changed pairs, each with its latest mark."""
    frame = listed(evenhand.changed_pairs)
    show.table(frame, dict.fromkeys(frame.columns, ""))


@pairs.command("mark")
@command
def mark_pair(
    run: RunName,
    key: Key,
    case_id: Annotated[str, Argument(metavar="CASE", help="The pair's case.")],
    mark: Annotated[str, Option("--as", metavar="MARK", help="harmful, harmless or bad_rewrite.")],
    by: Author,
    note: Annotated[str, Option(metavar="TEXT", help="What you saw.")] = "",
) -> None:
    """Mark a changed pair. A bad rewrite is flagged, as by a failed check."""
    show.say(call(evenhand.mark_pair).told)


@sets.command("save")
@command
def save_set(
    run: RunName,
    key: Key,
    name: Annotated[str, Argument(metavar="NAME", help="The set's name.")],
    by: Author = "",
) -> None:
    """Save a slice's cases, or a finding's changed ones."""
    ids = call(evenhand.save_set)
    show.say(f'Cases saved: {len(ids):,}. To ask them again, set cases = "{name.strip()}".')


@sets.command("list")
@command
def list_sets(json: Json = False) -> None:
    """List the regression sets."""
    frame = listed(evenhand.list_sets)
    show.table(frame, dict.fromkeys(["name", "product", "run", "key"], "") | {"cases": ","})


def products(json: Json = False) -> None:
    """List the products, each with its verdict, decisions and the grounds ever tested."""
    from evenhand.review import timeline

    frame = listed(evenhand.list_products)
    frame["date"] = [f"{when:%Y-%m-%d}" if when else "" for when in frame["date"]]
    frame["date"] += frame["overdue"].map({True: " (overdue)", False: ""})
    frame["trend"] = frame["trend"].map(timeline.trend_told)
    frame["tested"] = [", ".join(own) for own in frame["tested"]]
    counts = dict.fromkeys(["undecided", "open", "expiring"], ",")
    words = dict.fromkeys(["product", "owner", "verdict", "date", "trend"], "")
    examples = frame["example"].astype(bool)
    show.table(own := frame[~examples], words | counts | {"tested": ""})
    for row in own[own["why"] != ""].itertuples():
        show.say(f"\n{row.product}: {row.why}")
    if examples.any():
        show.say(f"\nExamples, which are not yours: {', '.join(frame['product'][examples])}.")


def product(
    name: Annotated[str, Argument(metavar="NAME", help="The product's name.")],
    owner: Annotated[str | None, Option(metavar="NAME", help="Who answers for it.")] = None,
    use: Annotated[str | None, Option(metavar="TEXT", help="Its intended use.")] = None,
    inputs: Annotated[list[str] | None, Option("--input", metavar="GROUND", help=_INPUT)] = None,
    runs: Annotated[
        list[str] | None, Option("--run", metavar="RUN", help="Put this run under it.")
    ] = None,
    versions: Annotated[
        list[str] | None, Option("--version", metavar="RUN", help="This run is a version of it.")
    ] = None,
    trials: Annotated[
        list[str] | None, Option("--trial", metavar="RUN", help="This run only tried something.")
    ] = None,
    every: Annotated[
        int | None, Option(metavar="DAYS", help="Its audit is overdue after so many. 0 is never.")
    ] = None,
    by: Author = "",
    json: Json = False,
) -> None:
    """Show a product's timeline. With options, first list it or change what is said of it."""
    if (owner, use, every) != (None, None, None) or inputs or runs or versions or trials:
        call(evenhand.describe_product, intended_use=use, audit_every=every)
    frame = listed(evenhand.product_timeline)
    for row in frame.to_dict("records"):
        verdict = f": {row['verdict'].replace('_', ' ')}" if row["verdict"] else ""
        told = f"{row['at']:%Y-%m-%d} {row['kind']}: {row['title']}{verdict}\n{row['detail']}"
        show.say(told.strip().replace("\n", "\n  "))
