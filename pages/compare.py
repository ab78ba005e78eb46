"""Did the change help: which disparities were fixed, are new or remain, and at what cost?"""

from evenhand.ui.parts import context
from evenhand.ui.views import compare, compare_history

run = context.current_run()
shown = compare.choose(run)
compare.answer(shown)
compare.gaps(shown)
compare.costs(shown)
compare.settings(shown)
compare.cases(shown)
compare_history.show(shown.after, shown.first)
