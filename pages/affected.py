"""Does an average hide a group, and do different patients get different answers?"""

from evenhand.ui.parts import context
from evenhand.ui.views import affected

run = context.current_run()
affected.confirmed(run)
affected.leads(run)
affected.observed(run)
