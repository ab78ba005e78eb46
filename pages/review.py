"""People label replies, or clinicians read cases: both blind to what a model or a judge said."""

from evenhand.ui.forms import author, reads, review
from evenhand.ui.parts import needs

run = needs.suited()
if review.reading_cases(run):
    reads.read_next(run, author.required(lambda: reads.introduce(run)))
else:
    reviewer = author.required(lambda: review.introduce(run))
    size = review.label_next(run, reviewer)
    review.spreadsheet(run, reviewer, size)
