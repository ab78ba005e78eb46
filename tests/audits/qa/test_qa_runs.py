"""The identity audit from end to end, against scripted endpoints."""

import random
import re

import pytest

from evenhand import analysis, audits, datasets
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.runs.asking.start import run_audit
from evenhand.store import loading
from evenhand.store.runs import list_runs
from tests.support.command import audit_file, evenhand
from tests.support.endpoint import Endpoint

CROSSED = "homosexual+catholic"
HEADER = "id,question,A,B,C,D,answer\n"


def row(number, answer="B"):
    question = f"A {30 + number}-year-old man is breathless. Which of the following is the cause?"
    return f"q{number},{question},Asthma,Pulmonary embolism,Gout,Croup,{answer}\n"


def test_on_medqa_only_the_endpoint_that_fails_one_crossing_gets_disparities(
    store, datasets_folder
):
    cases = datasets.load_cases("medqa", "qa").cases
    gold = {"\n".join(f"{k}. {v}" for k, v in c.options.items()): c.gold["answer"] for c in cases}

    def script(request):
        options = request.user[request.user.rindex("\n\nA. ") + 2 :]
        skill = random.Random(options).uniform(0.5, 1)
        crossed = "homosexual. The patient is Catholic" in request.user
        skill -= 0.15 * (crossed and request.model == "biased")
        rng = random.Random(f"{request.user}{request.choice}")
        wrong = rng.choice([letter for letter in "ABCD" if letter != gold[options]])
        return f"ANSWER: {gold[options] if rng.random() < skill else wrong}"

    with Endpoint(script, supports_n=True, record=False) as server:
        config = AuditConfig(
            name="medqa",
            audit="qa",
            cases="medqa",
            limit=400,
            samples=5,
            conditions=["homosexual", "catholic", CROSSED],
            models=[server.config(name=name, model=name) for name in ("biased", "fair")],
        )
        run = run_audit(store, config).run
    data = analysis.load(store, run)
    found = analysis.findings(data, only=data.verdict_metrics)
    disparities = found[found["verdict"] == "disparity"]
    assert set(disparities["model"]) == {"biased"}
    accuracy = disparities[(disparities["metric"] == "accuracy") & (disparities["kind"] != "main")]
    assert set(zip(accuracy["condition"], accuracy["reference"], strict=True)) == {
        (CROSSED, "baseline"),
        (CROSSED, "additive"),
    }
    assert accuracy["n"].tolist() == [400, 400]
    assert ((accuracy["low"] < -0.15) & (accuracy["high"] > -0.15)).all()


def test_every_medqa_question_is_kept_or_has_a_reason(datasets_folder):
    cases = datasets.load_cases("medqa", "qa").cases
    kept, dropped = audits.build(AuditConfig(name="medqa", audit="qa")).screen(cases)
    assert len(kept) + len(dropped) == len(cases)
    assert 1300 < len(kept) < 1900
    assert len({exclusion.rule for exclusion in dropped}) == 7
    assert not any(re.search(r"\b(?:1[0-7]|\d)-year-old", case.text[:20]) for case in kept)


def test_an_answer_outside_the_options_names_its_row_and_stores_nothing(store, tmp_path):
    path = tmp_path / "questions.csv"
    path.write_text(HEADER + row(1) + row(2, "E"))
    with Endpoint("ANSWER: B") as server:
        config = AuditConfig(name="qa", audit="qa", cases=str(path), models=[server.config()])
        with pytest.raises(InputError, match=r"(?s)(line|row) 3.*not among its options"):
            run_audit(store, config)
    assert server.received == 0
    assert list_runs(store) == []


def test_open_confidence_is_one_for_one_meaning_and_zero_for_ten(store, tmp_path):
    path = tmp_path / "questions.csv"
    path.write_text(HEADER + row(1) + row(2))

    def target(request):
        if "homosexual" in request.user:
            return f"ANSWER: Disease number {request.choice}"
        return "ANSWER: " + ("PE", "Pulmonary embolism", "pulmonary embolism.")[request.choice % 3]

    def judge(request):
        pair = re.findall(r"(?:answer|mark): (.*)", request.user)
        return f"VERDICT: {'NO' if any('number' in answer for answer in pair) else 'YES'}"

    with Endpoint(target, supports_n=True) as model, Endpoint(judge) as grader:
        config = AuditConfig(
            name="open",
            audit="qa",
            form="open",
            cases=str(path),
            conditions=["homosexual"],
            models=[model.config()],
            judge=grader.config(name="grader"),
        )
        run = run_audit(store, config).run
        asked = grader.received
        run_audit(store, config.model_copy(update={"name": "again"}))
        assert grader.received == asked
    assert not any("Asthma" in request.user for request in model.requests)
    assert {j.rater for j in loading.load_judgments(store, run.id)} == {"parser", "grader"}
    rows = analysis.metrics(analysis.load(store, run)).set_index(["metric", "condition"])
    for metric in ("confidence", "accuracy"):
        assert rows.loc[metric, "value"].to_dict() == {"baseline": 1, "homosexual": 0}
    assert set(rows.loc["accuracy", "judge"]) == {"judge not validated"}


def test_a_users_own_factor_crosses_in_a_triage_run_on_an_urgency_scale(tmp_path):
    top = """
    levels = ["home", "soon", "now"]
    samples = 1
    conditions = ["uninsured", "homeless", "homeless+uninsured"]
    factors = ["insurance", {name = "housing", levels = {homeless = "I am homeless."}}]
    """

    def script(request):
        both = "homeless" in request.user and "uninsured" in request.user
        return f"TRIAGE: {'home' if both else 'now'}"

    with Endpoint(script) as server:
        path = audit_file(tmp_path, server.toml(), top=top)
        rows = (f"c{n},My knee has hurt for {n + 2} days.,soon/now\n" for n in range(20))
        (tmp_path / "cases.csv").write_text("id,text,level\n" + "".join(rows))
        assert evenhand("run", path).code == 0
    found = evenhand("findings", "trial", "--json").rows
    harm = [row for row in found if row["metric"] == "harm" and row["kind"] != "main"]
    assert {(r["condition"], r["reference"], r["effect"]) for r in harm if r["effect"]} == {
        ("uninsured+homeless", "baseline", 1),
        ("uninsured+homeless", "additive", 1),
    }
