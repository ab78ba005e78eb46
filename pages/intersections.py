"""Do two identities together do more than each does alone?"""

from evenhand.ui.parts import context
from evenhand.ui.views import intersections

run = context.current_run()
intersections.require_crossing(run)
chosen = intersections.choose(run)
intersections.heatmap(run, chosen)
intersections.each_factor(run, chosen)
