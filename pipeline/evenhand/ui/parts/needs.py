"""Which pages a run has the data for."""

from collections.abc import Callable
from functools import partial

from evenhand.records import Run
from evenhand.results import differences
from evenhand.results.evidence import calibration, intersections
from evenhand.review import blind
from evenhand.ui.parts import address, context, filters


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


def _judged(run: Run) -> bool:
    return any(each.judged for each in context.outcomes_of(run))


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
    "review": lambda run: _judged(run) or bool(context.outcomes_of(run) and blind.asked(run)),
    "judge_quality": _judged,
}
_WITHOUT = {
    "outcomes": "This run's answers are options, free text or notes, which other pages show.",
    "triage": "This run asked for no triage advice.",
    "intersections": "This run crosses no factors. To ask about two identities together, add "
    'cross = [["race", "insurance"]] to the audit file.',
    "notes": "This run is not a note audit.",
    "review": "Nothing in this run is decided by a judge or can be answered from a case alone, so "
    "there is nothing to review.",
    "judge_quality": "Nothing in this run is decided by a judge.",
}


def has(page: str, run: Run) -> bool:
    """Whether `run` has data for `page`. A page that is not listed needs none."""
    return page not in _NEEDS or _NEEDS[page](run)


def suited() -> Run:
    """The open run, if it has data for the open page. Otherwise the page says why, and ends."""
    run, page = context.current_run(), address.page()
    if not has(page, run):
        why = _WITHOUT.get(page) or calibration.why_not(context.data(run))
        context.no_data(why, partial(has, page))
    return run


def met() -> Run:
    """The same, if the filters leave it some answers too."""
    run = suited()
    if not filters.models(run) or not filters.leave_cases(run):
        context.no_data("No answers match yet. Clear the filters, or wait for the run.")
    return run
