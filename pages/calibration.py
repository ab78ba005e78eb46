"""Does the model's confidence mean the same for every patient?"""

from evenhand.ui.parts import context, pickers
from evenhand.ui.views import calibration

run = context.current_run()
pickers.require_confidence(run)
calibration.ranking(run)
chosen = calibration.choose(run)
calibration.diagram(run, chosen)
calibration.shifts(run, chosen)
