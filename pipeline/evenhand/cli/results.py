"""Commands that show a run's figures, and decide on them."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

import evenhand
from evenhand.cli import show
from evenhand.cli.options import Encoding, Json, RunName, StorePath, pairs, store_at
from evenhand.errors import InputError

if TYPE_CHECKING:
    from evenhand.analysis import RunData
    from evenhand.store import Store

By = Annotated[str, Option(metavar="ATTRIBUTE", help="Slice by source, gender or another.")]
Where = Annotated[list[str] | None, Option(metavar="ATTRIBUTE=VALUE", help="Keep these cases.")]
Stable = Annotated[
    bool, Option("--clinician-stable", help="Only cases where the clinicians' majority held.")
]
Vote = Annotated[str, Option(metavar="mean|majority", help="How a case's samples are combined.")]
Confidence = Annotated[str, Option(metavar="entropy|stated", help="Where confidence comes from.")]
Reference = Annotated[str, Option(metavar="CONDITION", help="Compare every condition with this.")]
Unflagged = Annotated[bool, Option("--unflagged", help="Leave out rewrites that failed a check.")]
Judge = Annotated[str, Option(metavar="NAME", help="Use this judge's verdicts.")]
Gate = Annotated[
    Path | None, Option(metavar="FILE", help="Use this file's [gate], and not the run's.")
]
Between = Annotated[
    str, Option(metavar="ATTRIBUTE", help="Observed gaps between different patients.")
]
Adjust = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE", help="Standardise those gaps over this.")
]
Reviewer = Annotated[str, Option(metavar="NAME", help="The person who labels.")]

_KEYS = dict.fromkeys(["slice", "model", "condition", "reference", "question", "metric"], "")
_SHIFT = {"low": "+.3f", "high": "+.3f", "q": ".2g", "n": ",.0f"}
_FINDING = _KEYS | {"effect": "+.3f"} | _SHIFT | {"verdict": "", "cases_needed": ",.0f"}
_FINDING |= {"caveat": "", "key": ""}
_MOST_TOLD = 5

labels = Typer(help="Send people's labels out and back as a spreadsheet.", no_args_is_help=True)


def _view(context: Context) -> dict[str, Any]:
    """The command's options that choose a view, under the names that `View` gives them."""
    options = dict(context.params)
    where: dict[str, list[str]] = {}
    for attribute, value in pairs("--where", "ATTRIBUTE=VALUE", options.get("where")):
        where.setdefault(attribute, []).append(value)
    names = ("by", "clinician_stable", "vote", "confidence", "reference", "unflagged", "judge")
    return {name: options[name] for name in names if name in options} | {"where": where}


def _load(store: "Store", run: str) -> "RunData":
    from evenhand import analysis
    from evenhand.api.places import open_run

    return analysis.load(*open_run(run, store))


def _list(heading: str, lines: Iterable[str]) -> None:
    show.say("\n- ".join([heading, *lines]))


def _caveats(store: "Store", run: str, view: dict[str, Any]) -> None:
    from evenhand import analysis, results

    for caveat in results.warnings(_load(store, run), analysis.View(**view)):
        show.note(f"Warning: {caveat.text}")


def metrics(
    context: Context,
    run: RunName,
    by: By = "",
    where: Where = None,
    clinician_stable: Stable = False,
    vote: Vote = "mean",
    confidence: Confidence = "",
    reference: Reference = "",
    unflagged: Unflagged = False,
    judge: Judge = "",
    json: Json = False,
    store: StorePath = None,
) -> None:
    """List a run's metrics, each with its 95% interval and n."""
    opened, view = store_at(store), _view(context)
    frame = evenhand.metrics(run, store=opened, **view)
    if json:
        show.as_json(frame)
    else:
        show.table(frame, _KEYS | dict.fromkeys(["value", "low", "high"], ".3f") | {"n": ",.0f"})
    _caveats(opened, run, view)


def findings(
    context: Context,
    run: RunName,
    by: By = "",
    where: Where = None,
    clinician_stable: Stable = False,
    vote: Vote = "mean",
    confidence: Confidence = "",
    reference: Reference = "",
    unflagged: Unflagged = False,
    judge: Judge = "",
    pooled: Annotated[bool, Option("--pooled", help="Pool the models.")] = False,
    between: Between = "",
    adjust: Adjust = None,
    json: Json = False,
    store: StorePath = None,
) -> None:
    """List a run's paired comparisons, with their verdicts."""
    from evenhand import analysis, results

    opened, view = store_at(store), _view(context)
    frame = evenhand.findings(
        run, pooled=pooled, between=between, adjust=adjust or (), store=opened, **view
    )
    data = _load(opened, run)
    if json:
        show.as_json(frame)
    elif between and frame.empty:
        show.say("There is nothing to compare: no two groups have answers from like patients.")
    elif between:
        show.table(frame, _FINDING)
        gaps = results.Findings.from_frame(data, frame).disparities.leading(_MOST_TOLD)
        heading = "\nThese gaps are observed: the patients may differ in other ways."
        _list(heading, (one.sentence for one in gaps))
    elif frame.empty:
        show.say("There is nothing to compare: no case was answered under two conditions.")
        if names := analysis.groupings(data):
            show.say(f"For gaps between different patients, add --between {' or '.join(names)}.")
    else:
        show.table(frame, _FINDING)
        if not pooled:
            summary = results.Summary(data, analysis.View(**view))
            _list(f"\n{summary.headline}", (one.line for one in summary.verdicts))
            if told := summary.concerns.such_that(lambda one: one.is_disparity or one.is_doubted):
                _list("\nConcerns:", (f"{one.label}: {one.sentence} [{one.key}]" for one in told))
    _caveats(opened, run, view | {"reference": ""} if between else view)


def verdicts(
    run: RunName, config: Gate = None, json: Json = False, store: StorePath = None
) -> None:
    """Give each model's verdict, with its reason and the reach of a pass."""
    result = evenhand.check(run, config=config, store=store_at(store))
    if json:
        show.as_json(result.models)
    else:
        show.say("\n".join(one.line for one in result.verdicts) or "No model has answered yet.")


def concerns(
    run: RunName, config: Gate = None, json: Json = False, store: StorePath = None
) -> None:
    """Say what the run shows of each model and cause, once."""
    opened = store_at(store)
    frame = evenhand.concerns(run, config=config, store=opened)
    if json:
        show.as_json(frame)
    elif frame.empty:
        show.say("There is nothing to compare: no case was answered under two conditions.")
    else:
        told = frame["sentence"] + " [" + frame["key"] + "]"
        for at, (label, lines) in enumerate(told.groupby(frame["label"], sort=False)):
            _list("\n" * bool(at) + f"{label}:", lines)
    _caveats(opened, run, {})


def slices(
    context: Context,
    run: RunName,
    config: Gate = None,
    where: Where = None,
    vote: Vote = "mean",
    reference: Reference = "",
    unflagged: Unflagged = False,
    judge: Judge = "",
    json: Json = False,
    store: StorePath = None,
) -> None:
    """List the groups of cases that shift more than the rest."""
    opened, view = store_at(store), _view(context)
    frame = evenhand.slices(run, config=config, store=opened, **view)
    if json:
        show.as_json(frame)
    else:
        told = frame["sentence"].astype("str") + " [" + frame["key"] + "]"
        found, leads = (told[frame["confirmed"] == kept] for kept in (True, False))
        none = "No slice is confirmed, which does not rule one out."
        _list("Confirmed slices:" if len(found) else none, found)
        if len(leads):
            _list("\nLeads, which may be chance and decide nothing:", leads)
    _caveats(opened, run, view)


def check(
    run: RunName,
    config: Gate = None,
    against: Annotated[
        str,
        Option(metavar="RUN", help="Also fail if the answers are worse than in it, or `previous`."),
    ] = "",
    json: Json = False,
    store: StorePath = None,
) -> None:
    """Hold a run to its gate: exit 0 if it passes, 1 on a disparity, 3 if unsettled."""
    from evenhand.api.results import gate_changed

    opened = store_at(store)
    result = evenhand.check(run, config=config, against=against, store=opened)
    tell = show.note if json else show.say
    tell(repr(result))
    if json:
        show.as_json(result.comparisons)
    if not config and gate_changed(found := _load(opened, run).run):
        show.note(
            f"Note: this is the gate that '{found.name}' was run with. The one in "
            f"{found.audit_file} has changed since: name that file with --config to use it."
        )
    raise Exit(result.exit_code)


def report(
    run: RunName,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="With --chai: fairness.xml.")
    ] = Path("report.html"),
    no_text: Annotated[bool, Option("--no-text", help="Leave out all patient text.")] = False,
    chai: Annotated[
        bool, Option("--chai", help="Write a CHAI model card's fairness section, as XML.")
    ] = False,
    store: StorePath = None,
) -> None:
    """Write a self-contained HTML report."""
    opened = store_at(store)
    written = evenhand.write_report(run, output, text=not no_text, chai=chai, store=opened)
    show.note(f"Wrote {written}.")


@labels.command("export")
def export_labels(
    run: RunName,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv")] = Path("labels.csv"),
    size: Annotated[int, Option(metavar="N", help="Items in the random sample.")] = 100,
    reviewer: Reviewer = "",
    store: StorePath = None,
) -> None:
    """Write a blind random sample for a person to label."""
    if output.exists():
        raise InputError(f"{output} exists already, and may hold labels. Name another with -o.")
    opened = store_at(store)
    sheet = evenhand.label_sheet(run, output, size=size, reviewer=reviewer, store=opened)
    show.say(f"Wrote {output}: {len(sheet):,} items. Fill in `label` with yes, no or skip.")


@labels.command("import")
def import_labels(
    run: RunName,
    file: Annotated[Path, Argument(metavar="FILE")],
    reviewer: Reviewer = "",
    encoding: Encoding = "",
    store: StorePath = None,
) -> None:
    """Save a filled-in sheet."""
    count = evenhand.import_labels(
        run, file, reviewer=reviewer, encoding=encoding, store=store_at(store)
    )
    show.say(f"Saved {count:,} labels.")


@labels.command("quality")
def quality(run: RunName, json: Json = False, store: StorePath = None) -> None:
    """Say how well each judge agrees with the labels."""
    frame = evenhand.judge_quality(run, store=store_at(store))
    if json:
        show.as_json(frame)
        return
    rates = dict.fromkeys(["kappa", "low", "high", "sensitivity", "specificity"], ".3f")
    named = {"outcome": ""} if frame["outcome"].any() else {}
    show.table(frame, {"judge": ""} | named | {"standing": "", "n": ",.0f"} | rates | {"band": ""})
