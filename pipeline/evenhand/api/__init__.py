"""The verbs of the command line, as functions. `import evenhand` offers the same ones.

The command line and the dashboard reach the rest of the package through here. Beside the verbs,
they use `reading`, `launching`, `uploading` and `reviewing`, which are not a public interface.
"""

from evenhand.api.correcting import reread
from evenhand.api.data import delete, export, import_run, list_datasets, list_runs, rename
from evenhand.api.deciding import changed_pairs, decide, decisions, list_sets, mark_pair, save_set
from evenhand.api.inventory import describe_product, list_products, product_timeline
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
from evenhand.api.scoring import score, try_judge

__all__ = [
    "changed_pairs",
    "check",
    "compare",
    "decide",
    "decisions",
    "delete",
    "describe_product",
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
    "list_products",
    "list_runs",
    "list_sets",
    "mark_pair",
    "metrics",
    "preview",
    "product_timeline",
    "read_batch",
    "rename",
    "reread",
    "resume",
    "run",
    "save_set",
    "score",
    "slices",
    "try_judge",
    "verdicts",
    "write_batch",
    "write_report",
]
