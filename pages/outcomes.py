"""How far does each outcome move, in its own unit, and in which cases?"""

from evenhand.ui.parts import needs
from evenhand.ui.views import outcomes, paths

run = needs.met()
outcome, found = outcomes.choose(run)
outcomes.shifts(run, outcome, found)
outcomes.case_by_case(run, outcome, found)
paths.show(run, found)
outcomes.levels(run, outcome, found)
