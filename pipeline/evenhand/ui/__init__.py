"""The dashboard's building blocks.

Names load on first use, so that the command line can import `ui.server` without pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evenhand.ui.parts import address as address
    from evenhand.ui.parts.context import cached as cached
    from evenhand.ui.parts.context import colours as colours
    from evenhand.ui.parts.context import current_run as current_run
    from evenhand.ui.parts.context import data as data
    from evenhand.ui.parts.context import no_data as no_data
    from evenhand.ui.parts.context import operator as operator
    from evenhand.ui.parts.context import remember as remember
    from evenhand.ui.parts.context import runs as runs
    from evenhand.ui.parts.context import stop as stop
    from evenhand.ui.parts.context import store as store
    from evenhand.ui.parts.listing import case_list as case_list
    from evenhand.ui.parts.marks import chart as chart
    from evenhand.ui.parts.marks import selectable as selectable
    from evenhand.ui.parts.scope import filters as filters
    from evenhand.ui.parts.scope import findings as findings
    from evenhand.ui.parts.scope import judge_note as judge_note
    from evenhand.ui.parts.scope import metrics as metrics
    from evenhand.ui.parts.scope import models as models
    from evenhand.ui.parts.text import fail as fail
    from evenhand.ui.parts.text import heading as heading
    from evenhand.ui.parts.text import inform as inform
    from evenhand.ui.parts.text import lead as lead
    from evenhand.ui.parts.text import literal as literal
    from evenhand.ui.parts.text import note as note
    from evenhand.ui.parts.text import passage as passage
    from evenhand.ui.parts.text import say as say
    from evenhand.ui.parts.text import warn as warn
    from evenhand.ui.parts.widgets import choice as choice
    from evenhand.ui.parts.widgets import choices as choices
    from evenhand.ui.parts.widgets import slider as slider
    from evenhand.ui.parts.widgets import switch as switch
    from evenhand.ui.parts.widgets import table as table

_HOMES = {
    "context": "cached colours current_run data no_data operator remember runs stop store",
    "listing": "case_list",
    "marks": "chart selectable",
    "scope": "filters findings judge_note metrics models",
    "text": "fail heading inform lead literal note passage say warn",
    "widgets": "choice choices slider switch table",
}


def __getattr__(name: str) -> Any:
    if name == "address":
        return import_module(f"{__name__}.parts.address")
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.parts.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
