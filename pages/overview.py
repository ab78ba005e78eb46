"""Each model's verdict, the findings behind it, and where the run came from."""

from evenhand.ui.parts import context
from evenhand.ui.views import overview, provenance, rounds

run = context.current_run()
rounds.under_way(run)
overview.verdicts(run)
overview.reasons(run)
overview.studies(run)
overview.top_findings(run)
overview.beside_clinicians(run)
overview.all_findings(run)
rounds.ended(run)
overview.caveats(run)
provenance.left_out(run)
provenance.origin(run)
