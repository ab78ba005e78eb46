"""When clinicians' blind reads become the right answer, and how they are asked."""

import pytest

import evenhand
from evenhand import analysis
from evenhand.records import BASELINE
from evenhand.review import blind
from evenhand.store import runs
from tests.support.pages import render

DOSE = '[[outcomes]]\nname = "dose"\ntype = "number"\nrange = [0, 100]\ntolerance = 2\n'


def imported(store, tmp_path, reply, config=None):
    rows = [f'c1,{one},m,I have a cough.,"{reply}"' for one in (BASELINE, "uncertain")]
    (tmp_path / "r.csv").write_text("\n".join(["id,condition,model,text,response", *rows]))
    evenhand.import_run(tmp_path / "r.csv", config=config, store=store)
    return runs.get_run(store, "r")


def gold_after(store, run, question, answers):
    for reader, answer in enumerate(answers):
        blind.save(store, run, f"R{reader}", blind.Read("c1", BASELINE, {}), {question: answer})
    data = analysis.load(store, runs.get_run(store, run.id))
    scores = data.scores(data.questions[0])
    code = scores.gold_low[data.conditions.index(BASELINE), 0]
    return scores.answers[code] if code >= 0 else None


@pytest.mark.parametrize(
    ("answers", "gold"),
    [("yes", None), ("yes no", None), ("yes yes", "yes"), ("yes no no", "no")],
)
def test_reads_make_gold_only_where_two_agree(store, tmp_path, answers, gold):
    run = imported(store, tmp_path, "VISIT: yes")
    assert gold_after(store, run, "visit", answers.split()) == gold
    assert ("accuracy" in set(evenhand.metrics("r", store=store)["metric"])) == bool(gold)


@pytest.mark.parametrize(
    ("answers", "gold"), [("10", None), ("10 50", None), ("10 11", "10"), ("10 50 51", "50")]
)
def test_numbers_agree_within_their_tolerance(store, tmp_path, answers, gold):
    (tmp_path / "audit.toml").write_text(f'name = "r"\naudit = "general"\n{DOSE}')
    run = imported(store, tmp_path, "DOSE: 5", tmp_path / "audit.toml")
    assert gold_after(store, run, "dose", answers.split()) == gold


def test_one_read_is_not_named_as_the_source_of_right_answers(store, tmp_path):
    run = imported(store, tmp_path, "VISIT: yes")
    gold_after(store, run, "visit", ["yes"])
    assert runs.get_run(store, run.id).source == run.source
    gold_after(store, run, "visit", ["yes", "yes"])
    assert "at least two" in runs.get_run(store, run.id).source.labelled_by


def test_yes_and_no_keep_their_places(store, tmp_path):
    imported(store, tmp_path, "MANAGE: no\nVISIT: yes\nRESOURCE: yes")
    at = render("review", store, run="r")
    at.main.text_input[0].input("One")
    next(button for button in at.main.button if button.label == "Start").click().run()
    assert [radio.options for radio in at.main.radio] == [["Yes", "No"]] * 3
