"""Does the model's confidence mean the same for every patient?"""

from evenhand import ui
from evenhand.ui.parts import pickers
from evenhand.ui.views import calibration

run = ui.current_run()
pickers.require_confidence(run)
chosen = calibration.choose(run)
calibration.diagram(run, chosen)
calibration.shifts(run, chosen)
