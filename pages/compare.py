"""Did the change help, and at what cost? Or which of several models should we choose?"""

from evenhand.ui.parts import context
from evenhand.ui.views import compare, compare_history, side_by_side

run = context.current_run()
if side_by_side.wanted(run):
    side_by_side.show(run)
else:
    shown = compare.choose(run)
    compare.answer(shown)
    compare.gaps(shown)
    compare.costs(shown)
    compare.settings(shown)
    compare.cases(shown)
    compare_history.show(shown.after, shown.first)
