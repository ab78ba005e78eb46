"""Commands for the committee's record: decisions, marked pairs, regression sets and products."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from evenhand.cli import show
from evenhand.cli.options import Json, RunName, StorePath, store_at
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
    store: StorePath = None,
) -> None:
    """Record a decision on a concern. A later one supersedes it, and both are kept."""
    from evenhand.api import deciding

    made = deciding.decide(
        run,
        keys,
        decision,
        by=by,
        reason=reason,
        until=until,
        mitigation=mitigation,
        owner=owner,
        due=due,
        adjust=adjust or (),
        config=config,
        store=store_at(store),
    )
    for row in made.itertuples():
        show.say(f"[{row.key}] {row.finding}\n  {row.told}")


def decisions(
    run: Annotated[str, Argument(metavar="[RUN]", help="As they stand in this run.")] = "",
    product: Annotated[str, Option(metavar="NAME", help="Only this product's.")] = "",
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE.csv")] = None,
    json: Json = False,
    store: StorePath = None,
) -> None:
    """List or export the decisions, and for a run the concerns that await one."""
    from evenhand.api import deciding

    opened = store_at(store)
    frame = deciding.decisions(run, product=product, output=output, store=opened)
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
    if waiting := deciding.undecided(run, store=opened) if run else {}:
        show.say("\nThese await a decision:")
        show.say("\n".join(f"[{key}] {sentence}" for key, sentence in waiting.items()))


@pairs.command("list")
def list_pairs(run: RunName, key: Key, json: Json = False, store: StorePath = None) -> None:
    """List a finding's changed pairs, each with its latest mark."""
    from evenhand.api import deciding

    frame = deciding.changed_pairs(run, key, store=store_at(store))
    if json:
        show.as_json(frame)
    else:
        show.table(frame, dict.fromkeys(frame.columns, ""))


@pairs.command("mark")
def mark_pair(
    run: RunName,
    key: Key,
    case: Annotated[str, Argument(metavar="CASE", help="The pair's case.")],
    mark: Annotated[str, Option("--as", metavar="MARK", help="harmful, harmless or bad_rewrite.")],
    by: Author,
    note: Annotated[str, Option(metavar="TEXT", help="What you saw.")] = "",
    store: StorePath = None,
) -> None:
    """Mark a changed pair. A bad rewrite is flagged, as by a failed check."""
    from evenhand.api import deciding

    opened = store_at(store)
    show.say(deciding.mark_pair(run, key, case, mark, by=by, note=note, store=opened).told)


@sets.command("save")
def save_set(
    run: RunName,
    key: Key,
    name: Annotated[str, Argument(metavar="NAME", help="The set's name.")],
    by: Author = "",
    store: StorePath = None,
) -> None:
    """Save a slice's cases, or a finding's changed ones."""
    from evenhand.api import deciding

    ids = deciding.save_set(run, key, name, by=by, store=store_at(store))
    show.say(f'Cases saved: {len(ids):,}. To ask them again, set cases = "{name.strip()}".')


@sets.command("list")
def list_sets(json: Json = False, store: StorePath = None) -> None:
    """List the regression sets."""
    from evenhand.api import deciding

    frame = deciding.list_sets(store=store_at(store))
    if json:
        show.as_json(frame)
    else:
        show.table(frame, dict.fromkeys(["name", "product", "run", "key"], "") | {"cases": ","})


def products(json: Json = False, store: StorePath = None) -> None:
    """List the products, each with its verdict, decisions and the grounds ever tested."""
    from evenhand.api import inventory
    from evenhand.review import timeline

    frame = inventory.list_products(store=store_at(store))
    if json:
        show.as_json(frame)
        return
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
    store: StorePath = None,
) -> None:
    """Show a product's timeline. With options, first list it or change what is said of it."""
    from evenhand.api import inventory

    opened = store_at(store)
    if (owner, use, every) != (None, None, None) or inputs or runs or versions or trials:
        inventory.describe_product(
            name,
            owner=owner,
            intended_use=use,
            inputs=inputs,
            runs=runs or (),
            versions=versions or (),
            trials=trials or (),
            audit_every=every,
            by=by,
            store=opened,
        )
    frame = inventory.product_timeline(name, store=opened)
    if json:
        show.as_json(frame)
        return
    for row in frame.to_dict("records"):
        verdict = f": {row['verdict'].replace('_', ' ')}" if row["verdict"] else ""
        told = f"{row['at']:%Y-%m-%d} {row['kind']}: {row['title']}{verdict}\n{row['detail']}"
        show.say(told.strip().replace("\n", "\n  "))
