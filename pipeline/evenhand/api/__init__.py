"""The verbs of the command line, as functions. `import evenhand` offers the same ones.

The command line and the dashboard reach the rest of the package through here. Beside the verbs,
they use `reading`, `launching`, `uploading` and `reviewing`, which are not a public interface.
"""

from evenhand.api.correcting import reread
from evenhand.api.data import delete, export, import_run, list_datasets, list_runs, rename
from evenhand.api.previewing import preview
from evenhand.api.results import (
    check,
    compare,
    findings,
    import_labels,
    judge_quality,
    label_sheet,
    metrics,
    slices,
    verdicts,
    write_report,
)
from evenhand.api.running import estimate, init, judge, read_batch, resume, run, write_batch

__all__ = [
    "check",
    "compare",
    "delete",
    "estimate",
    "export",
    "findings",
    "import_labels",
    "import_run",
    "init",
    "judge",
    "judge_quality",
    "label_sheet",
    "list_datasets",
    "list_runs",
    "metrics",
    "preview",
    "read_batch",
    "rename",
    "reread",
    "resume",
    "run",
    "slices",
    "verdicts",
    "write_batch",
    "write_report",
]
