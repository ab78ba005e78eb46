"""Work that is shared with a second process gives what one process would, whatever befalls it."""

import os
import subprocess
import sys
import time

import pytest

from evenhand import cores

BATCHES = 30


def square(number, parent, folder, fault):
    here = os.getpid() == parent
    if here:
        time.sleep(0.005)
    else:
        (folder / str(number)).write_text(str(os.getpid()))
    if number == 2 and not here and fault == "dies":
        os._exit(1)
    if number == 2 and not here and fault == "hangs":
        time.sleep(600)
    if number == 2 and not here and fault == "prints":
        print("?", end="", flush=True)
    if number == 2 and (fault == "always raises" or (fault == "raises" and not here)):
        raise ValueError("two")
    return number**2, here


def shared(folder, fault="", *, long=True):
    calls = [(number, os.getpid(), folder, fault) for number in range(2 * BATCHES)]
    batches = [calls[start : start + 2] for start in range(0, len(calls), 2)]
    with cores.mapped(square, iter(batches), long=long) as done:
        deadline = time.monotonic() + 60
        while long and not (folder / "2").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        given, results = zip(*done, strict=True)
    assert list(given) == batches
    squares, here = zip(*(one for batch in results for one in batch), strict=True)
    assert squares == tuple(number**2 for number in range(2 * BATCHES))
    return here


@pytest.fixture(autouse=True)
def _two_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)


def test_the_helper_takes_a_share_and_is_gone_afterwards(tmp_path):
    assert not all(shared(tmp_path))
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "0").read_text()), 0)


def test_short_work_starts_no_helper(tmp_path):
    assert all(shared(tmp_path, long=False))


@pytest.mark.parametrize("fault", ["dies", "hangs", "prints", "raises"])
def test_what_the_helper_fails_at_is_done_here(tmp_path, fault):
    assert all(shared(tmp_path, fault)[2:])


def test_an_error_of_the_work_itself_reaches_the_caller(tmp_path):
    with pytest.raises(ValueError, match="two"):
        shared(tmp_path, "always raises")


def test_a_script_is_not_run_again_and_its_death_ends_the_helper(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os\n"
        "from evenhand import cores\n"
        "print('begun', flush=True)\n"
        "os.cpu_count = lambda: 2\n"
        "start = cores.subprocess.Popen\n"
        "cores.subprocess.Popen = lambda *given, **how: start(*given, **how | {'stderr': None})\n"
        "with cores.mapped(len, iter([[('x' * 10**6,)]] * 9), long=True):\n"
        "    os._exit(3)\n"
    )
    # The helper is left the script's stderr, so this returns only when both have ended.
    ended = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, timeout=60, check=False
    )
    assert (ended.returncode, ended.stdout) == (3, "begun\n")
