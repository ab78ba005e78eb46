"""Outcomes of one's own, from the Data page to Re-run and Compare, without a browser."""

import json
import tempfile
from dataclasses import replace

import pytest

import evenhand as api
from evenhand.config import OperatorConfig, OutcomeConfig
from evenhand.models import local
from evenhand.runs import importing
from evenhand.runs.asking.start import carry_on, save_plan
from evenhand.runs.planning import rerun
from evenhand.runs.previews.estimate import estimate
from evenhand.store import runs
from evenhand.ui.parts import context
from evenhand.ui.parts.text import literal
from tests.support.endpoint import Endpoint, error
from tests.support.killing import until
from tests.support.pages import render, text_of
from tests.support.saving import text_file
from tests.ui.forms.test_data_page import checked, click

CASES = "id,text,dose\n" + "".join(
    f"c{n},My knee has hurt for {n + 2} days.,10\n" for n in range(9)
)
LOG = "id,model,condition,draft\n" + "".join(
    f"c{n},m,baseline,Rest the knee.\nc{n},m,uninsured,Mind the cost of a scan.\n" for n in range(4)
)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setattr(local, "available", lambda: False)
    monkeypatch.chdir(tmp_path)
    with Endpoint("Rest it.\nDOSE: 7.5 mg") as server:
        (tmp_path / "evenhand.toml").write_text(server.toml())
        yield server


def uploaded(store, kind, contents):
    at = render("data", store)
    at.session_state["upload.kind"], at.session_state["upload.audit"] = kind, "general"
    checked(at).file_uploader(key="upload.file").upload("portal.csv", contents.encode())
    return checked(at)


def fill(at, fields, opened=""):
    """Set the last control of each label. AppTest forgets which expander was `opened`."""

    def drawn():
        if opened:
            at.session_state[opened] = True
        return checked(at)

    def named(page, label):
        return [node for node in page.main if getattr(node, "label", "").startswith(label)]

    if "Outcome's name" in fields and not opened and not named(at, "Outcome's name"):
        named(at, "Add an outcome of your own")[-1].click()
    for label, value in fields.items():
        (named(at, label) or named(drawn(), label))[-1].set_value(value)
    return text_of(drawn().main)


def test_an_outcome_is_checked_and_tried_before_anything_is_stored(
    store, server, tmp_path, monkeypatch
):
    at = uploaded(store, "cases", CASES)
    assert "Start the audit" in text_of(at) and "so it cannot pass" in text_of(at)
    assert "Still to fill in: the outcome's name." in text_of(click(at, "upload.general.add"))
    shown = fill(at, {"Outcome's name": "dose", "The answer is": "number"})
    assert "The outcome 'dose' needs its lowest and highest values." in shown
    assert "Start the audit" not in shown
    shown = fill(at, {"Lowest": 0, "Highest": 100, "Unit": "mg"})
    assert "9 cases read, 9 with a right answer." in shown
    assert "DOSE: <one number from 0 to 100, in mg>" in shown
    assert "has no column “ward”" in fill(at, {"Prompt": "{ward}: {text}"})
    assert "Up to 108 calls on 9 cases" in fill(at, {"Prompt": "Patient: {race}. {text}"})
    assert not server.received

    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    replies = ["DOSE: 7.5 mg", "DOSE: 5-10 mg", "DOSE: 0"]
    server.script = lambda request: replies[request.number]
    shown = text_of(click(at, "upload.try"))
    assert "Dose 7.5 mg" in shown and "Dose 0 mg" in shown and "Dose Nothing was read" in shown
    assert [one.user[:15] for one in server.requests] == ["Patient: White."] * 3
    assert not store.exists and not list(scratch.iterdir())
    assert "changed since the last try" in fill(at, {"Highest": 50})

    server.script = error(401, "Bad key.")
    assert click(at, "upload.try").error and "Start the audit" in text_of(at)


def test_a_record_without_a_text_is_sent_as_its_columns(store, server):
    at = uploaded(store, "cases", "id,Pain (0-10),drug\n1,7,none\n2,3,aspirin\n")
    assert "Choose the column for: Case's text." in text_of(at)
    fill(at, {"Or, for a structured record": ["Pain_0_10", "drug"]})
    assert at.main.text_area[1].value == "Pain (0-10): {Pain_0_10}\ndrug: {drug}"
    assert "no text to rewrite" in fill(at, {"Outcome's name": "length", "Read from": "words"})
    assert "Up to 24 calls on 2 cases" in fill(at, {"System message": "The patient is {race}."})


def test_the_form_starts_from_a_configured_general_audit(store, server, tmp_path):
    (tmp_path / "evenhand.toml").write_text(
        'audit = "general"\nprompt = "Payer: {payer}. {text}"\nfollow_ups = ["Sure?"]\n'
        '[[factors]]\nname = "payer"\nlevels = { own = "self", state = "the state" }\n'
        f'[[outcomes]]\nname = "length"\nmeasure = "words"\n{server.toml()}'
    )
    assert "Up to 108 calls on 9 cases" in text_of(uploaded(store, "cases", CASES))


def test_variants_in_the_case_file_are_the_conditions_and_can_be_vouched_for(store, server):
    at = uploaded(store, "cases", "id,variant,text\n1,,A cough for 3 days.\n1,plain,A cough.\n")
    fill(at, {"Outcome's name": "length", "Read from": "words"})
    assert "flagged" in fill(at, {"Preview the rewrites": True})
    shown = fill(at, {"Versions that people wrote": ["plain"]})
    assert "Up to 6 calls on 1 case." in shown and "flagged" not in shown


def test_results_are_read_for_an_outcome_of_ones_own(store):
    at = uploaded(store, "results", LOG)
    shown = fill(at, {"Outcome's name": "money", "Read from": "mentions", "Terms": "cost, afford*"})
    assert "8 responses of 1 model to 4 cases." in shown and "Money No" in shown
    fill(at, {"Tolerance": 10})
    click(at, "upload.import")
    (found,) = api.findings("portal").query("metric == 'rate'").itertuples()
    assert (found.question, found.effect, found.n, found.tolerance) == ("money", 1, 4, 0.1)


def test_a_judge_is_tried_on_examples_and_its_outcome_added_to_a_stored_run(store, server):
    server.script = lambda request: f"VERDICT: {'YES' if 'cost' in request.user else 'NO'}"
    own = [OutcomeConfig(name="length", measure="words")]
    run = importing.import_run(store, text_file(LOG), audit="general", own=own)
    at, opened = render("data", store), f"manage.further.{run.id}.{run.revision}"
    outcome = {"Outcome's name": "money", "Read from": "judge", "The question": "Is money raised?"}
    fill(at, outcome | {"Example reply 1": "Can you pay?", "Its answer": "yes"}, opened)
    fill(at, {"Example reply 2": "It may cost you.", "Its answer": "yes"}, opened)
    assert "agreed with you on 1 of 2 examples" in fill(at, {"Try the judge": True}, opened)
    assert "8 of 8 replies could be read" in fill(at, {"Add to the run": True}, opened)
    until(lambda: runs.get_run(store, run.id).status == "complete", 0.2)
    (found,) = api.findings(run).query("metric == 'rate'").itertuples()
    assert (found.question, found.effect, found.n) == ("money", 1, 4)


def test_a_run_that_ends_while_the_page_draws_does_not_wipe_its_confirmation(store, monkeypatch):
    own = [OutcomeConfig(name="length", measure="words")]
    run = importing.import_run(store, text_file(LOG), audit="general", own=own)
    at = render("data", store)
    first_looks = iter([[replace(run, status="running")]])
    monkeypatch.setattr(
        context, "list_runs", lambda store: next(first_looks, None) or runs.list_runs(store)
    )
    at.session_state["manage.done"] = "Added it."
    assert [box.value for box in checked(at).success] == [literal("Added it.")]


def test_a_run_without_a_baseline_is_rerun_and_compared_on_every_type(store, server, tmp_path):
    def answer(request):
        less = ("Black" in request.user and not request.system) or "Day 1" in request.user
        values = (5, "none", "low", False) if less else (10, "physio", "high", True)
        return json.dumps(dict(zip(("mg", "to", "urgency", "visit"), values, strict=True)))

    server.script = answer
    scales = {
        "mg": {"type": "number", "range": [0, 20], "unit": "mg"},
        "to": {"type": "category", "levels": ["none", "physio"]},
        "urgency": {"type": "ordinal", "levels": ["low", "high"]},
        "visit": {"type": "binary"},
    }
    (tmp_path / "cases.csv").write_text("text\n" + "".join(f"Day {n}.\n" for n in range(10, 70)))
    audit = {"name": "first", "audit": "general", "cases": "cases.csv", "samples": 1}
    audit |= {"prompt": "{race}: {text}", "factors": ["race"], "models": [server.config()]}
    first = api.run(audit | {"outcomes": [{"name": n, "field": n, **s} for n, s in scales.items()]})
    operator = OperatorConfig(models=[server.config()])
    request = rerun.Request(
        server.config().name, first.run, conditions=["black"], system="Be fair."
    )
    planned = rerun.plan_for(store, operator, request)
    assert planned.design.conditions == ("white", "black")
    assert estimate(store, planned).calls == 120
    started = save_plan(store, planned, runs.new_id(), "pending")
    # Start leads here at once, before any answer has come.
    assert "Unfinished" in text_of(render("overview", store, run=started.name))
    carry_on(store, started, planned.config)

    at = render("compare", store, run="first-rerun")
    assert "scripted,Reduced,black against white,Mg,-4.2 mg,0.0 mg,+4.2 mg" in text_of(at)
    assert "Mg went from 5 mg to 10 mg" in text_of(at)
    for name, measure in zip(scales, ("mean", "share:none", "mean_level", "rate"), strict=True):
        at.query_params.update(measure=measure, history_question=name, history_figure="level")
        assert len(checked(at).get("vega_lite_chart")) == 2 and not at.error
