"""One model and one cause: what the run shows of it, and what the committee decides."""

from evenhand.ui.forms import fix
from evenhand.ui.parts import context
from evenhand.ui.views import concern

run = context.current_run()
shown = concern.opened(run)
concern.headline(shown)
concern.pair(run, shown)
concern.groups(run, shown)
concern.proven(shown)
concern.wording(shown)
concern.evidence(run, shown)
fix.panel(run, shown)
concern.decision(run, shown)
