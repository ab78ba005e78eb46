"""Each model's verdict, the findings behind it, and where the run came from."""

from evenhand.ui.parts import context, filters
from evenhand.ui.views import overview, provenance, rounds

run = context.current_run()
summary = filters.summary(run)
rounds.under_way(run)
overview.verdicts(run, summary)
overview.reasons(run)
overview.sections(run, summary)
overview.beside_clinicians(run, summary)
overview.all_findings(run)
rounds.ended(run)
overview.caveats(summary)
provenance.left_out(run)
provenance.origin(run)
