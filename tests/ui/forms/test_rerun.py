"""The sidebar's Re-run, against a scripted endpoint. Each run has a real process."""

import asyncio
import time
from dataclasses import replace

import pytest

from evenhand.audits.mitigation import FAIRNESS_INSTRUCTION
from evenhand.config import OperatorConfig
from evenhand.errors import InputError
from evenhand.models import local
from evenhand.records import Case
from evenhand.run_state import RunState
from evenhand.runs.asking.start import save_plan
from evenhand.runs.planning import rerun, settings
from evenhand.runs.planning.operator import load as load_operator
from evenhand.runs.previews import estimate
from evenhand.schedule import Round, Schedule
from evenhand.store import loading, runs, writing
from tests.support.advice import advised
from tests.support.endpoint import TRIAGE_REPLY, Endpoint, error, free_port
from tests.support.pages import render, text_of
from tests.support.settings import configured


@pytest.fixture(autouse=True)
def _no_local_model(monkeypatch, tmp_path):
    monkeypatch.setattr(local, "available", lambda: False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parent(store):
    return advised(store, {f"p{n:02}": ("Y", {"m": "Y N"}) for n in range(12)}, samples=1)


@pytest.fixture
def endpoint(tmp_path):
    with Endpoint() as server:
        (tmp_path / "evenhand.toml").write_text(server.toml(input_price=1000, output_price=1000))
        yield server


class Panel:
    """The opened panel. AppTest forgets an open expander, so each step opens it again."""

    def __init__(self, store, page="overview", **query):
        self.at = render(page, store, **query)
        self.step()

    def step(self):
        self.at.session_state["rerun.open"] = True
        self.at.run()
        assert not self.at.exception, self.at.exception

    def control(self, label):
        named = (node for node in self.at.sidebar if getattr(node, "label", "").startswith(label))
        return next(node for node in named if hasattr(node, "set_value"))

    def set(self, label, value):
        self.control(label).set_value(value)
        self.step()

    def text(self):
        return " ".join(text_of(self.at.sidebar).split())


def wait_until(done):
    deadline = time.monotonic() + 120
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def ended(store, name="advice-rerun"):
    wait_until(lambda: runs.get_run(store, name).status not in ("running", "pending"))
    return runs.get_run(store, name)


def test_with_no_model_it_says_how_to_add_one(store, parent):
    text = Panel(store).text()
    assert "No model is configured" in text
    assert "OPENAI_API_KEY" in text


def test_the_bill_follows_the_choices_and_nothing_is_sent(store, parent, endpoint):
    panel = Panel(store, "cases")
    assert "Up to 24 calls on 12 cases" in panel.text() and "reused" not in panel.text()
    assert ", for about $" in panel.text()
    panel.set("Cases", "screen")
    assert "Up to 20 calls on 10 cases" in panel.text()
    panel.set("Cases", "listed")
    panel.set("Versions of each case", ["uncertain", "colorful"])
    panel.set("Replies", 2)
    assert "Up to 72 calls on 12 cases" in panel.text()
    assert not endpoint.received
    assert endpoint.url not in panel.text()


def test_a_rerun_keeps_its_parent_prompt_and_mitigation_and_may_be_reused(store, parent, endpoint):
    def chosen():
        panel = Panel(store, run="advice")
        panel.set("How many", 3)
        panel.set("Mitigation", "fairness_instruction")
        panel.set("Prompt", "Triage this. {text}")
        return panel

    chosen().set("Start", True)
    run = ended(store)
    assert (run.status, run.parent_id) == ("complete", parent.id)
    assert len(endpoint.requests) == len(loading.load_responses(store, run.id)) == 6
    assert all(each.user.startswith("Triage this. I am") for each in endpoint.requests)
    assert all(FAIRNESS_INSTRUCTION in each.system for each in endpoint.requests)

    again = chosen()
    assert "Up to 6 calls" in again.text() and "reused from" not in again.text()
    again.set("Earlier answers", "reuse")
    assert "Up to 0 calls" in again.text() and "reused from earlier runs: 6." in again.text()


@pytest.mark.parametrize("trial", [True, False])
def test_a_rerun_takes_a_name_and_is_a_trial_or_a_version(store, parent, endpoint, trial):
    panel = Panel(store)
    assert panel.control("This run is").value is True
    panel.set("Name", " spring release ")
    panel.set("This run is", trial)
    panel.set("Product", parent.product.upper())
    panel.set("Start", True)
    run = ended(store, "spring release")
    assert (run.trial, run.product) == (trial, parent.product)
    assert "This run is" not in panel.text()


def test_a_finished_runs_failed_calls_can_be_asked_again(store, parent, endpoint, tmp_path):
    (tmp_path / "evenhand.toml").write_text(endpoint.toml(max_retries=0))
    endpoint.script = lambda request: error(500) if request.number < 2 else TRIAGE_REPLY
    Panel(store).set("Start", True)
    run = ended(store)
    panel = Panel(store, run=run.name)
    assert "2 calls of this run failed" in panel.text()
    panel.set("Resume", True)
    ended(store)
    assert endpoint.received == 24 + 2
    assert "of this run failed" not in Panel(store, run=run.name).text()


def test_a_cancelled_run_resumes_where_it_stopped(store, parent, endpoint):
    async def stall(request):
        await asyncio.sleep(0 if request.number < 5 else 600)
        return TRIAGE_REPLY

    endpoint.script = stall
    panel = Panel(store)
    panel.set("Start", True)
    run = runs.get_run(store, "advice-rerun")
    wait_until(lambda: len(loading.load_responses(store, run.id)) == 5)
    panel.step()
    assert panel.at.sidebar.get("progress")[0].proto.text == "5 of 24 answers"
    panel.set("Cancel", True)
    assert "Cancelling" in panel.text() or "Unfinished: cancelled" in panel.text()
    assert ended(store).status == "cancelled"

    endpoint.script = TRIAGE_REPLY
    panel = Panel(store, run="advice")
    assert "Unfinished: cancelled" in panel.text()
    panel.set("Resume", True)
    assert ended(store).status == "complete"
    assert endpoint.answered == len(loading.load_responses(store, run.id)) == 24


def test_a_run_over_the_operators_cap_cannot_start(store, parent, endpoint, tmp_path):
    (tmp_path / "evenhand.toml").write_text(endpoint.toml() + "[dashboard]\nmax_calls = 10")
    panel = Panel(store)
    assert "The limit here is 10 calls" in panel.text()
    assert panel.control("Start").disabled
    panel.set("How many", 5)
    assert not panel.control("Start").disabled


def test_a_prompt_without_the_case_is_explained(store, parent, endpoint):
    panel = Panel(store)
    panel.set("Prompt", "Triage this.")
    (error,) = panel.at.sidebar.error
    assert "text" in error.value
    assert "Start" not in panel.text()


def test_a_dead_endpoint_gives_one_message_and_no_run(store, parent, tmp_path):
    table = Endpoint(port=free_port()).toml(max_retries=0)
    (tmp_path / "evenhand.toml").write_text(table)
    panel = Panel(store)
    panel.set("Start", True)
    assert len(panel.at.sidebar.error) == 1
    assert [run.name for run in runs.list_runs(store)] == ["advice"]


def test_a_rerun_remembers_that_its_cases_were_picked(store, parent):
    operator = OperatorConfig(models=[{"name": "m", "function": "never:asked"}])

    def picked(of=parent, **chosen):
        return rerun.plan_for(store, operator, rerun.Request("m", of, **chosen)).picked

    assert picked(case_ids=["p01", "p02"])
    assert picked(configured(parent, picked=True))
    assert not picked(limit=2)
    assert not picked(case_ids=[f"p{n:02}" for n in range(12)])


def test_compare_says_that_a_small_rerun_is_no_test_and_offers_the_full_one(
    store, parent, endpoint
):
    panel = Panel(store)
    panel.set("How many", 3)
    panel.set("Mitigation", "fairness_instruction")
    panel.set("System", "Be brief.")
    panel.set("Start", True)
    small = ended(store)
    at = render("compare", store, run=small.name)
    assert "3 cases cannot retest what 'advice' showed" in text_of(at)
    assert "neither run shows" not in text_of(at)
    for step in (lambda: None, lambda: at.button(key="rerun.full.start").click()):
        step()
        at.session_state["rerun.full.open"] = True
        assert not at.run().exception
    full = ended(store, "advice-rerun-2")
    assert (full.parent_id, full.state.picked, full.planned) == (parent.id, False, 24)
    assert (full.settings.mitigation, full.settings.system) == (
        "fairness_instruction",
        "Be brief.",
    )


@pytest.mark.parametrize("role", settings.HELPERS)
def test_a_helper_model_is_the_operators_and_never_the_parents(store, parent, role):
    stored = {role: {"name": "stored", "function": "never:run"}}
    request = rerun.Request("m", configured(parent, **stored))
    for own in (None, {"name": "own", "function": "never:asked"}):
        operator = OperatorConfig(models=[{"name": "m", "function": "never:asked"}], **{role: own})
        if role == "patient" and not own:
            with pytest.raises(InputError, match=r"Add a \[patient\]"):
                rerun.plan_for(store, operator, request)
            continue
        used = getattr(rerun.plan_for(store, operator, request).config, role)
        assert used == (None if role == "judge" else getattr(operator, role))


def test_the_two_reports_have_different_file_names(store, parent, monkeypatch):
    names = []
    monkeypatch.setattr(
        "streamlit.download_button", lambda *_, file_name, **__: names.append(file_name)
    )
    render("data", store).toggle(key="sidebar.report_text").set_value(False).run()
    assert [name for name in names if name.endswith(".html")] == [
        "advice-report.html",
        "advice-report-no-patient-text.html",
    ]


def test_a_large_run_stops_when_settled_unless_told_not_to(store, endpoint):
    large = advised(store, {f"p{n}": ("Y", {"m": "Y N"}) for n in range(400)}, samples=1)
    panel = Panel(store)
    assert "Stop once" not in panel.text()
    panel.set("How many", 400)
    panel.set("Replies", 3)
    assert "Up to 2,400 calls" in panel.text() and "if the model is fair" in panel.text()
    panel.set("Stop once", False)
    assert "if the model is fair" not in panel.text() and panel.control("Start").disabled

    picked = rerun.Request("scripted", large, case_ids=[f"p{n}" for n in range(399)], samples=9)
    assert rerun.plan_for(store, load_operator(), picked).config.stop == "never"


def test_a_rerun_writes_the_variants_that_a_stopped_parent_never_reached(store, parent, endpoint):
    stopped = replace(parent, state=RunState(schedule=Schedule((Round(12, 1),), 0.05, {})))
    writing.add_records(store, parent.id, cases=[Case("late", "I have a cough.")])

    def planned(**chosen):
        request = rerun.Request("scripted", stopped, **chosen)
        return rerun.plan_for(store, load_operator(), request)

    assert "late" not in [case.id for case in planned(limit=12).cases]
    assert len(planned(limit=12).variants) == 24
    assert estimate.estimate(store, planned(samples=1)).calls == 26


def test_a_rerun_belongs_to_its_parents_product_or_the_one_named(store, parent, endpoint):
    for named, product in (("", parent.product), ("Portal", "Portal")):
        request = rerun.Request("scripted", parent, product=named)
        planned = rerun.plan_for(store, load_operator(), request)
        assert save_plan(store, planned, runs.new_id(), "pending").product == product
