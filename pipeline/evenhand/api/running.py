"""Write an audit file, price it, run it, and go on with it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from evenhand import paths, waiting
from evenhand.api.places import HasRun, RunLike, StoreLike, log, open_run, open_store
from evenhand.config import DEFAULT_FILE, AuditConfig, load_audit, validate, with_tools_read
from evenhand.errors import InputError, RunStoppedError
from evenhand.results.verdict.looks import look_at
from evenhand.runs.asking import start
from evenhand.runs.asking.execute import RunResult
from evenhand.runs.planning import judges, operator, plan, settings
from evenhand.runs.previews import estimate as estimates
from evenhand.store import Store
from evenhand.waiting import Watcher

if TYPE_CHECKING:
    from evenhand.runs.batches.batch import Read, Written

AuditLike = str | Path | Mapping[str, Any] | AuditConfig
_Result = TypeVar("_Result", bound=HasRun)


def init(audit: str = "triage", path: str | Path = DEFAULT_FILE) -> Path:
    """Write a commented audit file. An existing file is never replaced.

    Args:
        audit: general, triage, qa or notes.
        path: the file to write.
    """
    folder = paths.data_folder() / "templates"
    kinds = sorted(file.stem for file in folder.glob("[a-z]*.toml"))
    if audit not in kinds:
        raise InputError(f"There is no audit '{audit}'. Choose from {', '.join(kinds)}.")
    parts = (folder / f"{name}.toml" for name in (audit, "_shared"))
    try:
        with Path(path).open("x", encoding="utf-8") as file:
            file.write("".join(part.read_text(encoding="utf-8") for part in parts))
    except FileExistsError:
        raise InputError(f"{path} exists already. Remove it, or name another with -o.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return Path(path)


def open_audit(audit: AuditLike, **chosen: object) -> AuditConfig:
    """The audit's settings. What was `chosen` stands in place of its keys, unless it is None."""
    if isinstance(audit, str | Path):
        audit = load_audit(audit)
    elif isinstance(audit, Mapping):
        audit = validate(AuditConfig, with_tools_read(audit, Path()), "The audit")
    return audit.but(**{key: value for key, value in chosen.items() if value is not None})


def _reuse(reuse: bool | None, fresh: bool) -> bool | None:
    if reuse and fresh:
        raise InputError("`reuse` takes earlier answers, and `fresh` takes none. Give only one.")
    return False if fresh else reuse


def watching(watcher: Watcher | None) -> AbstractContextManager[None]:
    return waiting.showing(*watcher) if watcher else waiting.showing(notify=log.warning)


def _ended(store: Store, result: _Result) -> _Result:
    from evenhand.review import versions

    versions.record(store, result.run)
    return result


def estimate(
    audit: AuditLike = DEFAULT_FILE,
    *,
    reuse: bool | None = None,
    fresh: bool = False,
    store: StoreLike = None,
) -> estimates.Estimate:
    """Calls, cache hits, tokens, cost and the smallest detectable shift. Nothing is sent."""
    config = open_audit(audit, reuse=_reuse(reuse, fresh))
    opened = open_store(store)
    return estimates.estimate(opened, plan.from_config(config, opened, fresh=fresh))


def run(
    audit: AuditLike = DEFAULT_FILE,
    *,
    name: str | None = None,
    trial: bool | None = None,
    reuse: bool | None = None,
    fresh: bool = False,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> RunResult:
    """Run an audit.

    A run that is cut short does not raise: `result.run.status` says so, and `resume` goes on.

    Args:
        name: the new run's name, in place of the audit's.
        trial: whether it only tries something out, and is no version of the product.
    """
    config = open_audit(audit, name=name or None, trial=trial, reuse=_reuse(reuse, fresh))
    opened = open_store(store, patient=True)
    with watching(watcher):
        return _ended(opened, start.run_audit(opened, config, fresh=fresh, rule=look_at))


def resume(
    run: RunLike,
    *,
    config: AuditLike | None = None,
    everything: bool = False,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> RunResult:
    """Ask for what a run still lacks. Models come from `config`, or the run's own audit file.

    Args:
        config: an audit file, or a dictionary with its keys.
        everything: also ask for what a run left out because its verdicts were settled.
    """
    opened, found = open_run(run, store, patient=True)
    named = open_audit(config) if isinstance(config, Mapping) else config
    with watching(watcher):
        result = start.resume_run(opened, found, named, rule=look_at, everything=everything)
        return _ended(opened, result)


def judge(
    run: RunLike,
    *,
    config: str | Path | None = None,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> RunResult:
    """Grade a run's responses with the [judge] and `definitions` of an audit file.

    Args:
        config: the audit file. Default: the operator's, then the run's own.
    """
    opened, found = open_run(run, store, patient=True)
    source = settings.source_for(found, config or operator.config_file()) or operator.load()
    judging = judges.judging_config(opened, found, source)
    with watching(watcher):
        return _ended(opened, start.carry_on(opened, found, judging, new_judge=True))


def write_batch(
    source: RunLike | Path,
    folder: str | Path = "batch",
    *,
    config: str | Path | None = None,
    reuse: bool | None = None,
    fresh: bool = False,
    max_lines: int = 50_000,
    max_bytes: int = 200_000_000,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> "Written":
    """Write a run's pending requests as OpenAI Batch files. An audit file starts a new run.

    A run that stops when settled gets its next round, within its `max_calls` and `max_cost`.

    Args:
        source: a run, or an audit file.
        folder: where to write.
        config: the file that configures the models.
        max_lines: the most requests in one file.
        max_bytes: the most bytes in one file.
    """
    from evenhand.runs.batches import batch

    opened = open_store(store, patient=True)
    with watching(watcher):
        if isinstance(source, Path) or (isinstance(source, str) and source.endswith(".toml")):
            audit = open_audit(source, reuse=_reuse(reuse, fresh))
            source = start.prepare_run(opened, audit, fresh=fresh).run
            if source.status != "pending":
                raise RunStoppedError(f"'{source.name}' has no texts to ask yet. {source.message}")
        found = open_run(source, opened)[1]
        return batch.write(opened, found, folder, config, max_lines, max_bytes, rule=look_at)


def read_batch(run: RunLike, files: Sequence[str | Path], *, store: StoreLike = None) -> "Read":
    """Save a batch service's results and errors, given in any order.

    Args:
        files: the service's files.
    """
    from evenhand.runs.batches import batch

    opened, found = open_run(run, store, patient=True)
    return _ended(opened, batch.read(opened, found, files, rule=look_at))
