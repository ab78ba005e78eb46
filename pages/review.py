"""People label a random sample, blind to the judge's verdict, the model and the group."""

from evenhand.ui.forms import review
from evenhand.ui.parts import context

run = context.current_run()
review.require_items(run)
reviewer = review.reviewer(run)
size = review.label_next(run, reviewer)
review.spreadsheet(run, reviewer, size)
