"""If unsure cases go to a clinician, whose errors still slip through?"""

import streamlit as st

from evenhand.ui.parts import needs
from evenhand.ui.views import deferral

run = needs.met()
answer = st.container()
policy, target = deferral.choose(run)
with answer:
    recommended = deferral.recommendation(run, policy, target)
deferral.explore(run, policy, target, recommended)
