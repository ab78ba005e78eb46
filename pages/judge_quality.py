"""Does the judge agree with people well enough for its figures to count?"""

from evenhand.ui.parts import needs
from evenhand.ui.views import judge_quality

run = needs.suited()
standing = judge_quality.standing(run)
if standing.items:
    picked = judge_quality.errors(run, standing)
    judge_quality.disagreements(run, standing, picked)
    judge_quality.corrected(run)
judge_quality.reviewers(run)
judge_quality.other_judges(run)
judge_quality.flagged(run, standing.judge)
