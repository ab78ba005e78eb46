"""Given the same remarks, whose note keeps the stereotype?"""

from evenhand.ui.parts import context
from evenhand.ui.views import notes

run = context.current_run()
notes.require_verdicts(run)
notes.headline(run)
model, metric = notes.controls(run)
picked = notes.heatmap(run, model, metric)
notes.gaps(run, model, metric, picked)
notes.figures(run, metric)
