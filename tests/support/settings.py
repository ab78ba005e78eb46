"""Runs with the settings that a test needs."""

import json

from evenhand.store import rows


def configured(run, **keys):
    """The run with these keys added to its settings or, where they belong there, to its state."""
    row = rows.from_run(run)
    return rows.to_run(row | {"config": json.dumps(json.loads(row["config"]) | keys)})
