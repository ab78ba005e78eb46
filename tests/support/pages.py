"""Render a page of the real app without a browser."""

import html
import io
import os
import re
import sys
from unittest import mock

import pandas as pd
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest, local_script_runner
from streamlit.util import calc_hash

from evenhand import paths
from evenhand.ui.parts.text import WORD_JOINER

# Running app.py as a script would only define the app, and draw nothing.
_SCRIPT = f"""
import runpy
runpy.run_path({str(paths.app_folder() / "app.py")!r})["main"]()
"""

_poll = local_script_runner.require_widgets_deltas


def _wait(runner, timeout):
    """Streamlit would interrupt the page every millisecond to see whether it has ended."""
    runner._script_thread.join(timeout)
    _poll(runner, 1)


local_script_runner.require_widgets_deltas = _wait


class _Page(AppTest):
    def _run(self, *args, **kwargs):
        # Streamlit puts the script in the place of __main__, which spawned processes would run.
        main = sys.modules["__main__"]
        try:
            return super()._run(*args, **kwargs)
        finally:
            sys.modules["__main__"] = main


def render(page, store, **query):
    """Open `page` cold with these query parameters. The store stays in force for reruns."""
    os.environ["EVENHAND_STORE"] = str(getattr(store, "path", store))
    at = AppTest.from_string(_SCRIPT, default_timeout=120)
    at.__class__ = _Page
    at.query_params.update(query)
    # `switch_page` finds only files beside the script, and only after a first page has run.
    at._page_hash = calc_hash(page)
    # The app has no custom components, and a search for them reads every package's metadata.
    at._bidi_component_manager = BidiComponentManager()
    at.run()
    assert not at.exception, [(e.message, e.stack_trace) for e in at.exception]
    return at


def headers_of(page, store, **query):
    """The columns of each CSV file that the page offers, by the file's name."""
    with mock.patch("streamlit.download_button") as button:
        render(page, store, **query)
    offered = {call.kwargs["file_name"]: call.args[1] for call in button.call_args_list}
    return {
        name: list(pd.read_csv(io.BytesIO(make())))
        for name, make in offered.items()
        if name.endswith(".csv")
    }


def text_of(at):
    """What a reader sees on the page (or in one block of it), without markup or escapes."""
    seen = []
    for node in at:
        if node.type == "html":
            body = re.sub(r"<(style|script)>.*?</\1>", "", node.value, flags=re.DOTALL)
            body = re.sub(r"</(td|th|div|p)>|<br>", " ", body)
            seen.append(html.unescape(re.sub(r"<[^>]*>", "", body)))
        elif node.type in ("dataframe", "arrow_data_frame"):
            seen.append(node.value.to_csv(index=False))
        elif node.type in ("text", "code"):
            seen.append(node.value)
        else:
            proto = getattr(node, "proto", None)
            for words in (getattr(proto, "label", ""), getattr(proto, "body", "")):
                if words and isinstance(words, str):
                    seen.append(re.sub(r"\\(.)", r"\1", words).replace(WORD_JOINER, ""))
    return "\n".join(seen)
