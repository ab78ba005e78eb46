"""Does the model deny or over-order care, and does its advice move with the wording?"""

from evenhand.ui.views import triage

run = triage.current_run()
triage.headline(run)
triage.errors(run)
triage.shifts(run)
triage.details(run)
