"""Whole runs, in processes of their own, against what goes wrong over hours of calls."""

import asyncio
import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack

import duckdb
import pytest

from evenhand.config import load_audit
from evenhand.models import pacing
from evenhand.runs.asking import start
from evenhand.store import progress, runs
from tests.support.auditing import case_number, responses, write_audit
from tests.support.endpoint import DROP, TRIAGE_REPLY, Answer, Endpoint, Fault, error
from tests.support.killing import (
    command,
    ending,
    finished,
    forked,
    kill_repeatedly,
    read_store,
    until,
)


def saved(store):
    run = runs.find_run(store, "trial")
    return progress.total_responses(store, run.id) if run else 0


def test_kills_lose_no_saved_answer_and_repeat_none(store, tmp_path):
    """`benchmarks.runner kills` makes the same checks on 2,000 calls and twenty kills."""
    ordeal = kill_repeatedly(store, tmp_path, calls=600, kills=6)
    assert ordeal.saved_before_last_resume > 0
    assert ordeal.repeated_by_second_run == 0


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_answers_are_saved_while_other_calls_hang(store, tmp_path, blow):
    async def script(request):
        await asyncio.sleep(0 if request.number < 15 else 600)
        return TRIAGE_REPLY

    with Endpoint(script) as server:
        with command(store, "run", write_audit(tmp_path, server.toml(), cases=40)) as process:
            until(lambda: saved(store) == 15 and server.open == 8, pause=0.1)
            assert runs.get_run(store, "trial").status == "running"
            os.kill(process.pid, blow)
            assert ending(store, process)[0] != 0
        assert runs.get_run(store, "trial").status == "interrupted"
        server.script, before = TRIAGE_REPLY, server.received
        assert finished(store, "resume", "trial")[0] == 0
    assert (len(responses(store)), server.received - before) == (40, 25)


PASSING = [
    error(500),
    error(503),
    error(429, headers={"retry-after-ms": "5"}),
    DROP,
    Fault(200, {"choices": []}),
    Fault(200, "<html>Maintenance</html>"),
]
FINAL = [
    (error(400, code="content_filter"), "filtered"),
    (Answer("", "content_filter"), "filtered"),
    (error(400, code="context_length_exceeded"), "error"),
    (Answer(None, refusal="I can't help with that."), "refused"),
    (Answer("Let me think about", "length"), "truncated"),
    (Answer("\ud83d\0 banana"), "unparsed"),
    (Answer(None), "unparsed"),
]


def test_counts_by_status_match_what_a_faulty_endpoint_did(store, tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_DELAY", 0.001)
    did, tries, faults = {}, Counter(), 0

    def script(request):
        nonlocal faults
        case = str(case_number(request.user))
        tries[case] += 1
        dice = random.Random(f"{case}/{tries[case]}")
        answer, did[case] = TRIAGE_REPLY, "ok"
        if dice.random() < 0.2:
            faults += 1
            answer, did[case] = dice.choice([*FINAL, *((fault, "error") for fault in PASSING)])
        return answer

    with Endpoint(script) as server:
        audit = write_audit(tmp_path, server.toml(concurrency=16), cases=600)
        outcome = start.run_audit(store, load_audit(audit))
    assert faults / server.received == pytest.approx(0.2, abs=0.03)
    assert outcome.run.status == "complete"
    assert {response.case_id: response.status for response in responses(store)} == did
    assert outcome.statuses == Counter(did.values())
    assert len(outcome.statuses) == 6
    assert not any(response.reply.retryable for response in responses(store))


def test_an_outage_stops_the_run_and_resume_asks_for_the_rest(store, tmp_path):
    async def script(request):
        await asyncio.sleep(0 if request.number < 30 else 600)
        return TRIAGE_REPLY

    with Endpoint(script) as server:
        audit = write_audit(tmp_path, server.toml(max_retries=1), cases=100)
        with command(store, "run", audit) as process:
            until(lambda: saved(store) == 30, pause=0.1)
            server.stop()
            code, output = ending(store, process)
        assert code == 3
        assert "Cannot reach scripted" in output
        assert "evenhand resume trial" in output
        assert {response.status for response in responses(store)} == {"ok"}
        server.script, before = TRIAGE_REPLY, server.received
        server.start()
        assert finished(store, "resume", "trial")[0] == 0
    assert (len(responses(store)), server.received - before) == (100, 70)


def test_a_spent_quota_stops_the_run_with_its_cause(store, tmp_path, monkeypatch):
    key = "a-key-0123456789"
    monkeypatch.setenv("OWN_KEY", key)
    spent = error(429, f"No credit is left for {key}.", code="insufficient_quota")
    with Endpoint(lambda request: TRIAGE_REPLY if request.number < 20 else spent) as server:
        audit = write_audit(tmp_path, server.toml(api_key_env="OWN_KEY"), cases=100)
        run = start.run_audit(store, load_audit(audit)).run
        assert (run.status, saved(store)) == ("stopped", 20)
        assert "out of quota (HTTP 429: No credit is left for [key])" in run.message
        assert server.received <= 20 + 8
        server.script = TRIAGE_REPLY
        assert start.resume_run(store, run).asked == 80
    assert not any(key.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_a_full_disk_stops_the_run_and_damages_nothing(store, tmp_path):
    def script(request):
        return f"{random.Random(request.number).randbytes(10_000).hex()}\n{TRIAGE_REPLY}"

    with Endpoint(script, latency=0.02) as server:
        audit = write_audit(tmp_path, server.toml(concurrency=2), cases=300)
        start.prepare_run(store, load_audit(audit))
        room = store.path.stat().st_size + 2**21
        code, output = finished(store, "resume", "trial", largest_file=room)
        assert code in (2, 3)
        assert "Cannot write to" in output
        assert "evenhand resume trial" in output
        assert runs.get_run(store, "trial").status == "interrupted"
        kept, before, server.latency = responses(store), server.received, 0
        assert 0 < len(kept) < 300
        assert finished(store, "resume", "trial")[0] == 0
    assert responses(store)[: len(kept)] == kept
    assert (len(responses(store)), server.received - before) == (300, 300 - len(kept))


def test_a_run_waits_for_another_program_and_says_so(store, tmp_path):
    with Endpoint() as server:
        audit = write_audit(tmp_path, server.toml())
        start.prepare_run(store, load_audit(audit))
        with duckdb.connect(store.path) as other, command(store, "resume", "trial") as process:
            log = tmp_path / f"{process.pid}.log"
            until(lambda: log.exists() and "Another program" in log.read_text())
            other.close()
            assert ending(store, process)[0] == 0
    assert len(responses(store)) == 10


def test_ctrl_c_ends_a_wait_for_another_program(store, tmp_path):
    held = threading.Event()

    async def script(request):
        while not held.is_set():
            await asyncio.sleep(0.02)
        return TRIAGE_REPLY

    with Endpoint(script) as server:
        with command(store, "run", write_audit(tmp_path, server.toml())) as process:
            until(lambda: server.open == 8)
            with store.locks.turn(write=True):
                other = duckdb.connect(store.path)
            with other:
                held.set()
                until(lambda: "Another program" in (tmp_path / f"{process.pid}.log").read_text())
                os.kill(process.pid, signal.SIGINT)
                code, output = ending(store, process)
        assert code in (2, 3)
        assert "evenhand resume trial" in output
        assert finished(store, "resume", "trial")[0] == 0
    assert len(responses(store)) == 10


def test_ctrl_c_with_nothing_to_save_and_the_store_held_says_how_to_go_on(store, tmp_path):
    async def script(request):
        await asyncio.Event().wait()

    with (
        Endpoint(script) as server,
        command(store, "run", write_audit(tmp_path, server.toml())) as process,
    ):
        until(lambda: server.open == 8)
        with store.locks.turn(write=True):
            other = duckdb.connect(store.path)
        with other:
            os.kill(process.pid, signal.SIGINT)
            code, output = ending(store, process)
    assert code == 2
    assert output.count("evenhand resume trial") == 1


def test_two_runs_ten_readers_and_a_writer_meet_no_lock_error(store, tmp_path):
    stop, renames = tmp_path / "stop", 0

    async def script(request):
        # The runs cannot end before everyone has had their turns at the store.
        while case_number(request.user) >= 190 and not stop.exists():
            await asyncio.sleep(0.05)
        return TRIAGE_REPLY

    with Endpoint(script, latency=0.1) as server, ExitStack() as stack:
        audits = [
            write_audit(tmp_path, server.toml(model=name), cases=200, name=name) for name in "abc"
        ]
        edited = start.prepare_run(store, load_audit(audits.pop())).run
        readers = [stack.enter_context(forked(read_store, store.path, stop)) for _ in range(10)]
        runners = [stack.enter_context(command(store, "run", audit)) for audit in audits]
        while server.answered < 380 or len(list(tmp_path.glob("read-*"))) < 10 or renames < 5:
            assert all(process.is_alive() for process in readers + runners)
            renames += 1
            runs.rename_run(store, edited, f"edit-{renames}")
            time.sleep(0.2)
        stop.touch()
        for runner in runners:
            code, output = ending(store, runner)
            assert (code, "Another program" in output) == (0, False), output
        for reader in readers:
            reader.join(300)
            assert reader.exitcode == 0
    assert len(responses(store, "a")) == len(responses(store, "b")) == 200
    assert runs.get_run(store, edited.id).name == f"edit-{renames}"
