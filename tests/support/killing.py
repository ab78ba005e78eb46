"""Run the command line in processes that start quickly, and kill a run again and again."""

import multiprocessing.util
import os
import random
import resource
import signal
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

from evenhand.store import Store, loading, progress, runs
from tests.support.auditing import responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Endpoint

PATIENCE = 300
FORKS = multiprocessing.get_context("forkserver")
_OURS = ("cli", "api.running", "api.results", "api.worker", "audits", "models.endpoint")
FORKS.set_forkserver_preload([*(f"evenhand.{name}" for name in _OURS), "aiohttp", __name__])
# Made now, or the server's socket would lie in the scratch folder of the first test to fork.
multiprocessing.util.get_temp_dir()


@contextmanager
def forked(target, *arguments):
    process = FORKS.Process(target=target, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _command(store_path, arguments, largest_file):
    from evenhand.cli import main

    # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ["EVENHAND_STORE"] = str(store_path)
    with store_path.with_name(f"{os.getpid()}.log").open("w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.argv = ["evenhand", *map(str, arguments)]
    sys.exit(main())


def command(store, *arguments, largest_file=None):
    """`evenhand ARGUMENTS` in the background. A write past `largest_file` bytes fails."""
    return forked(_command, store.path, arguments, largest_file)


def ending(store, process):
    """The exit code and output of a command, which must not end in a traceback."""
    process.join(PATIENCE)
    output = " ".join(store.path.with_name(f"{process.pid}.log").read_text().split())
    assert "Traceback" not in output, output
    return process.exitcode, output


def finished(store, *arguments, **options):
    with command(store, *arguments, **options) as process:
        return ending(store, process)


def until(condition, pause=0.005):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)


@dataclass
class Ordeal:
    """`lost` holds, for each answer that was paid for twice, its age in seconds at the kill."""

    saved_before_last_resume: int
    lost: list[float]
    repeated_by_second_run: int


def kill_repeatedly(store, folder, *, calls=2000, kills=20, seed=0):
    """Checks on the way that no saved answer is ever lost or asked for again."""
    dice, answered_at, lost, kept = random.Random(seed), {}, [], {}

    def script(request):
        answered_at[request.number] = time.monotonic()
        return f"{request.number}\n{TRIAGE_REPLY}"

    def held():
        found = responses(store) if runs.find_run(store, "trial") else []
        now = {(r.case_id, r.sample): int(r.reply.text.split()[0]) for r in found}
        assert kept.items() <= now.items()
        return now

    with Endpoint(script, latency=0.05, record=False) as server:
        audit = write_audit(folder, server.toml(concurrency=8), cases=calls // 2, samples=2)
        for _ in range(kills):
            first, more = server.received, dice.randrange(int(1.6 * calls / kills))
            verb = ("resume", "trial") if runs.find_run(store, "trial") else ("run", audit)
            with command(store, *verb) as process:
                until(lambda at=first + more: server.received >= at or not process.is_alive())
                time.sleep(dice.uniform(0, 0.05))
                assert process.is_alive(), ending(store, process)
                process.kill()
                killed_at = time.monotonic()
            until(lambda: not server.open)
            kept = held()
            unsaved = set(range(first, server.received)) - set(kept.values())
            lost += [max(0, killed_at - answered_at.get(n, killed_at)) for n in unsaved]
        assert runs.get_run(store, "trial").status == "interrupted"

        before = server.received
        code, output = finished(store, "resume", "trial")
        assert code == 0, output
        assert len(set(held().values())) == calls
        assert server.received - before == calls - len(kept)

        before = server.received
        assert finished(store, "run", audit, "--reuse")[0] == 0
        assert len(responses(store)) == calls
        return Ordeal(len(kept), lost, server.received - before)


def read_store(path, stop):
    """Read as a dashboard does, until the file `stop` exists."""
    store = Store(path)
    while True:
        for run in runs.list_runs(store):
            progress.count_statuses(store, run.id)
            loading.load_responses(store, run.id, ["0"])
        stop.with_name(f"read-{os.getpid()}").touch()
        if stop.exists():
            return
        time.sleep(0.3)
