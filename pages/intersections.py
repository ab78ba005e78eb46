"""Do two identities together do more than each does alone?"""

from evenhand import ui
from evenhand.ui.views import intersections

run = ui.current_run()
intersections.require_crossing(run)
chosen = intersections.choose(run)
intersections.heatmap(run, chosen)
intersections.each_factor(run, chosen)
