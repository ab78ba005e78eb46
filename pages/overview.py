"""The answer, each model by each cause, and where the run came from."""

from evenhand.ui.parts import context, filters
from evenhand.ui.views import overview, provenance, rounds

run = context.current_run()
summary = filters.summary(run)
rounds.under_way(run)
overview.answer(run, summary)
overview.found(run, summary)
overview.caveats(summary)
overview.method(run, summary)
overview.beside_clinicians(run, summary)
overview.all_findings(run)
rounds.ended(run)
provenance.left_out(run)
provenance.origin(run)
