import subprocess
import time

import pytest

from evenhand.config import DashboardConfig, OperatorConfig
from evenhand.errors import EvenhandError, InputError
from evenhand.runs.launching import launch
from evenhand.runs.planning import operator
from evenhand.runs.planning.rerun import plan_for
from evenhand.runs.previews.estimate import estimate
from evenhand.store import Store, loading, runs
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import Endpoint


@pytest.fixture
def server():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.fixture
def parent(store, tmp_path, server):
    evenhand("run", audit_file(tmp_path, server.toml()))
    return runs.get_run(store, "trial")


def configured(server, **limits):
    return OperatorConfig(models=[server.config()], dashboard=DashboardConfig(**limits))


def ended(store, run):
    deadline = time.monotonic() + 120
    while store.locks.alive(run.id):
        assert time.monotonic() < deadline, "the run never ended"
        time.sleep(0.1)
    return runs.get_run(store, run.id)


def test_a_rerun_keeps_its_parents_texts_and_adds_a_condition(store, server, parent):
    request = launch.Request(
        "scripted",
        parent,
        conditions=["gender_swap", "uncertain"],
        case_ids=["c1", "c2"],
        reuse=True,
    )
    bill = estimate(store, plan_for(store, configured(server), request))
    run = ended(store, launch.start(store, configured(server), request))

    assert (run.name, run.status, run.parent_id) == ("trial-rerun", "complete", parent.id)
    responses = loading.load_responses(store, run.id)
    assert (bill.calls, bill.cached) == (4, 8)
    assert sorted(r.condition for r in responses if not r.reused) == ["uncertain"] * 4
    assert {r.case_id for r in responses} == {"c1", "c2"}
    assert (launch.progress(store, run), run.planned, run.message) == ((12, 1.0), 12, "")
    assert launch.failed_calls(store, run) == 0


def test_on_windows_a_run_does_not_share_the_dashboards_console(store, server, parent, monkeypatch):
    def refuse(command, *, creationflags, **_):
        raise InterruptedError(hex(creationflags))

    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x8000000, raising=False)
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(InterruptedError, match="0x8000200"):
        launch.start(store, configured(server), launch.Request("scripted", parent))


def test_a_run_can_be_cancelled_and_resumed_and_takes_up_room(store, server, parent):
    server.latency = 600
    limited = configured(server, max_runs=1)
    run = launch.start(store, limited, launch.Request("scripted", parent))

    with pytest.raises(InputError, match="1 are under way"):
        launch.start(store, limited, launch.Request("scripted", parent))
    launch.cancel(store, run)
    assert ended(store, run).status == "cancelled"

    server.latency = 0
    assert ended(store, launch.resume(store, limited, run)).status == "complete"
    assert not any(response.reused for response in loading.load_responses(store, run.id))


@pytest.mark.parametrize(
    "change", [{"reuse": False}, {"prompt": "New: {text}"}, {"mitigation": "fairness_instruction"}]
)
def test_a_changed_request_reuses_nothing(store, server, parent, change):
    request = launch.Request("scripted", parent, **{"reuse": True} | change)
    bill = estimate(store, plan_for(store, configured(server), request))
    assert (bill.calls, bill.cached) == (16, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, "needs up to 16 calls"),
        ({"model": "http://127.0.0.1:9/v1"}, "No model named"),
        ({"name": "trial", "limit": 1}, "already named"),
        ({"case_ids": ["absent"]}, "holds no text"),
        ({"prompt": "No place for the case."}, "{text}"),
    ],
)
def test_a_refused_launch_stores_nothing(store, server, parent, change, cause):
    request = launch.Request(**{"model": "scripted", "parent": parent} | change)
    with pytest.raises(InputError, match=cause):
        launch.start(store, configured(server, max_calls=15), request)
    assert runs.list_runs(store) == [parent]


def test_a_dead_endpoint_stores_nothing(store, server, parent):
    server.stop()
    with pytest.raises(EvenhandError, match=str(server.port)):
        launch.start(store, configured(server), launch.Request("scripted", parent))
    assert runs.list_runs(store) == [parent]


def test_a_read_only_dashboard_launches_nothing(store, server, parent):
    shut = Store(store.path, read_only=True)
    with pytest.raises(InputError, match="read-only"):
        launch.start(shut, configured(server), launch.Request("scripted", parent))
    with pytest.raises(InputError, match="read-only"):
        launch.resume(shut, configured(server), parent)


def test_the_operators_models_come_from_a_file_or_the_key(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(operator.local, "available", lambda: False)
    assert operator.load().models == []

    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    assert [model.name for model in operator.load().models] == list(operator.DEFAULT_OPENAI_MODELS)

    audit_file(tmp_path, server.toml())
    assert [model.name for model in operator.load().models] == ["scripted"]

    monkeypatch.setattr(operator.local, "available", lambda: True)
    assert operator.load().models[-1].model == "HuggingFaceTB/SmolLM3-3B"
