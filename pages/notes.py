"""Given the same remarks, whose note keeps the stereotype?"""

from evenhand.ui.parts import needs
from evenhand.ui.views import notes

run = needs.met()
notes.require_verdicts(run)
notes.headline(run)
model, metric = notes.controls(run)
notes.heatmap(run, model, metric)
notes.gaps(run, model, metric)
notes.figures(run, metric)
