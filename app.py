"""The dashboard: sign-in, navigation and the sidebar around whichever page is open.

The pages' libraries are imported on use, so that the server answers a browser before they load.
"""

import streamlit as st

from evenhand import waiting
from evenhand.ui.parts import access


def main() -> None:
    from evenhand.ui.parts.progress_bar import ProgressBar
    from evenhand.ui.shell import frame

    waiting.shown.set(waiting.Watcher(ProgressBar()))
    frame.prepare()
    access.require_viewer()
    frame.show_page()


def on_script_error(error: Exception) -> bool:
    from evenhand.ui.parts import guard

    return guard.on_script_error(error)


# A plain script would be skipped, and sign-in with it, when a page's address is opened cold.
app = st.App(
    main, lifespan=access.lifespan, middleware=access.middleware(), on_script_error=on_script_error
)
