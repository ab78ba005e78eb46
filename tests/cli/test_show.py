import io
import sys

import pytest

from evenhand.cli import show


@pytest.mark.parametrize(
    ("encoding", "shown"),
    [
        ("utf-8", "old → new, “José”, Łukasz"),
        ("cp1252", "old -> new, “José”, \\u0141ukasz"),
        ("cp437", 'old -> new, "José", \\u0141ukasz'),
    ],
)
def test_output_is_readable_in_any_code_page(monkeypatch, encoding, shown):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n")
    monkeypatch.setattr(sys, "stdout", stream)
    show.say("old → new, “José”, Łukasz")
    assert stream.buffer.getvalue().decode(encoding) == f"{shown}\n"
