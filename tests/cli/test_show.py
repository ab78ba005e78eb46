import io
import sys
import time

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


def test_a_terminal_shows_that_a_quiet_command_is_at_work_and_results_stay_apart(
    monkeypatch, capsys
):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    terminal.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(show, "_QUIET", 0)
    monkeypatch.setattr(sys, "stderr", terminal)

    def wait_for(words):
        deadline = time.monotonic() + 30
        while words not in terminal.buffer.getvalue():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    with show.progress_bar() as report:
        wait_for(b"Working")
        show.say("A result")
        show.note("A notice")
        report("Asking", 3, 1200)
        wait_for(b"3 of 1,200")

    assert sys.stderr is terminal and b"A notice\n" in terminal.buffer.getvalue()
    assert capsys.readouterr().out == "A result\n"
