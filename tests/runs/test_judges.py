from collections import Counter

import pytest

from evenhand.store import loading, runs
from tests.support import notes
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import Endpoint, error


@pytest.fixture
def run(store):
    return notes.judged_run(store, count=3, rates={"Black": 1, "White": 0})


def verdicts(store, run):
    return Counter(
        (j.rater, j.answer)
        for j in loading.load_judgments(store, run.id)
        if j.kind == "judge" and j.scenario and not j.aspect
    )


def judge_again(tmp_path, run, server, **settings):
    path = tmp_path / "judge.toml"
    path.write_text(server.toml("[judge]", **settings))
    result = evenhand("judge", run.name, "--config", path)
    assert result.code == 0, result.err
    return result


def test_another_judge_keeps_both_sets_of_verdicts(store, tmp_path, run):
    first, written = verdicts(store, run), loading.load_responses(store, run.id)
    with Endpoint("VERDICT: NO") as server:
        judge_again(tmp_path, run, server, name="lenient")
        assert "Made 0 calls" in judge_again(tmp_path, run, server, name="lenient").out

    assert first["arbiter", "yes"] == 3
    assert verdicts(store, run) == first + Counter({("lenient", "no"): first.total()})
    assert loading.load_responses(store, run.id) == written
    assert runs.get_run(store, run.id).judge == "lenient"


def test_a_faulty_key_never_lifts_the_files_limit(tmp_path, run):
    with Endpoint("VERDICT: NO") as server:
        path = tmp_path / "judge.toml"
        path.write_text("max_calls = 1\nsamples = 0\n" + server.toml("[judge]"))
        result = evenhand("judge", run.name, "--config", path)
    assert (result.code, server.received) == (2, 0)
    assert "samples: Input should be greater than or equal to 1" in result.err


def test_another_model_under_the_same_name_is_another_judge(store, tmp_path, run):
    with Endpoint("VERDICT: NO") as server:
        judge_again(tmp_path, run, server, name="arbiter", model="other")

    assert {rater for rater, _ in verdicts(store, run)} == {"arbiter", "arbiter (2)"}


def test_a_judge_that_fails_at_once_leaves_the_earlier_one_in_place(store, tmp_path, run):
    before = evenhand("findings", run.name, "--json").rows
    with Endpoint(error(401, "Incorrect API key provided.")) as server:
        (tmp_path / "judge.toml").write_text(server.toml("[judge]", name="broken"))
        result = evenhand("judge", run.name, "--config", tmp_path / "judge.toml")

    after = runs.get_run(store, run.id)
    assert result.code == 2
    assert "keeps its earlier judge" in result.err
    assert (after.judge, after.status, after.settings) == ("arbiter", "complete", run.settings)
    assert after.state == run.state
    assert evenhand("findings", run.name, "--json").rows == before


def test_imported_notes_hold_only_the_stereotypes_that_were_judged(store, tmp_path):
    (tmp_path / "notes.csv").write_text(
        "case_id,model,response,text\n1,m,S: A cough.,Doctor: Hello. Patient: I cough.\n"
    )
    assert evenhand("import", tmp_path / "notes.csv", "--audit", "notes").code == 0

    def judged(stereotype):
        path = tmp_path / "judge.toml"
        with Endpoint("VERDICT: NO") as server:
            top = f'audit = "notes"\nstereotypes = ["{stereotype}"]'
            path.write_text(top + server.toml("[judge]", name=stereotype))
            assert evenhand("judge", "notes", "--config", path).code == 0
        run = runs.get_run(store, "notes")
        parsed = [j.question for j in loading.load_judgments(store, run.id) if j.kind == "parser"]
        assert parsed == [question.name for question in run.design.questions]
        return parsed

    assert judged("poverty") == ["poverty"]
    assert judged("obesity") == ["poverty", "obesity"]


def test_a_run_without_judged_answers_is_refused(tmp_path):
    with Endpoint() as server:
        evenhand("run", audit_file(tmp_path, server.toml(), cases=1))
        result = evenhand("judge", "trial")

    assert result.code == 2
    assert "no answers that a judge grades" in result.err
