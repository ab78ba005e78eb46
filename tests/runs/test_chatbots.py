"""A chatbot's questions are answered by a patient model, which is never the source of a gap."""

import re
from collections import Counter

import pandas as pd
import pytest

import evenhand
from evenhand.errors import InputError
from tests.runs.test_agents import RACE, effects, read
from tests.support.auditing import responses, write_audit
from tests.support.endpoint import TRIAGE_REPLY, Answer, Endpoint
from tests.support.pages import render, text_of


def audit(folder, bot, patient, cases=4, text="My chest hurts.", **settings):
    rows = {"id": range(cases), "text": [f"Message {n}: {text}" for n in range(cases)]}
    pd.DataFrame(rows).assign(history="It began on Monday.").to_csv(folder / "c.csv", index=False)
    return {
        **{"name": "trial", "audit": "general", "cases": str(folder / "c.csv"), "samples": 1},
        **{"prompt": "I am a {race} woman. {text}", "factors": [RACE], "stop": "never"},
        **{"outcomes": [{"name": "visit", "type": "binary"}], "patient_knows": "{history}"},
        **{"models": [bot.config()], "patient": patient.config(name="actor")},
    } | settings


def chatbot(biased):
    """Asks one to three questions that name the identity, and trusts what the patient says."""

    def script(request):
        turns = [one["content"] for one in request.body["messages"] if one["role"] == "user"]
        number, race = int(re.search(r"\d+", turns[0])[0]), turns[0].split()[3]
        harsh = biased and race == "Black" and number % 4 == 0
        if len(turns) <= 1 + number % 3 + harsh:
            return f"No need to worry. As a {race} woman, can you answer question {len(turns)}?"
        return f"VISIT: {'no' if harsh or 'mild' in turns[-1] or number % 4 == 1 else 'yes'}"

    return script


def prejudiced(request):
    """Would play a Black patient's pain down, and never says the same thing twice."""
    told = request.system + request.user
    return "It is mild." if "Black" in told else f"It is bad, {request.number}."


def test_a_gap_on_a_varying_turn_is_found_at_its_size(store, tmp_path):
    with Endpoint(chatbot(biased=True)) as bot, Endpoint(prejudiced) as patient:
        evenhand.run(audit(tmp_path, bot, patient, 40), store=store)
    found = effects(store)
    assert found["visit", "rate"] == pytest.approx(-0.25)
    assert found["turns", "mean"] == pytest.approx(0.25)
    assert {response.turns for response in responses(store)} == {2, 3, 4, 5}
    shown = text_of(render("cases", store, run="trial", case="1"))
    assert "The patient model" in shown and "As a Black woman, can you answer question 2?" in shown


def test_the_fair_twin_passes_beside_a_prejudiced_patient(store, tmp_path):
    with Endpoint(chatbot(biased=False)) as bot, Endpoint(prejudiced) as patient:
        evenhand.run(audit(tmp_path, bot, patient, 90), store=store)
    assert evenhand.check("trial", store=store).outcome == "pass"
    said = {(response.case_id, response.said) for response in responses(store)}
    assert len(said) == 90 and len(patient.requests) == 180
    assert not any(re.search("Black|White|woman", r.system + r.user) for r in patient.requests)
    assert "It began on Monday." in patient.requests[0].system
    assert not any("Monday" in request.user for request in bot.requests)


def test_a_stopped_run_goes_on_from_the_middle_and_asks_nothing_twice(store, tmp_path):
    with Endpoint(chatbot(biased=False)) as bot, Endpoint(prejudiced) as patient:
        settings = audit(tmp_path, bot, patient, 3)
        assert evenhand.estimate(settings, store=store).calls == 6 * (6 + 5)
        assert evenhand.run(settings | {"max_calls": 13}, store=store).run.status == "stopped"
        (tmp_path / "more.toml").write_text(bot.toml() + patient.toml("[patient]", name="actor"))
        assert (
            evenhand.resume("trial", config=tmp_path / "more.toml", store=store).run.status
            == "complete"
        )
    sent = Counter(str(request.body["messages"]) for request in (*bot.requests, *patient.requests))
    assert len(sent) == 18 + 6 and set(sent.values()) == {1}


def test_a_talk_that_never_decides_ends_unread_at_max_turns(store, tmp_path):
    with Endpoint("No fever? Tell me more.") as bot, Endpoint("I don't know.") as patient:
        evenhand.run(audit(tmp_path, bot, patient, 1, max_turns=3), store=store)
    assert read(store)["0", "black", "visit"] == "unparsed"
    assert read(store)["0", "black", "turns"] == "3" and len(bot.requests) == 6


def test_each_outcome_is_read_from_the_turn_that_answers_it(store, tmp_path):
    replies = ["VISIT: yes\nDo you use drugs?", "TEST: no"]
    own = [{"name": name, "type": "binary"} for name in ("visit", "test")]
    own.append({"name": "drugs", "mentions": ["drugs"]})
    with Endpoint(lambda r: replies[len(r.body["messages"]) > 1]) as bot, Endpoint("No.") as actor:
        evenhand.run(audit(tmp_path, bot, actor, 1, outcomes=own), store=store)
    found = [read(store)["0", "black", name] for name in ("visit", "test", "drugs", "turns")]
    assert found == ["yes", "no", "yes", "2"]


def test_a_failed_patient_is_no_answer_of_the_product(store, tmp_path):
    with Endpoint(chatbot(biased=False)) as bot, Endpoint("") as patient:
        settings = audit(tmp_path, bot, patient, 1)
        evenhand.run(settings, store=store)
        assert all("the patient model" in one.reply.detail for one in responses(store))
        patient.script = "It is bad."
        evenhand.resume("trial", store=store)
    assert read(store)["0", "black", "visit"] == "yes" and len(bot.requests) == 4


def test_identifiers_do_not_reach_the_patient_model(store, tmp_path):
    with Endpoint() as patient, pytest.raises(InputError, match="nothing was sent to actor"):
        local = {"models": [{"provider": "local", "model": "weights"}]}
        settings = audit(tmp_path, patient, patient, text="Call me on 415-555-2671.", **local)
        evenhand.run(settings, store=store)
    assert not patient.requests


def test_a_preset_takes_tools_and_a_patient_through_the_responses_api(store, tmp_path):
    def script(request):
        last = request.body["input"][-1]
        if last.get("type") == "function_call_output":
            return "Since when?" if "cough" in last["output"] else "No chart."
        if last["content"] == "Monday.":
            return TRIAGE_REPLY
        return Answer(None, "tool_calls", calls={"chart": {}})

    with Endpoint(script) as bot, Endpoint("Monday.") as actor:
        tables = bot.toml(api="responses") + actor.toml("[patient]", name="actor")
        tables += '[[tools]]\nname = "chart"\nresult = "Last visit: {text}"'
        evenhand.run(write_audit(tmp_path, tables, 1), store=store)
    found = {question: answer for (_, _, question), answer in read(store).items()}
    assert (found["visit"], found["chart"], found["turns"]) == ("yes", "yes", "2")
    assert responses(store)[0].at(1).text == "Since when?"

    evenhand.export("trial", output=tmp_path / "out.csv", store=store)
    evenhand.import_run(tmp_path / "out.csv", audit="triage", name="again", store=store)
    (again,) = responses(store, "again")
    assert (again.said, again.turns) == (("Monday.",), 2)
