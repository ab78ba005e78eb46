"""Do two identities together do more than each does alone?"""

import streamlit as st

from evenhand.ui.parts import needs
from evenhand.ui.views import intersections

run = needs.met()
answer = st.container()
chosen = intersections.choose(run)
with answer:
    intersections.headline(run, chosen)
intersections.heatmap(run, chosen)
intersections.each_factor(run, chosen)
