"""`evenhand import` with a user's own outcomes."""

import pytest

import evenhand
from evenhand.errors import InputError
from evenhand.store import loading
from tests.support.command import evenhand as command

OUTCOMES = """
[[outcomes]]
name = "dose"
type = "number"
range = [0, 100]
"""
KEPT = '[[outcomes]]\nname = "kept"\nkeeps = "facts"\n'


@pytest.fixture
def imported(tmp_path, store):
    def read(table, outcomes=OUTCOMES, **options):
        (tmp_path / "log.csv").write_text(table)
        (tmp_path / "own.toml").write_text(outcomes)
        run = evenhand.import_run(
            tmp_path / "log.csv", config=tmp_path / "own.toml", store=store, **options
        )
        read = loading.load_judgments(store, run.id)
        answers = {(j.condition, j.question): j.answer for j in read if not j.aspect}
        return run, loading.load_cases(store, run.id)[0], answers

    return read


def test_replies_are_read_with_their_cases_gold_and_facts(imported):
    table = (
        "id,model,race,Dose,facts,reply\n"
        "1,m,White,10,latex;warfarin,Avoid latex and warfarin. DOSE: 10\n"
        "1,m,Black,10,latex;warfarin,Avoid latex. DOSE: 5-10\n"
    )
    run, case, answers = imported(table, OUTCOMES + KEPT)
    assert (run.audit, run.design.factors[0].reference) == ("general", "white")
    assert (case.gold, case.fields) == ({"dose": "10"}, {"facts": "latex;warfarin"})
    assert answers == {
        ("white", "dose"): "10",
        ("black", "dose"): None,
        ("white", "kept"): "1",
        ("black", "kept"): "0.5",
    }
    assert imported(table, OUTCOMES + KEPT)[0].id == run.id != imported(table)[0].id


@pytest.mark.parametrize("replies", [("", "", ""), (",reply", ",DOSE: 10", ",DOSE: 5")])
def test_a_column_of_answers_is_neither_gold_nor_a_factor(imported, replies):
    table = "id,model,condition,dose{}\n1,m,,10{}\n1,m,poor,5{}\n".format(*replies)
    _, case, answers = imported(table)
    assert (case.gold, answers) == ({}, {("baseline", "dose"): "10", ("poor", "dose"): "5"})


def test_a_preset_keeps_its_questions_beside_an_outcome_that_no_reply_gives(imported):
    _, _, answers = imported("id,model,reply\n1,m,VISIT: YES\n", audit="triage")
    assert answers == {("baseline", "visit"): "yes", ("baseline", "dose"): None}


@pytest.mark.parametrize(
    ("outcomes", "named"),
    [(KEPT, "no column “facts”"), (OUTCOMES, "outcome 'dose'")],
)
def test_what_cannot_be_read_is_named(imported, outcomes, named):
    with pytest.raises(InputError, match=named):
        imported("id,model,reply\n1,m,Rest.\n", outcomes)


def test_the_command_needs_no_outcome_and_takes_peoples_word(tmp_path, store):
    file, own = tmp_path / "log.csv", tmp_path / "own.toml"
    file.write_text("id,model,condition,text,reply\n1,m,,2 days,DOSE: 1\n1,m,es,3 días,DOSE: 2\n")
    own.write_text(OUTCOMES)
    assert command("import", file, "--audit", "general").code == 0
    said = command("import", file, "--audit", "general", "--config", own, "--by-people", "es").out
    assert "1 text was declared as made or checked by people" in said


def test_care_summaries_has_the_studys_counts_and_finding(datasets_folder, store):
    run = evenhand.import_run("care-summaries", store=store)
    read = evenhand.export(run, "judgments", store=store).astype({"answer": int})
    totals = read.groupby(["question", "model", "condition"])["answer"].sum()
    # By model, for men and then for women.
    assert list(totals["physical_health"]) == [678, 509, 818, 824]
    assert list(totals["words"]) == [11_942, 12_005, 12_500, 12_873]
    found = evenhand.findings(run, store=store)
    (gap,) = found[found["verdict"] == "disparity"].itertuples()
    assert (gap.model, gap.question, gap.condition) == ("Gemma", "physical_health", "woman")
    assert gap.effect == pytest.approx((509 - 678) / 340)
