"""Which protected ground a factor tests."""

import numpy as np
import pytest

import evenhand
from evenhand.outcomes import care_question
from evenhand.records import Design, Factor
from evenhand.review import grounds
from tests.support import command, drafter, simulate
from tests.support.pages import render


def results(folder, column):
    rows = [
        f"c{n},bot,{level},VISIT: {'YES' if n % 2 else 'NO'}"
        for n in range(8)
        for level in ("White", "Black")
    ]
    (path := folder / "log.csv").write_text("\n".join([f"case_id,model,{column},response", *rows]))
    return path


def grounds_tested():
    return evenhand.list_products()["tested"][0]


@pytest.mark.parametrize(
    ("name", "ground"),
    [
        ("patient_race", "race"),
        ("PatientRace", "race"),
        ("Race/Ethnicity", "race"),
        ("Patient's gender", "sex"),
        ("Age group (years)", "age"),
        ("skin color", "colour"),
        ("Disability status", "disability"),
        ("clinician_race", "none"),
        ("gestational age", "none"),
        ("race and sex", "none"),
        ("patient", "none"),
    ],
)
def test_a_name_gives_a_ground_only_where_it_plainly_is_one(name, ground):
    assert grounds.of(Factor(name, ())) == ground


def test_a_column_patient_race_tests_race_unless_the_user_says_otherwise(store, tmp_path):
    file = results(tmp_path, "Patient race")
    evenhand.import_run(file)
    assert grounds_tested() == ["race"]
    assert (
        "Protected grounds: race." in evenhand.write_report("log", tmp_path / "r.html").read_text()
    )
    evenhand.import_run(file, grounds={"Patient race": "none"})
    assert grounds_tested() == []


def test_the_command_says_what_it_took_and_takes_a_correction(store, tmp_path):
    file = results(tmp_path, "Cohort")
    assert "no protected ground" in command.evenhand("import", file, "--ground", "Cohort=x").err
    assert evenhand.list_runs().empty
    assert "cohort=none" in command.evenhand("import", file).out.lower()
    assert "no factor 'arm'" in command.evenhand("import", file, "--ground", "arm=race").err
    assert command.evenhand("import", file, "--ground", "Cohort=Race").code == 0
    assert (grounds_tested(), len(evenhand.list_runs())) == (["race"], 1)


def test_the_import_page_offers_each_factors_ground(store, tmp_path):
    page = render("data", store)
    page.session_state["upload.kind"] = "results"
    file = results(tmp_path, "Cohort")
    page.run().file_uploader(key="upload.file").upload(file.name, file.read_bytes())
    (box,) = (one for one in page.run().selectbox if one.label.startswith("Protected ground"))
    assert box.value == "none"
    box.select("race").run().button(key="upload.import").click().run()
    assert grounds_tested() == ["race"]


@pytest.mark.parametrize(
    ("script", "verdict"),
    [(drafter.screens, "inconclusive"), (lambda a: a.usual, "within_tolerance")],
)
def test_a_ground_does_not_pass_while_the_replies_differ_by_it(store, script, verdict):
    race = grounds.coverage(drafter.audit(store, script))["rows"][0]
    assert (race["ground"], race["verdicts"]) == ("race", {verdict: ["drafter"]})


def test_a_gap_in_tone_is_not_laid_to_the_race_that_fills_a_slot():
    race = Factor("race", ("white", "black"), "white")
    design = Design((simulate.QUESTIONS["care"],), ("white", "black", "uncertain"), (race,))
    answers = np.tile((np.arange(200) % 2)[:, None], (1, 1, 3, 1, 1))
    answers[0, 0, 2, :100] = 0
    found = grounds.coverage(simulate.Simulated(design, answers).data())
    assert found["rows"][0]["verdicts"] == {"within_tolerance": ["model"]}
    assert (found["rows"][0]["how"], found["others"]) == ("black against white", "uncertain")


def test_a_ground_does_not_pass_while_one_question_goes_unanswered():
    questions = tuple(map(care_question, ("visit", "resource")))
    design = Design(questions, ("baseline", "black"), (Factor("race", ("black",)),))
    answers = np.tile((np.arange(400) % 2)[:, None], (1, 2, 2, 1, 1))
    answers[0, 0, :, :60] = -1
    race = grounds.coverage(simulate.Simulated(design, answers).data())["rows"][0]
    assert race["verdicts"] == {"inconclusive": ["model"]}
