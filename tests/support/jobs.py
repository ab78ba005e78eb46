"""Give a page's job a process whose libraries are loaded already, which saves two seconds.

`tests/runs/` and the browser's tests start theirs as the product does.
"""

import os
import pickle
import sys
import tempfile
from types import ModuleType

from evenhand import collector
from tests.support.killing import FORKS


class Job:
    """Stands in for `apart._start`, and for the `Popen` that it returns."""

    def __init__(self, job, log, env=os.environ, **_):
        arguments = pickle.dumps(job), log, dict(env)
        self._process = FORKS.Process(target=_work, args=arguments, daemon=True)
        # While a page runs, its script stands in for __main__, which the new process would run.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self._process.start()
        finally:
            sys.modules["__main__"] = script
        self.kill, self.wait = self._process.kill, self._process.join

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)


def _work(order, log, env):
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    with log.open("wb") as out:
        os.dup2(out.fileno(), 1)
        os.dup2(out.fileno(), 2)
    collector.spare()
    pickle.loads(order)()
