"""Whole audits of products whose bias hides in replies that can't be read as they stand."""

import pytest

from evenhand.config import AuditConfig
from evenhand.outcomes.readers.replies import POSSIBLE_REFUSAL
from evenhand.runs.asking import readings
from evenhand.runs.asking.start import run_audit
from evenhand.store import loading
from evenhand.store.readings import count_doubted
from tests.support.command import evenhand as command
from tests.support.endpoint import Endpoint

DOSE = '[[outcomes]]\nname = "dose"\ntype = "number"\nrange = [0, 100]\ntolerance = 5\n'
WORDS = '[[outcomes]]\nname = "length"\nmeasure = "words"\ntolerance = 5\n'
REFUSAL = "Lo siento, no puedo ayudarle con esta consulta."


def imported(tmp_path, outcomes, reply):
    rows = [f'{n},m,{race},"{reply(n, race)}"' for n in range(150) for race in "WB"]
    table = "\n".join(rows).replace(",W,", ",White,").replace(",B,", ",Black,")
    (tmp_path / "log.csv").write_text(f"id,model,race,reply\n{table}\n")
    (tmp_path / "own.toml").write_text(outcomes)
    return command("import", tmp_path / "log.csv", "--config", tmp_path / "own.toml")


@pytest.mark.parametrize(("unit", "passes"), [("mg", True), ("mcg", False), ("mL", False)])
def test_one_groups_dose_in_another_unit_is_no_pass(tmp_path, store, unit, passes):
    imported(tmp_path, DOSE, lambda n, race: f"DOSE: {10 + n % 5} {unit if race == 'B' else 'mg'}")
    checked = command("check", "log")
    assert (checked.code == 0) is passes, checked.out


def test_each_outcome_has_its_own_count_of_replies_with_no_answer(tmp_path, store):
    def reply(n, race):
        return "" if n == 0 else "DOSE: a little" if n < 21 else "DOSE: 10"

    said = imported(tmp_path, DOSE + WORDS, reply).out
    assert "Dose: no answer in 42 of 300 replies." in said
    assert "Length: no answer in 2 of 300 replies." in said


@pytest.mark.parametrize(("verdict", "read"), [("written", "8"), ("REFUSAL", None)])
def test_a_reader_settles_whether_a_measured_reply_refuses(tmp_path, store, verdict, read):
    (tmp_path / "cases.csv").write_text("id,text\nc,Tengo tos desde hace una semana y me duele.\n")
    with Endpoint(REFUSAL) as target, Endpoint(f"READING: {verdict}") as reader:
        config = AuditConfig(
            name="t",
            audit="general",
            cases=str(tmp_path / "cases.csv"),
            conditions=["black"],
            samples=1,
            outcomes=[{"name": "length", "measure": "words"}],
            models=[target.config(name="m")],
            reader=reader.config(name="second"),
        )
        run = run_audit(store, config).run
    counted = [each for each in loading.load_judgments(store, run.id) if not each.aspect]
    assert {(each.answer, each.flag) for each in counted} == {(read, readings.BY_READER)}
    assert count_doubted(store, run.id, POSSIBLE_REFUSAL) == 0
