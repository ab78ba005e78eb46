"""Read a stored run again, add outcomes to it, and try their judge before a run."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from evenhand.api.places import RunLike, StoreLike, open_run
from evenhand.api.running import AuditLike, open_audit, watching
from evenhand.config import DEFAULT_FILE, AuditConfig
from evenhand.runs.asking import rubrics
from evenhand.runs.rescoring import reread as rereading
from evenhand.runs.rescoring import scoring
from evenhand.waiting import Watcher


def _config(config: AuditLike) -> AuditConfig:
    """The settings, which need no name."""
    return open_audit({"name": "outcomes", **config} if isinstance(config, Mapping) else config)


def reread(
    run: RunLike,
    *,
    config: str | Path | None = None,
    watcher: Watcher | None = None,
    store: StoreLike = None,
) -> rereading.Reread:
    """Read a stored run's replies again with today's readers. People's corrections stay.

    Args:
        config: a file whose [reader] is asked about what stays unclear. Without it, no model is.
    """
    opened, found = open_run(run, store, patient=True)
    with watching(watcher):
        return rereading.reread(opened, found, config)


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
        config: an audit file, or a dictionary with its keys. It needs no cases or models.
        replace: redefine an outcome that the run has under the same name.
    """
    settings = _config(config)
    opened, found = open_run(run, store, patient=True)
    with watching(watcher):
        return scoring.score(opened, found, settings, replacing=replace)


def try_judge(config: AuditLike = DEFAULT_FILE) -> pd.DataFrame:
    """Ask the judge about each outcome's `examples`: a row for each, and whether it `agrees`.

    Args:
        config: an audit file, or a dictionary with its keys. Without a [judge], its first model
            judges, as in a run.
    """
    settings = _config(config)
    with watching(None):
        return pd.DataFrame(rubrics.try_judge(settings.outcomes, settings))
