"""What a run pays for: reuse of earlier answers, changed models, and the limits on its bill."""

import re
import sys
from datetime import timedelta

import pytest

from evenhand.store import progress, rows, runs
from tests.support.auditing import responses, write_audit
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import TRIAGE_REPLY, Endpoint, error

SWAP = 'reuse = true\nconditions = ["gender_swap"]\nsamples = 2'
SWAP_AND_CONTROL = 'reuse = true\nconditions = ["gender_swap", "control"]\nsamples = 2'


@pytest.fixture
def server():
    with Endpoint() as endpoint:
        yield endpoint


def test_one_more_condition_costs_one_condition_and_fresh_asks_again(tmp_path, server, monkeypatch):
    with monkeypatch.context() as earlier:
        then = rows.now() - timedelta(days=40, hours=1)
        earlier.setattr(rows, "now", lambda: then)
        evenhand("run", audit_file(tmp_path, server.toml(), top=SWAP))
    path = audit_file(tmp_path, server.toml(), top=SWAP_AND_CONTROL)
    second = evenhand("run", path)
    assert (second.code, server.received) == (0, 16 + 8)
    assert "Made 8 calls, and reused 16 earlier answers" in second.out
    assert "40 days old" in second.out
    # An answer that is reused twice is no younger for it.
    assert "to 40 days old" in evenhand("run", path).out
    assert "Made 24 calls, and reused 0" in evenhand("run", path, "--fresh").out


def test_a_pair_answered_by_two_versions_is_a_warning(tmp_path, server):
    assert "Warning" not in evenhand("run", audit_file(tmp_path, server.toml(), top=SWAP)).err
    server.version = "scripted-2"
    path = audit_file(tmp_path, server.toml(), top=SWAP_AND_CONTROL)
    warned = evenhand("run", path).err
    assert "different versions of it (16 from scripted-1, 8 from scripted-2)" in warned
    assert "Warning" not in evenhand("run", path, "--fresh").err
    assert "Warning" not in evenhand("run", path).err


def test_new_cases_reveal_that_reused_answers_are_an_older_versions(store, tmp_path, server):
    evenhand("run", write_audit(tmp_path, server.toml(), cases=3))
    evenhand("run", write_audit(tmp_path, server.toml(), cases=4, reuse=True))
    assert progress.mixed_versions(store, runs.get_run(store, "trial").id) == []
    server.version = "scripted-2"
    warned = evenhand("run", write_audit(tmp_path, server.toml(), cases=5, reuse=True)).err
    assert "different versions of it (4 from scripted-1, 1 from scripted-2)" in warned


def test_an_error_is_explained_at_once_and_never_reused(store, tmp_path, server):
    refusal = error(400, "The gateway refuses this text.")
    server.script = lambda request: (
        refusal if re.search("Message [1-9]", request.user) else TRIAGE_REPLY
    )
    path = write_audit(tmp_path, server.toml(), cases=4)
    assert evenhand("run", path).err.count("The gateway refuses this text") == 1
    server.script = TRIAGE_REPLY
    assert "Made 3 calls, and reused 1" in evenhand("run", path, "--reuse").out
    assert {response.status for response in responses(store)} == {"ok"}


@pytest.mark.parametrize("kind", ["def", "async def"])
def test_a_functions_answers_are_reused_only_under_one_version(store, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(sys, "path", list(sys.path))
    module = f"product_{kind.replace(' ', '_')}"
    (tmp_path / f"{module}.py").write_text(f"{kind} answer(prompt):\n    return {TRIAGE_REPLY!r}")

    def said(version):
        model = f'[[models]]\nfunction = "{module}:answer"\nversion = "{version}"'
        return evenhand("run", write_audit(tmp_path, model, cases=2, reuse=True)).out

    assert ["Made 2 calls" in said(v) for v in ("", "", "1", "1", "2")] == [1, 1, 1, 0, 1]
    assert {(r.status, r.reply.version) for r in responses(store)} == {("ok", "2")}


def test_max_calls_stops_at_its_number_and_each_resume_gets_as_many(store, tmp_path, server):
    first = evenhand("run", write_audit(tmp_path, server.toml(), cases=7, samples=3, max_calls=7))
    assert (first.code, server.received, len(responses(store))) == (3, 7, 7)
    assert "Reached max_calls (7)" in first.err
    assert runs.get_run(store, "trial").status == "stopped"
    assert [evenhand("resume", "trial").code for _ in range(2)] == [3, 0]
    assert server.received == len(responses(store)) == 21


@pytest.mark.parametrize("supports_n", [False, True])
def test_max_cost_holds_for_replies_far_longer_than_foreseen(store, tmp_path, server, supports_n):
    # Each reply is 1,000 tokens, and so costs 1.
    server.script = "hm " * 994 + TRIAGE_REPLY
    server.latency, server.supports_n = 0.02, supports_n
    model = server.toml(concurrency=32, input_price=0, output_price=1000)
    first = evenhand("run", write_audit(tmp_path, model, cases=10, samples=3, max_cost=10.5))
    assert (first.code, server.answered) == (3, 10)
    assert "costing about 10," in first.out
    assert "max_cost (10.5)" in first.err
    write_audit(tmp_path, model, cases=10, samples=3, max_cost=20)
    assert evenhand("resume", "trial").code == 0
    assert server.answered == len(responses(store)) == 30


def test_max_cost_does_not_stop_a_run_that_fits_it(tmp_path, server):
    # A reply is foreseen to cost 36 and costs 6, so the open calls hold back more than they need.
    server.latency = 0.02
    model = server.toml(concurrency=32, input_price=0, output_price=1_000_000)
    assert evenhand("run", write_audit(tmp_path, model, cases=20, max_cost=160)).code == 0
