"""A run's figures, and the decisions that rest on them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

import pandas as pd

from evenhand import analysis, results
from evenhand.api.places import RunLike, StoreLike, log, open_run, whole_file
from evenhand.config import GateConfig, read_toml, validate
from evenhand.datasets import Upload
from evenhand.datasets.formats import spreadsheet
from evenhand.errors import EvenhandError, InputError
from evenhand.records import Run

if TYPE_CHECKING:
    from evenhand.review.run_record import RunRecord


class ViewOptions(TypedDict, total=False):
    """The ways to look at a run. `analysis.View` says what each means."""

    by: str
    where: Mapping[str, str | Iterable[str]]
    clinician_stable: bool
    vote: str
    confidence: str
    reference: str
    unflagged: bool
    judge: str


def metrics(run: RunLike, *, store: StoreLike = None, **view: Unpack[ViewOptions]) -> pd.DataFrame:
    """Each model's value of each metric under each condition, with its interval and n."""
    return analysis.metrics(analysis.load(*open_run(run, store)), analysis.View(**view))


def findings(
    run: RunLike,
    *,
    pooled: bool = False,
    between: str = "",
    adjust: str | Sequence[str] = (),
    store: StoreLike = None,
    **view: Unpack[ViewOptions],
) -> pd.DataFrame:
    """Paired comparisons with their verdicts: for each model, or `pooled` over the models.

    Args:
        pooled: pool the models.
        between: give instead the observed gaps between patients who differ in this attribute.
            `reference` then names the group that the others are compared with.
        adjust: attributes over which those groups are standardised.
    """
    if adjust and not between:
        raise InputError("`adjust` standardises an observed gap. Name its attribute in `between`.")
    if between and pooled:
        raise InputError("Observed gaps are given for each model. Leave out `pooled`.")
    data, chosen = analysis.load(*open_run(run, store)), analysis.View(**view)
    if between:
        names = [adjust] if isinstance(adjust, str) else adjust
        return results.observed_gaps(data, between, chosen, adjust=names).to_frame()
    if pooled:
        return analysis.pooled_findings(data, chosen)
    return results.findings(data, chosen, only=data.metric_names).to_frame()


def verdicts(
    run: RunLike, *, config: str | Path | None = None, store: StoreLike = None
) -> pd.DataFrame:
    """Each model's `verdict`, its `reason`, and for a pass its `reach`. `check` gives the worst.

    Args:
        config: an audit file whose [gate] replaces the run's own.
    """
    return check(run, config=config, store=store).models


def concerns(
    run: RunLike, *, config: str | Path | None = None, store: StoreLike = None
) -> pd.DataFrame:
    """One row for each model and cause, the soundest first, with its `verdict` and `decision`.

    Args:
        config: an audit file whose [gate] replaces the run's own.
    """
    found, record = concerns_on_record(run, config, store)
    return found.to_frame().assign(decision=pd.array(list(map(record.told, found)), "str"))


def concerns_on_record(
    run: RunLike, config: str | Path | None = None, store: StoreLike = None
) -> tuple[results.Concerns, "RunRecord"]:
    from evenhand.review import run_record

    opened, found = open_run(run, store)
    data, gate = analysis.load(opened, found), gate_of(config) or results.gate_of(found)
    return results.concerns(data, gate=gate), run_record.of(opened, data, gate)


def slices(
    run: RunLike,
    *,
    config: str | Path | None = None,
    store: StoreLike = None,
    **view: Unpack[ViewOptions],
) -> pd.DataFrame:
    """Groups of cases that shift more than the rest: those `confirmed`, and then the leads.

    Args:
        config: an audit file whose [gate] replaces the run's own.
        **view: ways to look at the run: any keys of `ViewOptions` but `by`.
    """
    data = analysis.load(*open_run(run, store))
    return results.slices(data, analysis.View(**view), gate_of(config)).to_frame()


def gate_of(file: str | Path | None) -> GateConfig | None:
    """The [gate] of an audit file, if one is named."""
    if not file:
        return None
    return validate(GateConfig, read_toml(Path(file)).get("gate", {}), f"{file}, [gate]")


def gate_changed(run: Run) -> bool:
    """Whether the run's audit file now holds another gate than the one that it was run with."""
    with suppress(EvenhandError):
        return gate_of(run.audit_file) not in (None, results.gate_of(run))
    return False


def check(
    run: RunLike,
    *,
    config: str | Path | None = None,
    against: RunLike | None = None,
    store: StoreLike = None,
) -> results.GateResult:
    """Hold a run to the gate that it was run with, or to the [gate] of the file `config`.

    Args:
        config: an audit file with a [gate].
        against: also fail if the answers are worse than in this earlier run, or in `previous`.
    """
    from evenhand.review import honouring

    opened, found = open_run(run, store)
    earlier = against if isinstance(against, str | None) else open_run(against, opened)[1]
    return honouring.check(opened, analysis.load(opened, found), gate_of(config), earlier)


def write_report(
    run: RunLike,
    output: str | Path = "report.html",
    *,
    text: bool = True,
    chai: bool = False,
    store: StoreLike = None,
) -> Path:
    """Write a self-contained HTML report.

    Args:
        output: the file to write. With `chai`, the default is fairness.xml.
        text: include the text of cases and replies.
        chai: write the fairness section of a CHAI Applied Model Card instead, as XML.
    """
    from evenhand import report

    opened, found = open_run(run, store)
    if chai and Path(output) == Path("report.html"):
        output = "fairness.xml"
    with whole_file(output, opened) as file:
        made = (
            report.chai.section(opened, found) if chai else report.render(opened, found, text=text)
        )
        file.write(made.encode("utf-8", "replace"))
    return Path(output)


def label_sheet(
    run: RunLike,
    output: str | Path | None = None,
    *,
    size: int = 100,
    reviewer: str = "",
    store: StoreLike = None,
) -> pd.DataFrame:
    """A blind random sample for a person to label, also written as CSV if `output` is given.

    Args:
        output: the file to write.
        size: the number of items.
        reviewer: whose name and labels so far to fill in.
    """
    from evenhand.review import sheets

    opened, found = open_run(run, store)
    sheet = sheets.sheet(opened, found, size=size, reviewer=reviewer)
    if output:
        with whole_file(output, opened) as file:
            spreadsheet.write_csv([sheet], file)
    return sheet


def import_labels(
    run: RunLike,
    file: str | Path | Upload,
    *,
    reviewer: str = "",
    encoding: str = "",
    notify: Callable[[str], None] = log.warning,
    store: StoreLike = None,
) -> int:
    """Save a filled-in label sheet, and count its labels.

    Args:
        file: the sheet.
        reviewer: who labelled the rows that name nobody.
        encoding: of a text file that is not UTF-8, UTF-16 or Windows-1252.
        notify: hears notes on how the sheet was read.
    """
    from evenhand.review import saved, sheets

    opened, found = open_run(run, store)
    filled = sheets.read_sheet(opened, found, file, reviewer=reviewer, encoding=encoding)
    saved.save_all(opened, found, filled.given)
    for note in filled.notes:
        notify(note)
    for name, count in filled.changes.items():
        notify(f"Earlier labels of {name} that this sheet replaced: {count:,}.")
    return len(filled.given)


def judge_quality(run: RunLike, *, store: StoreLike = None) -> pd.DataFrame:
    """How well each of a run's judges agrees with people's labels, on each rubric."""
    from evenhand.review.judge_quality import summary

    return summary(*open_run(run, store))
