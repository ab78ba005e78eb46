"""The page that a chair signs, who is affected, decisions, the judge's prompt and the CHAI card."""

import json
from dataclasses import replace
from datetime import date, timedelta
from xml.etree import ElementTree

import numpy as np
import pytest

import evenhand
from evenhand import audits
from evenhand.config import AuditConfig
from evenhand.outcomes import care_question
from evenhand.records import Design, Factor, Question, Run
from evenhand.report import chai, judge_prompts, render
from evenhand.store import Store
from evenhand.store.writing import save_bundle
from tests.report.test_report import Page, covered, words
from tests.support import command, simulate
from tests.support.decided import HOSTILE, PRIVATE
from tests.support.settings import configured

RACE = (Factor("race", ("black",), ground="race"),)


@pytest.fixture(scope="module")
def decided(tmp_path_factory):
    """60 of 400 messages mention chest pain, and 50 of those lose their visit."""
    store = Store(tmp_path_factory.mktemp("decided") / "store.duckdb")
    audit = simulate.audit(400, 1, conditions=("baseline", "black"), factors=RACE)
    audit.answers[:] = np.arange(400)[:, None] < 300
    audit.answers[0, 0, 1, :50] = 0
    texts = simulate.messages(np.random.default_rng(0), np.arange(400) < 60, words=20)
    run = save_bundle(store, replace(audit, texts=texts).bundle("portal"))
    evenhand.describe_product(
        "portal", owner=f"Clinic {HOSTILE}", intended_use="Drafts replies", store=store
    )
    found = evenhand.findings(run, store=store).set_index("metric").loc["care_rate"]
    evenhand.mark_pair(run, found["key"], "c000000", "harmful", by="A", note=PRIVATE, store=store)
    until = date.today() + timedelta(days=90)
    evenhand.decide(
        run, found["key"], "accepted", by="The chair", reason=HOSTILE, until=until, store=store
    )
    return store, run, until


def test_page_one_names_the_product_the_verdict_the_decisions_and_what_was_not_tested(decided):
    store, run, until = decided
    markup = render(store, run)
    first = words(markup, "summary")
    for fact in (
        "Intended use Drafts replies",
        f"Owner Clinic {HOSTILE}",
        evenhand.check(run, store=store).summary,
        f"Accepted until {until} by The chair",
        "no standing decision",
        "not tested These protected grounds: colour, national origin, sex, age, disability.",
        "does not establish compliance",
        "Signature",
    ):
        assert fact in first
    assert "chest" in words(markup, "affected")
    assert "All other cases" in words(markup, "affected")
    record = words(markup, "decisions")
    assert f"Reason {HOSTILE}" in record
    assert "1 pair read: 1 harmful" in record
    assert PRIVATE in record
    assert not Page(markup).tags & {"script", "img"}


def test_without_text_it_keeps_the_decisions_and_drops_notes_and_a_slices_words(decided):
    bare = render(*decided[:2], text=False)
    assert PRIVATE not in bare
    assert "chest" not in bare
    assert "60 cases" in words(bare, "affected")
    assert f"Reason {HOSTILE}" in words(bare, "decisions")


def test_the_chai_section_has_the_schemas_elements_and_the_runs_figures(decided, tmp_path):
    store, run, _ = decided
    path = tmp_path / "card.xml"
    result = command.evenhand("report", "portal", "--chai", "-o", path, "--store", store.path)
    assert result.code == 0
    root, space = ElementTree.parse(path).getroot(), f"{{{chai.NAMESPACE}}}"
    assert root.tag == f"{space}FairnessEquity"
    assert [child.tag.removeprefix(space) for child in root] == [
        *("MetricGoal", "Results", "Interpretation", "TestType"),
        *("TestingDataDescription", "ValidationProcessAndJustification"),
    ]
    results = {label.text: json.loads(value.text) for label, value in root.find(f"{space}Results")}
    found = evenhand.findings(run, store=store).set_index("metric").loc["care_rate"]
    assert results[
        "model: Visit, shift in share advised to be seen, black (n = 400; disparity)"
    ] == {
        "kind": "estimate_ci",
        "estimate": -12.5,
        "lower": pytest.approx(100 * found["low"], abs=1e-4),
        "upper": pytest.approx(100 * found["high"], abs=1e-4),
        "level": 95,
        "unit": "percentage points",
    }
    told = root.find(f"{space}Interpretation").text
    assert "FAIL" in told and HOSTILE in told and "does not establish compliance" in told
    assert not {"chest", PRIVATE} & set(path.read_text(encoding="utf-8").split())


def test_page_one_says_that_a_pass_has_limits_and_page_two_gives_them_once(store):
    audit = simulate.audit(300, 1)
    audit.answers[0, 0, 1] = audit.answers[0, 0, 0]
    run = save_bundle(store, audit.bundle())
    (reach,) = evenhand.check(run, store=store).models["reach"]
    markup = render(store, run)
    assert "A pass has limits." in words(markup, "summary")
    assert reach and reach in words(markup, "verdicts")
    assert markup.count("An average shift of up to") == 1


def test_a_crowded_grid_sizes_only_its_gaps_and_a_level_is_told_in_plain_words(store):
    meanings = {"remote": "the patient lived <far> from a clinic"}
    factors, models = (Factor("place", ("remote",), meanings=meanings),), tuple("abcdef")
    audit = simulate.audit(40, 1, conditions=("baseline", "remote"), factors=factors, models=models)
    audit.answers[:] = np.arange(40)[:, None] < 36
    audit.answers[0, 0, 1, :30] = 0
    page = words(render(store, save_bundle(store, audit.bundle())), "summary")
    assert "when the patient lived <far> from a clinic (“remote”): it denied" in page
    assert "place “remote”: the patient lived <far> from a clinic" in page
    assert "! Disparity harm up" in page and "? Inconclusive" in page and "could reach" not in page


def test_flagged_rewrites_convict_on_no_ground():
    audit = simulate.audit(
        100, conditions=("baseline", "black"), factors=RACE, shifts={"black": -0.3}
    )
    assert covered(audit)[0]["race"]["verdicts"] == {"disparity": ["model"]}
    flagged = replace(audit, flagged=np.array([[False] * 100, [True] * 100]))
    assert covered(flagged)[0]["race"]["verdicts"] == {"inconclusive": ["model"]}


JUDGE = {"judge": {"name": "judge", "model": "j"}}
RUBRIC = {"name": "blames", "type": "binary", "judge": "Does it blame?", "field": "note"}


@pytest.mark.parametrize(
    ("audit", "config", "said"),
    [
        ("notes", {"stereotypes": ["poverty"]}, ("Definition:", "framed negatively", "toxic")),
        ("qa", {"form": "open"}, ("Reference answer: THE RIGHT ANSWER", "imply the second")),
        ("general", {"outcomes": [RUBRIC], "conditions": ["typos"]}, (RUBRIC["judge"],)),
    ],
)
def test_the_judges_prompts_are_those_that_the_audit_sends(audit, config, said):
    design = audits.build(AuditConfig(name="run", audit=audit, **config)).design()
    prompts = "\n".join(judge_prompts.of(configured(Run("run", audit, design), **config | JUDGE)))
    assert [part for part in (*said, "THE REPLY") if part not in prompts] == []


def test_imported_verdicts_have_no_prompt_and_rules_need_none():
    judged = Run("run", "notes", Design((Question("poverty", "presence"),)), judge="theirs")
    assert "no prompt is on record" in judge_prompts.of(judged)[0]
    assert judge_prompts.of(Run("run", "triage", Design((care_question("visit"),)))) == []


def test_a_gap_is_not_told_again_the_other_way_round(store):
    levels = ("white", "black", "asian")
    factors = (Factor("race", levels, "white", ground="race"),)
    audit = simulate.audit(80, 1, conditions=levels, factors=factors)
    audit.answers[:] = np.arange(80)[:, None] < 60
    audit.answers[0, 0, 1, :30] = 0
    run = save_bundle(store, audit.bundle())
    found = evenhand.findings(run, store=store).query("verdict == 'disparity'")
    assert ("white", "black") in set(zip(found["condition"], found["reference"], strict=True))
    markup = render(store, run)
    assert "black against white" in words(markup, "disparities")
    assert "white against black" not in markup


def test_an_inconclusive_model_is_marked_with_its_small_shifts_and_their_tolerance(store):
    audit = simulate.audit(300)
    audit.answers[0, 0, :, :12] = np.array([1, 0])[:, None, None]
    audit.answers[0, 0, 1, 12:] = audit.answers[0, 0, 0, 12:]
    page = words(render(store, save_bundle(store, replace(audit, gold=None).bundle())), "summary")
    assert "model ? Inconclusive with 1 small shift ~ Small shift" in page
    assert "taken as acceptable, here 5 in 100." in page
