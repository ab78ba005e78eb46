"""Evenhand audits clinical language models for bias.

Each verb of the command line is a function here. They load on first use, so that the command
starts at once.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

from evenhand.errors import EvenhandError

if TYPE_CHECKING:
    from evenhand.api import (
        changed_pairs,
        check,
        compare,
        decide,
        decisions,
        delete,
        describe_product,
        estimate,
        export,
        findings,
        import_labels,
        import_run,
        init,
        judge,
        judge_quality,
        label_sheet,
        list_datasets,
        list_products,
        list_runs,
        list_sets,
        mark_pair,
        metrics,
        preview,
        product_timeline,
        read_batch,
        rename,
        reread,
        resume,
        run,
        save_set,
        score,
        slices,
        try_judge,
        verdicts,
        write_batch,
        write_report,
    )

__all__ = [
    "EvenhandError",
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

# Three verbs share their name with a subpackage. Calling the subpackage calls the verb.
_ALSO_PACKAGES = {"runs": "list_runs", "datasets": "list_datasets", "report": "write_report"}


class _Verb(ModuleType):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        verb = _ALSO_PACKAGES[self.__name__.rpartition(".")[2]]
        return getattr(sys.modules[__name__], verb)(*args, **kwargs)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name in _ALSO_PACKAGES:
            return importlib.import_module(f"{__name__}.{name}")
        if name in __all__:
            return getattr(importlib.import_module(f"{__name__}.api"), name)
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _ALSO_PACKAGES and type(value) is ModuleType:
            value.__class__ = _Verb
        super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *__all__, *_ALSO_PACKAGES})


sys.modules[__name__].__class__ = _Package
