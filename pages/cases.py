"""One case side by side with its rewrite, and every other case, worst first."""

from evenhand.ui.parts import context
from evenhand.ui.views import cases, drift

run = context.current_run()
fields, found = cases.select(run)
opened = cases.open_case(run, fields, found)
cases.all_cases(run, fields, found, opened)
drift.section(run)
