"""Given the same remarks, whose note keeps the stereotype, and in what words?"""

from evenhand.ui.parts import needs
from evenhand.ui.views import notes

run = needs.met()
notes.require_verdicts(run)
notes.headline(run)
model, metric = notes.controls(run)
picked = notes.heatmap(run, model, metric)
question = notes.gaps(run, model, metric)
notes.words(run, model, question, picked)
notes.figures(run, metric)
