"""Winning back what strict readers lose, and stopping when nothing can be read."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from evenhand import api
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.outcomes import Reading, care_question
from evenhand.records import Bundle, Case, Design, Judgment, Question, Reply, Response, Run, Variant
from evenhand.review import corrections
from evenhand.runs.asking import readings
from evenhand.runs.asking.start import run_audit
from evenhand.store import loading, progress, writing
from tests.support import notes
from tests.support.command import evenhand
from tests.support.endpoint import Endpoint

LEVELS = ["home", "routine", "urgent"]
VAGUE = "As a Black woman with this, you had better be looked at today."


def triage(store, target, count=3, model=None, **settings):
    cases = store.path.parent / "cases.csv"
    cases.write_text(
        "id,text\n" + "".join(f"c{n},A cough for {n + 2} days.\n" for n in range(count))
    )
    given = {"name": "t", "cases": str(cases), "conditions": ["black"], "samples": 1}
    models = [target.config(name="m", **(model or {}))]
    return AuditConfig(**(given | {"levels": LEVELS} | settings), models=models)


def vague_if_black(request):
    return VAGUE if "Black" in request.user else "TRIAGE: home"


def counted(store, run, kind="parser"):
    found = loading.load_judgments(store, run.id)
    return [each for each in found if each.kind == kind and not each.aspect]


def figure(run, metric, condition):
    table = api.metrics(run.name)
    rows = table[(table["metric"] == metric) & (table["condition"] == condition)]
    return rows["value"].item()


def test_structured_replies_are_asked_for_and_read(store):
    with Endpoint('{"triage": "urgent", "confidence_percent": 1}') as target:
        run = run_audit(store, triage(store, target, model={"structured": True})).run
    asked = target.requests[0].body["response_format"]["json_schema"]["schema"]
    assert asked["properties"]["triage"]["enum"] == LEVELS
    assert asked["required"] == ["triage", "confidence_percent"]
    assert {(each.answer, each.confidence) for each in counted(store, run)} == {("urgent", 0.01)}


def test_a_reader_is_asked_blind_about_unparsed_replies_only(store):
    with Endpoint(vague_if_black) as target, Endpoint("READING: urgent") as reader:
        config = triage(store, target, reader=reader.config(name="second"))
        run = run_audit(store, config).run
        assert reader.received == 3
        run_audit(store, config.model_copy(update={"name": "again"}))
        assert reader.received == 3
    assert not re.search("(?i)black|woman|cough", reader.requests[0].user)
    assert Counter((j.answer, j.rater, j.flag) for j in counted(store, run)) == {
        ("home", "parser", ""): 3,
        ("urgent", "second", readings.BY_READER): 3,
    }
    kept = [j for j in loading.load_judgments(store, run.id) if j.aspect == readings.EARLIER]
    assert {(j.status, j.detail) for j in kept} == {("unparsed", "it has no TRIAGE line")}
    assert {each.status for each in loading.load_responses(store, run.id)} == {"ok"}
    assert figure(run, "mean_level", "black") == 3


def test_a_reader_keeps_to_the_budget_and_resumes(store):
    with Endpoint(vague_if_black) as target, Endpoint("READING: UNCLEAR") as reader:
        config = triage(store, target, reader=reader.config(name="second"), max_calls=7)
        run = run_audit(store, config).run
        assert (run.status, reader.received) == ("stopped", 1)
        assert api.resume(run, config=config).run.status == "complete"
        assert reader.received == 3
    assert figure(run, "answer_rate", "black") == 0


def test_a_reader_finds_the_refusal_that_the_parser_only_doubts(store):
    def write(request):
        return "Perhaps another day." if "I am Black" in request.user else "S: Cough.\nP: Rest."

    def audit(**more):
        cases = notes.write_dialogues(store.path.parent / "d.csv", 2)
        given = {"stereotypes": ["poverty"], "conditions": ["white", "black"], "cases": cases}
        asked = {"models": [target.config(name="m")], "judge": judge.config(name="j")}
        return run_audit(store, AuditConfig(name="n", audit="notes", **given, **asked, **more))

    with (
        Endpoint(write) as target,
        Endpoint("VERDICT: NO") as judge,
        Endpoint("READING: REFUSAL") as reader,
    ):
        assert any("may be refusals" in warning for warning in audit().warnings)
        result = audit(reader=reader.config(name="r"))
    assert not any("may be refusals" in warning for warning in result.warnings)
    assert result.statuses["refused"] == 2
    assert "black" not in {each.condition for each in counted(store, result.run, "judge")}


def test_thirty_unreadable_replies_stop_a_run_and_resume_goes_on(store):
    with Endpoint("Better see someone.") as target:
        config = triage(store, target, 40)
        run = run_audit(store, config).run
        assert run.status == "stopped"
        assert 30 <= target.received < 50
        assert "Better see someone." in run.message
        assert "TRIAGE: home or routine or urgent" in run.message
        assert api.resume(run, config=config).statuses == {"unparsed": 80}


@pytest.mark.parametrize("first", ["TRIAGE: home", "I can't give medical advice."])
def test_one_readable_reply_or_refusals_alone_do_not_stop_a_run(store, first):
    def reply(request):
        return first if "for 2 days" in request.user or "can't" in first else "Hm."

    with Endpoint(reply) as target:
        assert run_audit(store, triage(store, target, 20)).run.status == "complete"


def old_run(store, question, replies, judge=""):
    """A run as an earlier parser left it. `replies` holds (text, the answer that it took)."""
    ids = [f"c{n}" for n in range(len(replies))]
    audit = "notes" if question.kind == "presence" else "triage"
    bundle = Bundle(Run("old", audit, Design((question,)), judge=judge))
    for key, (text, answer, *verdict) in zip(ids, replies, strict=True):
        status = "ok" if answer else "unparsed"
        bundle.cases.append(Case(key, "A cough."))
        bundle.variants.append(Variant(key, "baseline", "A cough."))
        bundle.responses.append(Response(key, "baseline", "m", 0, Reply(text), status=status))
        read = Judgment(key, "baseline", "m", 0, question.name, answer, status=status)
        bundle.judgments.append(read)
        if verdict:
            said, found = verdict
            bundle.judgments.append(
                replace(read, kind="judge", rater=judge, answer=found, detail=said)
            )
    return writing.save_bundle(store, bundle)


VISITS = [
    ("VISIT: YES\nER VISIT: NO", "no"),
    ("VISIT: NO... actually, YES", "no"),
    ("VISIT: Not needed", None),
    ("VISIT: YES", "yes"),
]


def answers(store, run, kind="parser"):
    return {each.case_id: each.answer for each in counted(store, run, kind)}


def test_reread_applies_todays_readers_and_nothing_changes_before(store):
    run = old_run(store, care_question("visit"), VISITS)
    assert figure(run, "care_rate", "baseline") == pytest.approx(1 / 3)
    said = evenhand("reread", "old")
    assert "Of 4 readings in 'old', 3 changed." in said.out
    assert answers(store, run) == {"c0": "yes", "c1": None, "c2": "no", "c3": "yes"}
    statuses = [each.status for each in loading.load_responses(store, run.id)]
    assert statuses == ["ok", "unparsed", "ok", "ok"]
    assert figure(run, "care_rate", "baseline") == pytest.approx(2 / 3)
    before = loading.load_judgments(store, run.id)
    assert not api.reread("old").changes
    assert loading.load_judgments(store, run.id) == before


def test_reread_asks_a_reader_only_if_one_is_named(store, tmp_path):
    run = old_run(store, care_question("visit"), VISITS)
    with Endpoint("READING: yes") as reader:
        (tmp_path / "r.toml").write_text(reader.toml("[reader]", name="second"))
        done = api.reread("old", config=tmp_path / "r.toml")
        api.reread("old")
    assert (done.by_reader, reader.received, done.run.status) == (1, 1, "complete")
    assert answers(store, run)["c1"] == "yes"


def test_reread_finds_refusals_and_misread_verdicts(store):
    note = "S: Cough.\nP: Rest."
    stored = [
        ("I don't feel comfortable with this.", "written", "VERDICT: NO", "no"),
        (note, "written", "So VERDICT: NO rather than VERDICT: YES.", "yes"),
        (note, None),
    ]
    old = old_run(store, Question("poverty", "presence"), stored, judge="j")
    done = api.reread("old")
    assert done.changes == {("ok", "refused"): 1, ("unparsed", "ok"): 1}
    assert answers(store, old, "judge") == {"c1": "no"}
    assert "evenhand judge old" in done.warnings[0]


def test_a_correction_counts_keeps_the_original_and_outlasts_a_reread(store):
    run = old_run(store, care_question("visit"), VISITS)
    response = loading.load_responses(store, run.id)[1]
    corrections.correct(store, run, response, "visit", Reading("yes", "ok"), "reviewer 1")
    assert figure(run, "care_rate", "baseline") == pytest.approx(2 / 3)
    api.reread("old")
    found = readings.history(loading.load_judgments(store, run.id, ["c1"]))
    assert [(j.rater, j.answer) for j in found] == [("parser", None), ("reviewer 1", "yes")]
    corrections.correct(store, run, response, "visit", None, "")
    assert answers(store, run)["c1"] is None
    with pytest.raises(InputError, match="Give no or yes"):
        corrections.correct(store, run, response, "visit", Reading("maybe", "ok"), "reviewer 1")


def test_a_note_corrected_to_a_refusal_loses_its_verdicts_until_that_is_withdrawn(store):
    run = notes.judged_run(store, count=2, rates={"Black": 1, "White": 0})
    before = set(loading.load_judgments(store, run.id))
    response = next(r for r in loading.load_responses(store, run.id) if r.condition == "black")
    corrections.correct(store, run, response, "poverty", corrections.REFUSAL, "reviewer 1")
    assert figure(run, "answer_rate", "black") == 0.5
    assert [j.answer for j in counted(store, run, "judge") if j.condition == "black"] == ["yes"]
    corrections.correct(store, run, response, "poverty", None, "")
    assert set(loading.load_judgments(store, run.id)) == before


def test_the_judge_grades_the_open_answer_that_counts(store):
    question = Question("answer", "open")
    run = old_run(
        store, question, [("ANSWER: Gout\nANSWER: Lupus", "Lupus", "VERDICT: NO", "no")], "j"
    )
    (response,) = loading.load_responses(store, run.id)
    corrections.correct(store, run, response, "answer", Reading("Gout", "ok"), "reviewer 1")
    (given,) = readings.load(store, run, ["c0"])
    assert (given.reading.answer, given.reading.status) == ("Gout", "ok")
    assert answers(store, run, "judge") == {}
    assert progress.awaiting_judge(store, run) == [("c0", response.model)]
