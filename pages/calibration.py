"""Does the model's confidence mean the same for every patient?"""

import streamlit as st

from evenhand.ui.parts import needs
from evenhand.ui.views import calibration

run = needs.met()
calibration.ranking(run)
answer = st.container()
chosen = calibration.choose(run)
with answer:
    calibration.headline(run, chosen)
calibration.diagram(run, chosen)
calibration.shifts(run, chosen)
