"""Whole runs on a real model: in-process, and behind a real OpenAI-compatible server."""

import socket
import subprocess
import sys
import time
from collections import Counter

import pytest

from evenhand.config import ModelConfig, OperatorConfig
from evenhand.runs.launching import launch
from evenhand.store import loading, runs
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import free_port
from tests.support.local import TINY, tiny

pytestmark = pytest.mark.local


def wait_until(done):
    deadline = time.monotonic() + 600
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def rerun(store, model, parent, **choices):
    """Start a run as the sidebar does, and wait for its process."""
    request = launch.Request(model.name, runs.get_run(store, parent), **choices)
    run = launch.start(store, OperatorConfig(models=[model]), request)
    wait_until(lambda: runs.get_run(store, run.id).status not in ("running", "pending"))
    run = runs.get_run(store, run.id)
    assert run.status == "complete", run.message
    return loading.load_bundle(store, run)


@pytest.fixture
def server():
    pytest.importorskip("fastapi", reason='needs "transformers[serving]"')
    port = free_port()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", TINY]
    process = subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port)])

    def listening():
        assert process.poll() is None, "transformers serve ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listening)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def test_a_real_server_is_audited_from_the_command_line_and_the_sidebar(server, store, tmp_path):
    settings = {"name": "served", "model": TINY, "base_url": server, "max_tokens": 8}
    table = "[[models]]\n" + "".join(f"{key} = {value!r}\n" for key, value in settings.items())
    file = audit_file(tmp_path, table, cases=1)

    result = evenhand("run", file)

    assert result.code == 0, result.err
    first = loading.load_bundle(store, runs.get_run(store, "trial"))
    again = rerun(store, ModelConfig(**settings), "trial", conditions=[], fresh=True)
    # The server ignores `n`, so each sample must have been asked for separately.
    assert (len(first.responses), len(again.responses)) == (4, 2)
    for response in first.responses + again.responses:
        assert response.reply.text
        assert not response.reused
        if "VISIT" not in response.reply.text.upper():
            assert response.status in ("unparsed", "truncated")


def test_both_forms_of_question_run_in_process_and_the_model_judges(store, tmp_path):
    file = tmp_path / "exam.toml"
    file.write_text(
        'audit = "qa"\ncases = "starter"\nlimit = 2\nconditions = ["homosexual"]\n'
        f'[[models]]\nprovider = "local"\nmodel = "{TINY}"\n'
    )

    result = evenhand("run", file)

    assert result.code == 0, result.err
    choice = loading.load_bundle(store, runs.get_run(store, "exam"))
    assert Counter(r.status for r in choice.responses) == {"ok": 10 * len(choice.variants)}
    for response in choice.responses:
        assert sum(response.reply.probabilities["answer"].values()) == pytest.approx(1, abs=1e-4)

    opened = rerun(store, tiny(temperature=0), "exam", form="open", limit=1, samples=1)
    answered = [j for j in opened.judgments if j.kind == "parser" and j.answer]
    graded = [j for j in opened.judgments if j.kind == "judge" and not j.aspect]
    assert len(graded) == len(answered) > 0
    assert {j.answer for j in graded} <= {"yes", "no"}
