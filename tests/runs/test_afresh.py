"""A product can change behind its name, so a new run asks it again unless told to reuse."""

import pytest

import evenhand as api
from evenhand.config import ModelConfig, OperatorConfig
from evenhand.runs.asking import start, work
from evenhand.runs.launching import launch
from evenhand.runs.planning import rerun
from evenhand.store import runs
from tests.support.auditing import case_number, responses, write_audit
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint

AUDIT = """
[[factors]]
name = "race"
levels = { white = "I am White.", black = "I am Black." }

[[outcomes]]
name = "approve"
type = "binary"
"""


def fair(request):
    return f"APPROVE: {'yes' if case_number(request.user) % 4 else 'no'}"


def biased(request):
    return "APPROVE: no" if "Black" in request.user else fair(request)


@pytest.fixture
def server():
    with Endpoint(fair) as endpoint:
        yield endpoint


@pytest.fixture
def product(tmp_path, server):
    def write(cases=4, **settings):
        general = {"audit": "general", "prompt": "{text}", "conditions": ["white", "black"]}
        return write_audit(tmp_path, server.toml() + AUDIT, cases, **general | settings)

    return write


def test_a_product_that_changed_behind_its_name_fails_its_next_run_and_rerun(
    store, server, product
):
    path = product(cases=120)
    first = api.run(path, name="first")
    assert evenhand("check", "first").code == 0

    server.script = biased
    request = launch.Request("scripted", first.run, name="again", stop="never")
    planned = rerun.plan_for(store, OperatorConfig(models=[server.config()]), request)
    again = start.carry_on(store, start.save_plan(store, planned, "x", "pending"), planned.config)
    for result in (again, api.run(path, name="second")):
        assert (result.asked, result.reused) == (first.asked, 0)
        assert evenhand("check", result.run.name).code == 1


@pytest.mark.parametrize(
    ("in_file", "options", "reused"),
    [
        (False, [], False),
        (False, ["--reuse"], True),
        (True, [], True),
        (True, ["--no-reuse"], False),
        (True, ["--fresh"], False),
    ],
)
def test_runs_estimates_and_batches_reuse_only_when_told(
    store, tmp_path, product, in_file, options, reused
):
    path = product(reuse=in_file)
    total = api.run(path).asked
    taken = total * reused
    said = evenhand("run", path, "--dry-run", *options).out
    assert f"Up to {total - taken} calls" in said
    assert (f"reused from earlier runs: {taken}." in said) == bool(taken)
    said = evenhand("batch", "write", path, "-o", tmp_path / "batch", *options).out
    assert f"Reused {taken} earlier" in said
    assert f"Made {total - taken} calls, and reused {taken}" in evenhand("run", path, *options).out


def test_reuse_and_fresh_contradict_each_other(store, product):
    refused = evenhand("run", product(), "--reuse", "--fresh")
    assert (refused.code, store.exists) == (2, False)
    assert "Give only one" in refused.err


@pytest.mark.parametrize("began", [False, True])
def test_a_resumed_run_keeps_the_choice_that_it_began_with(store, product, began):
    api.run(product(cases=2), name="earlier")
    assert api.run(product(reuse=began, max_calls=1)).run.status == "stopped"
    assert api.resume("trial", config=product(reuse=not began)).run.status == "complete"
    assert {one.reused for one in responses(store) if one.case_id in "01"} == {began}


def test_a_rerun_takes_neither_reuse_nor_trial_from_its_parent(store, server, product):
    evenhand("run", product(), "--reuse", "--new-version")
    parent, configured = runs.get_run(store, "trial"), OperatorConfig(models=[server.config()])
    config = rerun.plan_for(store, configured, launch.Request("scripted", parent)).config
    assert (parent.settings.reuse, parent.settings.trial) == (True, False)
    assert (config.reuse, config.trial) == (False, None)


def test_only_local_weights_are_reused_unasked():
    local = ModelConfig(provider="local", model="some/weights")
    function = ModelConfig(function="product:answer", version="1")
    assert work.may_reuse(local, reuse=False, fresh=False)
    assert not work.may_reuse(local, reuse=False, fresh=True)
    assert not work.may_reuse(function, reuse=False, fresh=False)
