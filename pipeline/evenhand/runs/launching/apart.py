"""Do a page's work in a process of its own, where every kind of model can be asked.

A job is a module's function with its arguments, as a `partial`. It travels through a pipe, so the
process never takes a model from the store.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from evenhand import collector
from evenhand.errors import EvenhandError, ModelError

_Result = TypeVar("_Result")
_STARTUP_PATIENCE = 60
_POLL = 0.15
# Windows ends every process of a console that is closed, so the worker gets a hidden one of its
# own. With DETACHED_PROCESS, a virtual environment's launcher would open a visible one.
_WINDOWS_FLAGS = ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW")


def detach(job: Callable[[], object], log: Path, at_work: Callable[[], bool]) -> None:
    """Start a job that outlives this process, and return once it is `at_work`."""
    flags = sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS)
    process = _start(job, log, start_new_session=True, creationflags=flags)
    deadline = time.monotonic() + _STARTUP_PATIENCE
    while time.monotonic() < deadline:
        ended = process.poll() is not None
        if at_work():
            return
        if ended:
            break
        time.sleep(_POLL)
    raise EvenhandError(f"The run's process did not start. Its log is {log}.")


def call(job: Callable[[], _Result], waiting: Callable[[], object]) -> _Result:
    """What the job returns. `waiting` is called meanwhile, and ends the job if it raises."""
    with tempfile.TemporaryDirectory(prefix="evenhand-", ignore_cleanup_errors=True) as folder:
        result, log = Path(folder, "result"), Path(folder, "log")
        # A job that is ended cannot remove its own files, which may hold patients' text.
        process = _start(partial(_keep, job, result), log, env=os.environ | {"TMPDIR": folder})
        try:
            while process.poll() is None:
                waiting()
                time.sleep(_POLL)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            # The log goes with the folder, so its last line is all that can be kept.
            last = log.read_text(encoding="utf-8", errors="replace").splitlines()[-1:]
            raise ModelError(" ".join(["The process ended before it had finished.", *last]))
        found = pickle.loads(result.read_bytes())
    if isinstance(found, ModelError):
        raise found
    return cast(_Result, found)


def _start(job: Callable[[], object], log: Path, **how: Any) -> subprocess.Popen[bytes]:
    command, order = [sys.executable, "-P", "-m", __name__], pickle.dumps(job)
    with log.open("wb") as out:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=out, stderr=out, **how)
    threading.Thread(target=process.communicate, args=[order], daemon=True).start()
    return process


def _keep(job: Callable[[], object], result: Path) -> None:
    try:
        found = job()
    except EvenhandError as error:
        found = ModelError(str(error))
    result.write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    collector.spare()
    pickle.load(sys.stdin.buffer)()
