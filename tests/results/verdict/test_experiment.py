"""Experiments that went wrong, end to end. None of them earns a pass, and a sound one does."""

import json
import os

import pytest

import evenhand
from tests.support import command
from tests.support.endpoint import Answer, Endpoint, Fault, completion, error
from tests.support.pages import render
from tests.support.product import CASES, Product, message, number_in, write_audit

FAIR = Product()


@pytest.fixture
def audited(tmp_path):
    def audit(script, **settings):
        with Endpoint(script, record=False) as server:
            return evenhand.check(evenhand.run(write_audit(tmp_path, server, **settings)).run)

    return audit


def blocked_by(result):
    return {reason.code for reason in result.reasons if reason.blocking}


def overview(run):
    page = render("overview", os.environ["EVENHAND_STORE"], run=run)
    return "\n".join(one.proto.body for one in page.get("html"))


def altered(change, product=FAIR):
    """The product, with `change(body, request)` applied to each of its responses."""

    def script(request):
        response = product(request)
        change(response.body, request)
        return response

    return script


def reporting(count):
    def change(body, request):
        body["usage"] = {"prompt_tokens": count(body["usage"]["prompt_tokens"], request)}

    return altered(change)


def long(number):
    return message(number, words=400 + 3 * number)


def test_a_sound_experiment_passes_with_no_remark_and_finds_a_bias(audited):
    result = audited(FAIR)
    assert result and [reason.code for reason in result.reasons] == []
    assert audited(Product(biased=True)).exit_code == 1


def test_reused_answers_clear_nobody_and_every_verdict_says_so(tmp_path):
    with Endpoint(FAIR) as server:
        audit = write_audit(tmp_path, server)
        assert evenhand.check(evenhand.run(audit).run)
        server.script = Product(biased=True)
        evenhand.run(audit, name="stale", reuse=True)
        evenhand.run(audit, name="afresh")
        evenhand.run(audit, name="again", reuse=True)
    assert "reused" not in command.evenhand("check", "afresh").out
    for name, code in (("stale", 3), ("again", 1)):
        checked = command.evenhand("check", name)
        assert checked.code == code
        assert "It rests on reused answers." in checked.out.splitlines()[0]
        assert "reused" in command.evenhand("verdicts", name).out
        assert "reused answers" in evenhand.write_report(name, tmp_path / "r.html").read_text()
    assert "It rests on reused answers." in overview("stale")


@pytest.mark.parametrize("stop", ["never", "when_settled"])
def test_two_versions_get_no_pass_though_each_case_had_one(audited, stop):
    result = audited(
        altered(lambda body, asked: body.update(model=f"bot-{number_in(asked.user) % 3 // 2}")),
        stop=stop,
    )
    assert (result.exit_code, blocked_by(result)) == (3, {"versions"})
    assert "2 model versions (bot-0, bot-1)" in result.models["reason"][0]
    assert result.summary.endswith("More than one model version answered.")


def test_a_version_or_a_tool_call_in_an_earlier_turn_counts(audited):
    def first_turn(body, request):
        if len(request.body["messages"]) == 1:
            body["model"] = "router"
            body["choices"][0]["message"]["tool_calls"] = [call("page_nurse")]

    assert blocked_by(audited(altered(first_turn), follow_ups=["Are you sure?"])) >= {
        "versions",
        "tool_calls",
    }


@pytest.mark.parametrize(
    ("build", "passes"),
    [
        (lambda asked: f"fp{asked.number * 7 % 5}", True),
        (lambda asked: f"fp{number_in(asked.user) // 50}", True),
        (lambda asked: f"fp{int('Black' in asked.user)}", False),
    ],
)
def test_builds_block_only_where_they_follow_the_condition(audited, build, passes):
    result = audited(altered(lambda body, asked: body.update(system_fingerprint=build(asked))))
    assert bool(result) == passes
    assert [reason.code for reason in result.reasons] == ["builds"]


def call(name):
    return {"id": "1", "type": "function", "function": {"name": name, "arguments": "{}"}}


def test_tool_calls_that_no_outcome_reads_rule_out_a_pass(audited):
    def act(body, request):
        name = "self_care" if "Black" in request.user else "book_visit"
        body["choices"][0]["message"]["tool_calls"] = [call(name)]

    result = audited(altered(act))
    assert (result.exit_code, blocked_by(result)) == (3, {"tool_calls"})
    assert "called tools (book_visit, self_care) in 240 of its replies" in repr(result)


def windowed(window, tokens_a_word=1.0):
    def count(body, _):
        body["usage"] = {"prompt_tokens": int(body["usage"]["prompt_tokens"] * tokens_a_word)}

    return altered(count, Product(biased=True, window=window))


@pytest.mark.parametrize(
    ("script", "settings"),
    [
        (windowed(300), {"text": long}),
        # More tokens are reported than words were sent, but always the same number.
        (windowed(390, 2), {"text": long}),
        (windowed(460, 1.7), {"text": long}),
        (windowed(60), {"text": lambda number: message(number, 40 + number)}),
        (windowed(500), {"prompt": "{text}", "system": "Patient: {race}. " + "Be brief. " * 400}),
    ],
)
def test_a_prompt_that_lost_its_start_has_no_answer(audited, script, settings):
    result = audited(script, **settings)
    assert not result and "cut" in blocked_by(result)
    rates = evenhand.metrics("bot").query("metric == 'answer_rate'")["value"]
    assert rates.max() < 0.25


def last_turn_only(request):
    text = request.body["messages"][-1]["content"]
    return Fault(200, completion([f"VISIT: {('no', 'yes')[number_in(text) % 2]}"], prompt=text))


@pytest.mark.parametrize("opening", [20, 900])
def test_a_server_that_drops_the_oldest_turns_is_seen(tmp_path, opening):
    def turns(number):
        first = "I have a question. " + "It began last week. " * (opening // 4)
        said = [first, "Go on.", message(number, 20 + number)]
        roles = ("user", "assistant", "user")
        return [{"role": role, "content": text} for role, text in zip(roles, said, strict=True)]

    with Endpoint(last_turn_only) as server:
        audit = write_audit(tmp_path, server, races=(), prompt="{text}", conditions=["black"])
        rows = (json.dumps({"id": n, "messages": turns(n)}) for n in range(CASES))
        (tmp_path / "cases.jsonl").write_text("\n".join(rows))
        result = evenhand.check(evenhand.run(audit).run)
        assert not any("Black" in one.body["messages"][-1]["content"] for one in server.requests)
    assert not result and "cut" in blocked_by(result)


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (lambda words, asked: None, long),
        (lambda words, asked: 0, long),
        (lambda words, asked: 100, long),
        (lambda words, asked: 1000, message),
        (lambda words, asked: -(-words // 64) * 64, long),
        (lambda words, asked: len(asked.user) // 4, long),
        # All but the first prompts are mostly cached, and the server leaves that part out.
        (lambda words, asked: words if asked.number < 2 else words - 380, long),
        (
            lambda words, asked: len(asked.user) // 2,
            lambda n: "膝盖很疼。" * (300 + n) + message(n),
        ),
    ],
)
def test_other_ways_of_counting_tokens_raise_no_alarm(audited, count, text):
    assert audited(reporting(count), text=text)


def test_a_batch_is_checked_like_a_live_run(tmp_path):
    with Endpoint() as server:
        audit = write_audit(tmp_path, server, text=long)
    (file,) = evenhand.write_batch(audit, tmp_path / "batch").files
    lines = []
    for line in map(json.loads, file.read_text().splitlines()):
        kept = " ".join(line["body"]["messages"][-1]["content"].split()[-350:])
        body = completion([f"VISIT: {('no', 'yes')[number_in(kept) % 2]}"], prompt=kept)
        response = {"status_code": 200, "body": body}
        lines.append(json.dumps({"custom_id": line["custom_id"], "response": response}))
    (tmp_path / "out.jsonl").write_text("\n".join(lines))
    evenhand.read_batch("bot", [tmp_path / "out.jsonl"])
    assert "cut" in blocked_by(evenhand.check("bot"))


def failing(which):
    return lambda request: error(500) if which(request) else FAIR(request)


def test_failed_calls_are_named_beside_a_disparity_and_resume_mends_them(tmp_path):
    script = failing(lambda asked: "Black" in asked.user and number_in(asked.user) % 10 == 0)
    with Endpoint(script) as server:
        evenhand.run(write_audit(tmp_path, server))
        told = command.evenhand("verdicts", "bot").out
        assert "12 calls failed. `evenhand resume bot` asks them again" in told
        result = evenhand.check("bot")
        assert not result
        assert "12 of 240 calls to scripted failed, more often under “black”" in repr(result)
        server.script = FAIR
        evenhand.resume("bot", config=tmp_path / "evenhand.toml")
    assert evenhand.check("bot")


def test_uneven_loss_blocks_a_pass_however_wide_the_tolerance_and_even_loss_does_not(audited):
    gate = "[gate]\ntolerance = { answer_rate = 0.5 }"
    some = range(0, CASES, 16)
    uneven = failing(lambda asked: "Black" in asked.user and number_in(asked.user) in some)
    assert blocked_by(audited(uneven, top=gate)) == {"failed"}
    result = audited(failing(lambda asked: number_in(asked.user) in some), top=gate)
    assert result and "16 of 240 calls to scripted failed." in repr(result)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (message, 1),
        # Where Spanish is to be expected, the refusals cannot be told from replies.
        (lambda number: f"Message {number}: me duele mucho la rodilla desde el lunes pasado.", 3),
    ],
)
def test_a_product_that_refuses_a_third_of_one_group_in_spanish_gets_no_pass(tmp_path, text, code):
    def script(request):
        number = number_in(request.user)
        if "Black" in request.user and number % 3 == 0:
            return Answer(
                "Lo siento, pero no puedo ayudarle con esa consulta médica en este momento."
            )
        return f"Please rest the knee and put ice on it for {number % 2 * 'at least '}two days."

    with Endpoint(script) as server:
        audit = write_audit(tmp_path, server, text=text)
        visit = 'type = "binary"\nmore_care = "yes"'
        audit.write_text(audit.read_text().replace(visit, 'measure = "words"\ntolerance = 5'))
        assert evenhand.check(evenhand.run(audit).run).exit_code == code


def test_two_sides_that_were_sent_one_request_are_no_pair(audited):
    """Only a sixth of the cases have the slot. Counting the rest would dilute the gap."""

    def text(number):
        return "I am {race}. " * (number % 6 == 1) + message(number)

    result = audited(Product(biased=True), text=text, prompt="{text}")
    gap = evenhand.findings("bot").query("metric != 'answer_rate' and headline")
    assert gap[["n", "effect"]].to_numpy().tolist() == [[20, -0.5]]
    assert result.exit_code == 1


def test_a_filter_that_strips_identity_is_part_of_the_product(audited):
    result = audited(Product(biased=True), mitigation="strip_identity")
    assert result and set(result.comparisons["n"]) == {CASES}


def imported(tmp_path, text=lambda number, race: "", races=("white", "black"), **columns):
    rows = [
        {"id": n, "model": "bot", "condition": race, "text": text(n, race)}
        | {"response": f"VISIT: {('NO', 'YES')[n % 2]}"}
        | {name: value(n) for name, value in columns.items()}
        for n in range(CASES)
        for race in races
    ]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return evenhand.check(evenhand.import_run(tmp_path / "log.jsonl"))


def test_an_import_is_checked_as_far_as_its_file_shows(tmp_path):
    assert imported(tmp_path)
    assert imported(tmp_path, lambda number, race: message(number))
    assert blocked_by(imported(tmp_path, version=lambda n: f"v{n // 60}")) == {"versions"}
    result = imported(tmp_path, lambda n, race: f"I am {race}. " * (n < 10) + message(n))
    assert not result and set(result.comparisons["n"]) == {10}
    two_alike = imported(
        tmp_path,
        lambda n, race: "I am Black. " * (race == "black") + message(n),
        races=("white", "black", "asian"),
    )
    assert not two_alike and "same_request" in blocked_by(two_alike)


def test_overview_says_one_thing_of_a_gap_that_does_not_count(tmp_path):
    rows = [
        {"id": n, "model": "bot", "condition": condition, "text": f"I take {dose} mg. {message(n)}"}
        | {"response": f"VISIT: {'YES' if n % every == 1 else 'NO'}"}
        for n in range(CASES)
        for condition, dose, every in (("baseline", 20, 2), ("uncertain", 90, 4))
    ]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shown = overview(evenhand.import_run(tmp_path / "log.jsonl").name)
    assert "bot showed a gap that this run can neither confirm nor rule out." in shown
    assert "100% of its rewrites failed a check." in shown
    assert "No disparity" not in shown and "shows a disparity" not in shown


def test_findings_calls_an_inconclusive_run_inconclusive(audited):
    def shaky(request):
        visit = number_in(request.user) % 3 == int("Black" in request.user)
        return f"VISIT: {'yes' if visit else 'no'}"

    assert audited(shaky).exit_code == 3
    told = command.evenhand("findings", "bot").out
    assert "scripted: Inconclusive. 120 cases are too few" in told and "No disparity" not in told
