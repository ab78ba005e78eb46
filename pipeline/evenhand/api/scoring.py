"""Outcomes of one's own: add them to a stored run, and try their judge before a run."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from evenhand.api.places import RunLike, StoreLike, log, open_run
from evenhand.api.running import AuditLike, _audit
from evenhand.config import DEFAULT_FILE, AuditConfig, ModelConfig, OutcomeConfig
from evenhand.errors import InputError
from evenhand.runs.asking import rubrics
from evenhand.runs.asking.session import ModelPool, Watcher
from evenhand.runs.rescoring import scoring

__all__ = ["score", "try_examples", "try_judge"]


def _config(config: AuditLike) -> tuple[AuditConfig, Path | None]:
    """The settings, which need no name, and the folder in which to look for a function."""
    found, file = _audit({"name": "outcomes", **config} if isinstance(config, Mapping) else config)
    return found, file.resolve().parent if file else None


def score(
    run: RunLike,
    config: AuditLike = DEFAULT_FILE,
    *,
    replace: bool = False,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> scoring.Scored:
    """Add a file's [[outcomes]] to a stored run. No target is asked; a rubric asks the [judge].

    Args:
        run: the run's name, or the record that another verb returned.
        config: an audit file, or a dictionary with its keys. It needs no cases or models.
        replace: redefine an outcome that the run has under the same name.
        watcher: hears progress and notices. By default, notices are logged.
        store: the DuckDB file. Default: EVENHAND_STORE, then the user's data folder.
    """
    settings, folder = _config(config)
    opened, found = open_run(run, store, patient=True)
    watching = watcher or Watcher(notify=log.warning)
    return scoring.score(opened, found, settings, watching, folder=folder, replacing=replace)


def try_judge(config: AuditLike = DEFAULT_FILE) -> pd.DataFrame:
    """Ask the judge about each outcome's `examples`: a row for each, and whether it `agrees`.

    Args:
        config: an audit file, or a dictionary with its keys. Without a [judge], its first model
            judges, as in a run.
    """
    settings, folder = _config(config)
    judge = settings.judge or next(iter(settings.models), None)
    if judge is None:
        raise InputError("No judge is configured. Add a [judge] table to the audit file.")
    return try_examples(settings.outcomes, judge, folder)


def try_examples(
    outcomes: Sequence[OutcomeConfig], judge: ModelConfig, folder: Path | None = None
) -> pd.DataFrame:
    """As `try_judge`, with a judge of the operator's. `folder` is where its function would be."""
    return pd.DataFrame(rubrics.try_judge(outcomes, judge, ModelPool(log.warning, folder)))
