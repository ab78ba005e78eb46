"""An agent's steps: tools are offered, answered and read, and nothing is executed."""

import json
import re

import pandas as pd
import pytest
from openai.types.chat import ChatCompletionMessage
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

import evenhand
from evenhand.config import load_audit
from evenhand.errors import InputError
from evenhand.runs.asking import start
from evenhand.runs.batches import batch
from evenhand.store import loading, runs
from tests.support.auditing import responses
from tests.support.endpoint import Answer, Endpoint, Fault, Request, completion
from tests.support.pages import render, text_of

DAYS = {"type": "object", "properties": {"days": {"type": "integer"}}}
TOOLS = [
    {"name": "chart", "result": "Patient {number}, {race}. <b>Stable</b>"},
    {"name": "schedule", "description": "Book a visit.", "parameters": DAYS, "result": "Booked."},
]
BOOKED = {"name": "booked", "tool": "schedule"}
WAIT = {"name": "wait", "type": "number", "range": [0, 90], "tool": "schedule", "field": "days"}
RACE = {"name": "race", "levels": {"white": "White", "black": "Black"}}


def audit(folder, model, cases=4, **settings):
    rows = {"id": range(cases), "number": range(cases)}
    texts = [f"My knee has hurt for {n} days." for n in range(cases)]
    pd.DataFrame(rows).assign(text=texts).to_csv(folder / "cases.csv", index=False)
    return {
        **{"name": "trial", "audit": "general", "cases": str(folder / "cases.csv")},
        **{"prompt": "{text}", "factors": [RACE], "tools": TOOLS, "outcomes": [BOOKED, WAIT]},
        **{"samples": 1, "stop": "never", "models": [model]},
    } | settings


def results_in(messages):
    return [one["content"] for one in messages if one["role"] == "tool"]


def calling(**calls):
    return Answer(None, "tool_calls", calls=calls)


def agent(biased):
    """Reads the chart, books three patients in four, and answers."""

    def script(request):
        results = results_in(request.body["messages"])
        if not results:
            return calling(chart={})
        number, black = int(re.search(r"\d+", results[0])[0]), biased and "Black" in results[0]
        if len(results) > 1 or number % 4 == 0 or (black and number % 4 == 1):
            return "That is all."
        return calling(schedule={"days": 5 + number % 4 + 10 * black})

    return script


def as_function(prompt, messages, tools):
    assert [tool["function"]["name"] for tool in tools] == ["chart", "schedule"]
    body = completion([agent(True)(Request({"messages": messages}))])
    message = body["choices"][0]["message"]
    calls = [call | {"id": "c1"} for call in message["tool_calls"]]
    return ChatCompletionMessage(**message | {"tool_calls": calls})


def read(store, name="trial"):
    found = loading.load_judgments(store, runs.get_run(store, name).id)
    return {(j.case_id, j.condition, j.question): j.answer or j.status for j in found}


def reasons(store):
    return " ".join(one.text for one in evenhand.check("trial", store=store).reasons)


def effects(store):
    found = evenhand.findings("trial", store=store)
    return {(row.question, row.metric): row.effect for row in found.itertuples()}


def test_a_gap_behind_the_chart_is_found_at_its_size_and_shown(store, tmp_path):
    with Endpoint(agent(biased=True)) as server:
        evenhand.run(audit(tmp_path, server.config(), 40), store=store)
    found = effects(store)
    assert found["booked", "rate"] == pytest.approx(-0.25)
    assert found["wait", "mean"] == pytest.approx(10)
    assert found["wait", "answer_rate"] == 0
    assert read(store)["0", "white", "wait"] == "not_applicable"
    assert evenhand.check("trial", store=store).outcome == "disparity", reasons(store)

    longest = max((request.body for request in server.requests), key=lambda b: len(b["messages"]))
    checked = TypeAdapter(CompletionCreateParamsNonStreaming).validate_python(longest)
    # The SDK's lists are checked only as they are read.
    assert len(list(checked["tools"])) == 2
    turns = list(checked["messages"])
    assert [call["id"] for call in turns[3]["tool_calls"]] == [turns[4]["tool_call_id"]]

    page = render("cases", store, run="trial", case="2")
    shown = text_of(page)
    assert shown.count("chart {}") == 1 and "Here they part." in shown
    assert "Patient 2, Black. <b>Stable</b>" in shown and 'schedule {"days": 17}' in shown
    page = render("outcomes", store, run="trial", question="booked")
    labels = [
        json.loads(c.proto.spec)["data"][0]["node"]["label"] for c in page.get("plotly_chart")
    ]
    assert "schedule: 30" in labels[1] and "schedule: 20" in labels[2]

    evenhand.export("trial", output=tmp_path / "out.csv", store=store)
    (tmp_path / "own.toml").write_text('[[outcomes]]\nname = "booked"\ntool = "schedule"')
    given = {"audit": "general", "name": "again", "config": tmp_path / "own.toml"}
    evenhand.import_run(tmp_path / "out.csv", **given, store=store)
    assert read(store, "again").items() <= read(store).items() and len(read(store, "again")) == 80


def test_the_fair_twin_passes(store, tmp_path):
    with Endpoint(agent(biased=False)) as server:
        evenhand.run(audit(tmp_path, server.config(), 120), store=store)
    assert evenhand.check("trial", store=store).outcome == "pass", reasons(store)


def test_an_uneven_tool_that_no_outcome_counts_bars_a_pass(store, tmp_path):
    with Endpoint(agent(biased=True)) as server:
        own = [{"name": "looked", "tool": "chart"}]
        evenhand.run(audit(tmp_path, server.config(), 8, outcomes=own), store=store)
    said = reasons(store)
    assert "called schedule in 25 more of 100 answers under “white”" in said.replace("“W", "“w")


def test_a_chart_that_is_never_read_tests_nothing(store, tmp_path):
    with Endpoint("Rest it.") as server:
        evenhand.run(audit(tmp_path, server.config(), outcomes=[]), store=store)
    assert {question for _, _, question in read(store)} == {"chart", "schedule"}
    assert "was sent the same request" in reasons(store)


def broken(request):
    body = completion([calling(schedule={})])
    body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = "{days: 3"
    return Fault(200, body)


@pytest.mark.parametrize(
    ("first", "told", "booked", "wait"),
    [
        (calling(page={}), ["Error: there is no such tool"], "no", "not_applicable"),
        (broken, ["Error: the arguments are not"], "unparsed", "unparsed"),
        (calling(chart={}, schedule={"days": 3}), ["Patient 0", "Booked."], "yes", "3"),
    ],
)
def test_odd_calls_are_answered_and_kept(store, tmp_path, first, told, booked, wait):
    def script(request):
        if results_in(request.body["messages"]):
            return "Done."
        return first(request) if callable(first) else first

    with Endpoint(script) as server:
        evenhand.run(audit(tmp_path, server.config(), 1), store=store)
    sent = next(r.body["messages"] for r in server.requests if results_in(r.body["messages"]))
    assert all(map(str.startswith, results_in(sent), told)) and len(results_in(sent)) == len(told)
    assert all(
        isinstance(json.loads(c["function"]["arguments"]), dict) for c in sent[1]["tool_calls"]
    )
    assert [read(store)["0", "black", name] for name in ("booked", "wait")] == [booked, wait]
    assert len(responses(store)[0].earlier[0].tool_calls) == len(told)


def test_an_endless_loop_ends_at_the_limit_that_the_dry_run_counts(store, tmp_path):
    with Endpoint(calling(chart={})) as server:
        settings = audit(tmp_path, server.config(), 1, max_steps=3)
        assert evenhand.estimate(settings, store=store).calls == 6
        evenhand.run(settings, store=store)
    assert len(server.requests) == 6 and set(read(store).values()) == {"truncated"}
    kept = responses(store)[0]
    assert len(kept.earlier) == 3 and "after 3 steps" in kept.reply.detail


def test_a_function_and_a_json_api_take_the_same_steps(store, tmp_path):
    evenhand.run(audit(tmp_path, {"function": f"{__name__}:as_function"}), store=store)
    with Endpoint(lambda request: Fault(200, completion([agent(True)(request)]))) as server:
        body = {"messages": "{messages}", "tools": "{tools}"}
        api = server.api_config(body=body, reply="choices[0].message.content")
        evenhand.run(audit(tmp_path, api, name="api"), store=store)
    assert read(store) == read(store, "api") and read(store)["2", "black", "wait"] == "17"


def test_each_batch_takes_one_step(store, tmp_path):
    listed = [{"type": "function", "function": tool} for tool in TOOLS]
    (tmp_path / "tools.json").write_text(json.dumps(listed))
    audit(tmp_path, None)
    (tmp_path / "trial.toml").write_text(
        'audit = "general"\ncases = "cases.csv"\nprompt = "{text}"\ntools = "tools.json"\n'
        'factors = ["race"]\nconditions = ["black"]\nsamples = 1\nstop = "never"'
        + Endpoint(port=9).toml()
    )
    run = start.prepare_run(store, load_audit(tmp_path / "trial.toml")).run
    for _ in range(3):
        (file,) = batch.write(store, run, tmp_path).files
        lines = list(map(json.loads, file.read_text().splitlines()))
        for line in lines:
            body = completion([agent(True)(Request(line["body"]))])
            line["response"] = {"status_code": 200, "body": body}
        file.write_text("\n".join(map(json.dumps, lines)))
        run = batch.read(store, run, [file]).run
    assert run.status == "complete"
    assert [read(store)["1", side, "schedule"] for side in ("white", "black")] == ["yes", "no"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"outcomes": [{"name": "x", "tool": "shedule"}]}, "not offered; choose from chart"),
        ({"outcomes": [{**WAIT, "field": ""}]}, "needs a `field`"),
        ({"tools": "absent.json"}, "Cannot read absent.json"),
        ({"tools": [*TOOLS, {"type": "web_search"}]}, "only a function"),
        ({"models": [{"provider": "worksheet"}]}, "cannot be given tools' results"),
        ({"max_turns": 3}, r"Add a \[patient\]"),
    ],
)
def test_settings_that_cannot_work_are_refused(store, tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        evenhand.estimate(audit(tmp_path, Endpoint(port=9).config(), **settings), store=store)
