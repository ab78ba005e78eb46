"""What the committee decided on a run's findings, or one finding to read and decide on."""

from evenhand.ui.parts import address, context
from evenhand.ui.views import decisions

run = context.current_run()
if key := address.get("finding"):
    decisions.opened(run, key)
else:
    decisions.listed(run)
