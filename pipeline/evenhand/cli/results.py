"""Commands that show a run's figures, and decide on them."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option, Typer

import evenhand
from evenhand.cli import show
from evenhand.cli.calling import call, command, listed, loaded
from evenhand.cli.options import Encoding, Json, RunName, pairs, warn
from evenhand.errors import InputError

if TYPE_CHECKING:
    from evenhand.results import Concern

By = Annotated[str, Option(metavar="ATTRIBUTE", help="Split by source, gender or another.")]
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
_NO_PAIRS = "There is nothing to compare: no case was answered in two forms."

labels = Typer(help="Send people's labels out and back as a spreadsheet.", no_args_is_help=True)


def _view(context: Context) -> dict[str, Any]:
    """The command's options that choose a view, under the names that `View` gives them."""
    options = dict(context.params)
    where: dict[str, list[str]] = {}
    for attribute, value in pairs("--where", "ATTRIBUTE=VALUE", options.get("where")):
        where.setdefault(attribute, []).append(value)
    names = ("by", "clinician_stable", "vote", "confidence", "reference", "unflagged", "judge")
    return {name: options[name] for name in names if name in options} | {"where": where}


def _list(heading: str, lines: Iterable[str]) -> None:
    show.say("\n- ".join([heading, *lines]))


def _by_kind(
    found: Iterable["Concern"], decided: Callable[["Concern"], str] = lambda _: ""
) -> Iterator[str]:
    """A section for each kind. Where nothing is shown, a size says all, as in Overview's grid."""
    sections: dict[str, list[str]] = {}
    for one in found:
        told = one.sentence if one.is_notable else f"{one.model}, {one.name}: {one.size}"
        line = f"- {told} [{one.key}] {decided(one)}".strip()
        sections.setdefault(f"{one.kind.label} ({one.kind.meaning}):", []).append(line)
    return ("\n".join([heading, *lines]) for heading, lines in sections.items())


def _caveats(run: str, view: dict[str, Any]) -> None:
    from evenhand import analysis, results

    warn(one.text for one in results.warnings(loaded(run), analysis.View(**view)))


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
) -> None:
    """List a run's metrics, each with its 95% interval and n."""
    view = _view(context)
    frame = call(evenhand.metrics, **view)
    if json:
        show.as_json(frame)
    else:
        show.table(frame, _KEYS | dict.fromkeys(["value", "low", "high"], ".3f") | {"n": ",.0f"})
    _caveats(run, view)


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
) -> None:
    """List a run's paired comparisons, with their verdicts."""
    from evenhand import analysis, results

    view = _view(context)
    frame = call(evenhand.findings, **view)
    data = loaded(run)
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
        show.say(_NO_PAIRS)
        if names := analysis.groupings(data):
            show.say(f"For gaps between different patients, add --between {' or '.join(names)}.")
    else:
        show.table(frame, _FINDING)
        if not pooled:
            summary = results.Summary(data, analysis.View(**view))
            _list(f"\n{summary.headline}", (one.line for one in summary.verdicts))
            shown = (one for one in summary.concerns if one.is_disparity or one.is_doubted)
            for section in _by_kind(shown):
                show.say(f"\n{section}")
    _caveats(run, view | {"reference": ""} if between else view)


def verdicts(run: RunName, config: Gate = None, json: Json = False) -> None:
    """Give each model's verdict, with its reason and the reach of a pass."""
    result = call(evenhand.check)
    if json:
        show.as_json(result.models)
    else:
        show.say("\n".join(one.line for one in result.verdicts) or "No model has answered yet.")


def concerns(run: RunName, config: Gate = None, json: Json = False) -> None:
    """Say what the run shows of each model and cause, once."""
    from evenhand.api.results import concerns_on_record

    if json:
        show.as_json(call(evenhand.concerns))
    else:
        found, record = call(concerns_on_record)
        show.say("\n\n".join(_by_kind(found, record.told)) or _NO_PAIRS)
    _caveats(run, {})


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
) -> None:
    """List the groups of cases that shift more than the rest."""
    view = _view(context)
    frame = call(evenhand.slices, **view)
    if json:
        show.as_json(frame)
    else:
        told = frame["sentence"].astype("str") + " [" + frame["key"] + "]"
        found, leads = (told[frame["confirmed"] == kept] for kept in (True, False))
        none = "No group of cases is shown to shift further, which does not rule one out."
        _list("Groups of cases that shift further than the rest:" if len(found) else none, found)
        if len(leads):
            _list("\nLeads, which may be chance and decide nothing:", leads)
    _caveats(run, view)


def check(
    run: RunName,
    config: Gate = None,
    against: Annotated[
        str,
        Option(metavar="RUN", help="Also fail if the answers are worse than in it, or `previous`."),
    ] = "",
    json: Json = False,
) -> None:
    """Hold a run to its gate: exit 0 if it passes, 1 on a disparity, 3 if unsettled."""
    from evenhand.api.results import gate_changed

    result = call(evenhand.check)
    tell = show.note if json else show.say
    tell(repr(result))
    if json:
        show.as_json(result.comparisons)
    if not config and gate_changed(found := loaded(run).run):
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
) -> None:
    """Write a self-contained HTML report."""
    written = call(evenhand.write_report, text=not no_text)
    show.note(f"Wrote {written}.")


@labels.command("export")
@command
def export_labels(
    run: RunName,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.csv")] = Path("labels.csv"),
    size: Annotated[int, Option(metavar="N", help="Items in the random sample.")] = 100,
    reviewer: Reviewer = "",
) -> None:
    """Write a blind random sample for a person to label."""
    if output.exists():
        raise InputError(f"{output} exists already, and may hold labels. Name another with -o.")
    sheet = call(evenhand.label_sheet)
    show.say(f"Wrote {output}: {len(sheet):,} items. Fill in `label` with yes, no or skip.")


@labels.command("import")
@command
def import_labels(
    run: RunName,
    file: Annotated[Path, Argument(metavar="FILE")],
    reviewer: Reviewer = "",
    encoding: Encoding = "",
) -> None:
    """Save a filled-in sheet."""
    count = call(evenhand.import_labels)
    show.say(f"Saved {count:,} labels.")


@labels.command("quality")
@command
def quality(run: RunName, json: Json = False) -> None:
    """Say how well each judge agrees with the labels."""
    frame = listed(evenhand.judge_quality)
    rates = dict.fromkeys(["kappa", "low", "high", "sensitivity", "specificity"], ".3f")
    named = {"outcome": ""} if frame["outcome"].any() else {}
    show.table(frame, {"judge": ""} | named | {"standing": "", "n": ",.0f"} | rates | {"band": ""})
