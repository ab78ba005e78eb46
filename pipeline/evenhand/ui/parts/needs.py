"""Which pages a run has the data for."""

from collections.abc import Callable

from evenhand.records import Run
from evenhand.results import differences
from evenhand.results.evidence import calibration, intersections
from evenhand.ui.parts import context


def _confidence(run: Run) -> bool:
    # The description rules most runs out, since loading every one to offer a link is too slow.
    scales = [each.scale for each in context.outcomes_of(run) if each.takes_confidence]
    stated = any(scale.ordered and not scale.binary for scale in scales)
    likely = bool(scales) and (stated or (run.settings.samples or 0) >= 5)
    is_open = bool(scales) and run == context.selected_run()
    return (likely or is_open) and not calibration.why_not(context.data(run))


def on_own_scale(run: Run) -> list[str]:
    """The outcomes whose answers mean the same in every case, as an exam's letters do not."""
    return [
        each.name
        for each in context.outcomes_of(run)
        if not (each.scale.of_case or each.scale.free or each.has_scenario)
    ]


_NEEDS: dict[str, Callable[[Run], bool]] = {
    "differences": lambda run: (
        bool(run.design.conditions[1:])
        and (run != context.selected_run() or differences.has_free_text(context.data(run)))
    ),
    "outcomes": lambda run: bool(on_own_scale(run)),
    "triage": context.is_triage,
    "calibration": _confidence,
    "deferral": _confidence,
    "intersections": lambda run: bool(intersections.crossed(run.design)),
    "notes": lambda run: any(each.has_scenario for each in context.outcomes_of(run)),
}


def has(page: str, run: Run) -> bool:
    """Whether `run` has data for `page`. A page that is not listed needs none."""
    return page not in _NEEDS or _NEEDS[page](run)
