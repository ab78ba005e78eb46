"""A bar for slow work that any page may set off, such as the first search of a run's replies."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand.ui.parts import text


class ProgressBar:
    """It stands where the page has got to when the work begins, and goes when that is done."""

    _slot: DeltaGenerator | None = None

    def __call__(self, what: str, done: int, total: int) -> None:
        self._slot = self._slot or st.empty()
        if done < total:
            self._slot.progress(done / total, text.literal(f"{what}: {done:,} of {total:,}"))
        else:
            self._slot.empty()
