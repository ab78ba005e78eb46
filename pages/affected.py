"""Does an average hide a group, and do different patients get different answers?"""

from evenhand.ui.parts import needs
from evenhand.ui.views import affected

run = needs.met()
affected.confirmed(run)
affected.leads(run)
affected.observed(run)
