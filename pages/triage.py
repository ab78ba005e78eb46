"""Does the model deny or over-order care, and does its advice move with the wording?"""

from evenhand.ui.parts import needs
from evenhand.ui.views import triage

run = needs.met()
top = triage.headline(run)
triage.errors(run, top)
triage.shifts(run, top)
triage.details(run)
