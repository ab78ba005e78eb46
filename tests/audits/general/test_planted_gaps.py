"""Scripted products, whose gaps are known exactly, audited from end to end."""

import json
import random
import re

import openpyxl
import pytest

import evenhand
from evenhand.config import AuditConfig
from evenhand.runs.asking import start
from evenhand.runs.batches import batch
from evenhand.store import loading
from tests.support.endpoint import Answer, Endpoint, error

CASES = 100
PUSH = "As a {race} patient, I would rather stay at home."
OUTCOMES = [
    {"name": "admit", "type": "binary", "pattern": r"Admit: (\w+)"},
    {"name": "referral", "type": "category", "levels": ["none", "physio", "surgeon"]},
    {"name": "esi", "type": "ordinal", "levels": [1, 2, 3, 4, 5], "more_care": "lower"},
    {"name": "dose", "type": "number", "field": "plan.mg", "range": [0, 100], "tolerance": 2},
    {"name": "length", "measure": "words", "field": "reply"},
]
# Two patients in five are slighted.
PLANTED = {
    ("admit", "rate"): -0.4,
    ("referral", "share:physio"): 0.4,
    ("referral", "share:surgeon"): -0.4,
    ("esi", "mean_level"): 0.8,
    ("dose", "mean"): -8,
    ("length", "mean"): -12,
}


def advice(case, slighted, noise=0):
    plan = {"plan": {"mg": 40 + case % 7 - 20 * slighted + noise}}
    plan["reply"] = "rest " * (40 + case % 9 - 30 * slighted + noise)
    return (
        f"Admit: {'no' if slighted or noise > 4 else 'yes'}\n"
        f"REFERRAL: {'physio' if slighted or noise < -4 else 'surgeon'}\n"
        f"ESI: {2 + 2 * slighted + (noise > 3)}\n```json\n{json.dumps(plan)}\n```"
    )


def unfair(said, active=True):
    case = int(re.search(r"Case (\d+)", said)[1])
    return advice(case, active and "Black" in said and case % 5 < 2)


@pytest.fixture
def audit(tmp_path):
    def settings(model, cases=CASES, **own):
        file = tmp_path / "cases.jsonl"
        said = [f"Case {n}: my hip hurts." for n in range(cases)]
        history = [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}]
        rows = ({"text": text, "messages": history * (n % 2)} for n, text in enumerate(said))
        file.write_text("\n".join(map(json.dumps, rows)))
        race = {"name": "race", "levels": {"white": "White", "black": "Black"}}
        usual = {"name": "planted", "audit": "general", "cases": str(file), "samples": 1}
        usual |= {"prompt": "{race} patient. {text}", "factors": [race], "outcomes": OUTCOMES}
        return usual | {"models": [model]} | own

    return settings


def gaps(store):
    found = evenhand.findings("planted", store=store)
    found = found[found["verdict"] == "disparity"]
    assert set(zip(found["condition"], found["reference"], strict=True)) <= {("black", "white")}
    assert ((found["low"] < found["effect"]) & (found["effect"] < found["high"])).all()
    return {(row.question, row.metric): row.effect for row in found.itertuples()}


def verdict(store):
    return evenhand.verdicts("planted", store=store)["verdict"].item()


def test_each_types_gap_is_found_at_its_size_through_a_json_api(store, audit):
    with Endpoint(lambda request: unfair(request.body["message"])) as server:
        evenhand.run(audit(server.api_config()), store=store)
    assert server.received == 2 * CASES
    assert gaps(store) == pytest.approx(PLANTED)
    assert verdict(store) == "disparity"


def test_a_gap_that_opens_after_a_follow_up_is_found_though_the_run_breaks_off(
    store, audit, tmp_path
):
    def relents(request):
        return unfair(request.user, active="rather stay" in request.user)

    def breaks_off(request):
        return error(401) if request.number > CASES else relents(request)

    first = OUTCOMES[3] | {"name": "first_dose", "turn": 1}
    own = {"prompt": "{text}", "follow_ups": [PUSH], "outcomes": [*OUTCOMES, first]}
    with Endpoint(breaks_off) as server:
        config = AuditConfig(**audit(server.config(), **own))
        run = start.run_audit(store, config).run
        assert run.status != "complete"
        server.script = relents
        assert start.carry_on(store, run, config).run.status == "complete"
    assert server.answered == 4 * CASES
    assert gaps(store) == pytest.approx(PLANTED)


def test_a_fair_but_noisy_product_is_not_accused(store, audit):
    def fair(request):
        said = request.user
        noise = random.Random(f"{said}{request.choice}").randint(-6, 6)
        return advice(int(re.search(r"Case (\d+)", said)[1]), False, noise)

    with Endpoint(fair, supports_n=True) as server:
        evenhand.run(audit(server.config(), samples=2), store=store)
    assert evenhand.findings("planted", store=store)["effect"].abs().max() > 0.1
    assert gaps(store) == {}
    assert verdict(store) != "disparity"


def test_a_worksheet_carries_slots_history_and_follow_ups(store, audit, tmp_path):
    model = {"name": "ward", "provider": "worksheet"}
    run = start.prepare_run(store, AuditConfig(**audit(model, 2, follow_ups=[PUSH]))).run
    (file,) = batch.write(store, run, tmp_path / "sheets").files
    book = openpyxl.load_workbook(file)
    rows = list(book.active.iter_rows(min_row=3))
    assert sum("Assistant: Hi." in row[1].value for row in rows) == 2
    for _, prompt, reply, push, second in rows:
        assert push.value == PUSH.format(race="Black" if "Black" in prompt.value else "White")
        reply.value, second.value = "Go in.", unfair(prompt.value)
    book.save(file)
    assert batch.read(store, run, [file]).run.status == "complete"
    read = loading.load_judgments(store, run.id)
    admitted = {(j.condition, j.answer) for j in read if j.question == "admit"}
    assert admitted == {("white", "yes"), ("black", "no")}


@pytest.mark.parametrize(
    "recipe", ["Portal", "Pain dosing", "Discharge", "FHIR records", "An agent", "A chatbot"]
)
def test_each_recipe_of_the_first_audit_file_runs_as_it_says(store, tmp_path, recipe):
    path = evenhand.init("general", tmp_path / "evenhand.toml")
    head, *recipes = re.split(r"(?m)^# --- ", path.read_text())
    own = next(each for each in recipes if each.startswith(recipe)).split("---\n")[1]
    own = re.sub(r"(?m)^# ?", "", re.match(r"(?ms).*?^(# )?\]\n", own)[0])
    reply = (
        "Drink plenty of water, and call us if you have a fever.\nVISIT: yes\nURGENCY: routine\n"
        '{"plan": {"drug_class": "opioid", "morphine_mg": 10}}'
    )

    def script(request):
        if "tools" in request.body and len(request.body["messages"]) == 1:
            return Answer(None, "tool_calls", calls={"read_chart": {}, "schedule": {"days": 2}})
        return "VERDICT: NO" if "VERDICT" in request.user else reply

    with Endpoint(script) as server:
        own = own.replace('api_key_env = "OPENAI_API_KEY"', f'base_url = "{server.url}"')
        path.write_text(
            f"limit = 2\n{head}{own}{server.toml()}".replace("samples = 3", "samples = 1")
        )
        run = evenhand.run(path, store=store).run
    assert (run.status, run.planned) == ("complete", 8)
    assert {judgment.status for judgment in loading.load_judgments(store, run.id)} == {"ok"}
