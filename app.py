"""The dashboard: sign-in, navigation and the sidebar around whichever page is open."""

import streamlit as st

from evenhand.ui.parts import access, guard
from evenhand.ui.shell import frame


def main() -> None:
    frame.prepare()
    access.require_viewer()
    frame.show_page()


# A plain script would be skipped, and sign-in with it, when a page's address is opened cold.
app = st.App(main, middleware=access.middleware(), on_script_error=guard.on_script_error)
