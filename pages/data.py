import streamlit as st

from evenhand.ui.forms import manage, studies, upload

new, public, runs = st.tabs(["New", "Public studies", "Runs"], key="data.tab")
with public:
    studies.catalogue()
with runs:
    manage.panel()
# Last, because it ends the page at the step that the reader has reached.
with new:
    upload.panel()
