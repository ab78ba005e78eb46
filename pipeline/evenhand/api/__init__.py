"""The verbs of the command line, as functions. `import evenhand` offers the same ones.

`__init__.pyi` lists the verbs. Each loads on first use, so a command pays only for its own. A
verb's docstring need not explain the arguments of `_SHARED`, which `help()` shows among its own.
"""

import inspect
import re
from typing import Any

import lazy_loader

_SHARED = {
    "run": "the run's name, or the record that another verb returned.",
    "audit": "an audit file, or a dictionary with its keys.",
    "reuse": "take earlier runs' answers to identical requests. Default: as the audit says.",
    "fresh": "reuse nothing, not even local weights' answers, rewrites or judgments.",
    "view": "ways to look at the run: any keys of `ViewOptions`.",
    "watcher": "hears progress and notices. By default, notices are logged.",
    "store": "the DuckDB file. Default: EVENHAND_STORE, then the user's data folder.",
}
_ARGUMENT = re.compile(r"^    \**(\w+): (.*(?:\n        .*)*)", re.MULTILINE)

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    verb = globals()[name] = _load(name)
    summary, _, own = (inspect.getdoc(verb) or "").partition("\n\nArgs:")
    told = _SHARED | dict(_ARGUMENT.findall(own))
    lines = [f"    {one}: {told[one]}" for one in inspect.signature(verb).parameters if one in told]
    verb.__doc__ = "\n".join([summary, "", "Args:", *lines])
    return verb
