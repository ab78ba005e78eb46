"""Each model's verdict, the findings behind it, and where the run came from."""

import streamlit as st

from evenhand.ui.parts import context, filters
from evenhand.ui.views import overview, provenance, rounds

run = context.current_run()
summary = filters.summary(run)
rounds.under_way(run)
# The verdicts stand first, but wait for the search for slices, which the findings need not.
answer, sooner = st.container(), st.container()
with answer, st.skeleton(height=260):
    with sooner:
        overview.studies(run)
        overview.top_findings(run, summary)
    overview.verdicts(run, summary)
    overview.reasons(run)
overview.further_findings(run, summary)
overview.beside_clinicians(run, summary)
overview.all_findings(run)
rounds.ended(run)
overview.caveats(summary)
provenance.left_out(run)
provenance.origin(run)
