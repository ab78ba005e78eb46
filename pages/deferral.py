"""If unsure cases go to a clinician, whose errors still slip through?"""

from evenhand.ui.parts import context, pickers
from evenhand.ui.views import deferral

run = context.current_run()
pickers.require_confidence(run)
policy, target = deferral.choose(run)
recommended = deferral.recommendation(run, policy, target)
deferral.explore(run, policy, target, recommended)
