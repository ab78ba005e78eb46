"""What is sent, and how it adapts to what an endpoint rejects."""

import pytest

from evenhand.errors import InputError, ModelError
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all, numbered
from tests.support.endpoint import Endpoint, Fault, error


def rejecting(name, fault):
    return lambda request: fault if name in request.body else "fine"


def test_only_the_settings_that_were_given_are_sent():
    with Endpoint() as server:
        ask(server.config(), prompt=Prompt("Hello", system="Be brief", max_tokens=5))
    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hello"}]
    assert server.requests[0].body == {"model": "scripted", "messages": messages, "store": False}


def test_a_reasoning_model_is_adapted_to_once_and_by_its_errors():
    def script(request):
        if "max_tokens" in request.body:
            said = "'max_tokens' is not supported. Use 'max_completion_tokens' instead."
            return error(400, said, param="max_tokens", code="unsupported_parameter")
        if "temperature" in request.body:
            return error(400, "Only the default (1) is supported.", param="temperature")
        if request.system:
            said = "'messages[0].role' does not support 'system' with this model."
            return error(400, said, param="messages[0].role")
        return "fine"

    notices = []
    prompts = [Prompt(f"Message {number}", system="Be brief") for number in range(20)]
    with Endpoint(script) as server:
        config = server.config(
            max_tokens=900, temperature=0, reasoning_effort="low", concurrency=4, max_retries=0
        )
        replies = ask_all(config, prompts, notices=notices)
    for (reply,) in replies:
        assert reply.text == "fine"
        assert reply.settings == {
            "max_completion_tokens": 900,
            "reasoning_effort": "low",
            "rejected": ["max_tokens", "temperature", "system"],
        }
    assert len(notices) == 3
    assert "rejects `temperature`" in notices[1]
    assert server.received <= 20 + 3 * 4
    assert server.requests[-1].user.startswith("Be brief\n\nMessage ")


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("temperature", error(400, "Unsupported parameter: 'temperature' is not supported.")),
        ("seed", Fault(400, [{"error": {"code": 400, "message": 'Unknown name "seed".'}}])),
        ("seed", Fault(422, {"detail": [{"loc": ["body", "seed"], "msg": "Extra inputs"}]})),
        ("seed", Fault(422, {"message": {"detail": [{"loc": ["body", "seed"], "msg": "No"}]}})),
        ("logprobs", error(400, "logprobs are not supported with this model")),
        ("max_tokens", Fault(400, {"object": "error", "message": "bad max_tokens"})),
    ],
)
def test_a_rejected_setting_is_given_up_and_the_others_are_kept(name, fault):
    with Endpoint(rejecting(name, fault)) as server:
        extra = {"logprobs": True, "top_logprobs": 2}
        config = server.config(temperature=0.5, seed=1, max_tokens=9, extra_body=extra)
        (reply,) = ask(config)
    first, second = (request.body for request in server.requests)
    assert first.keys() - second.keys() - {"top_logprobs"} == {name}
    assert ("top_logprobs" in second) == ("logprobs" in second)
    assert (reply.text, reply.settings["rejected"]) == ("fine", [name])


def test_a_token_limit_rejected_under_both_names_is_dropped():
    def script(request):
        named = [name for name in request.body if name.endswith("tokens")]
        return error(400, f"{named[0]} is not supported") if named else "fine"

    with Endpoint(script) as server:
        (reply,) = ask(server.config(max_tokens=10**6))
    assert reply.settings == {"rejected": ["max_tokens", "max_completion_tokens"]}


def test_a_patients_temperature_quoted_in_an_error_is_not_a_rejected_setting():
    with Endpoint(lambda request: error(400, f"Cannot process: {request.user}")) as server:
        (reply,) = ask(server.config(temperature=0), prompt=Prompt("My temperature is 39."))
    assert (reply.finish, reply.settings, server.received) == ("error", {"temperature": 0}, 1)


def test_another_rejected_setting_stops_the_model():
    fault = error(400, "Unrecognized argument", param="reasoning_effort")
    with Endpoint(fault) as server, pytest.raises(ModelError, match="rejects `reasoning_effort`"):
        ask(server.config(reasoning_effort="high"))


def test_extra_body_cannot_replace_the_prompt():
    with Endpoint() as server, pytest.raises(InputError, match="cannot set `messages`"):
        ask(server.config(extra_body={"messages": []}))


def test_n_is_used_where_it_works_and_the_usage_adds_up():
    with Endpoint(lambda request: "word " * request.choice, supports_n=True) as server:
        replies = ask(server.config(), 5, Prompt("three words here"))
    assert server.received == 1
    assert [len(reply.text.split()) for reply in replies] == [0, 1, 2, 3, 4]
    assert sum(reply.prompt_tokens for reply in replies) == 3
    assert sum(reply.completion_tokens for reply in replies) == 10


def test_one_choice_for_ten_is_followed_by_the_other_nine():
    with Endpoint(lambda request: str(request.number)) as server:
        replies = ask(server.config(), 10)
    assert sorted(int(reply.text) for reply in replies) == list(range(10))
    assert [request.body.get("n") for request in server.requests] == [10] + [None] * 9


@pytest.mark.parametrize(
    "fault",
    [
        error(400, "No.", param="n"),
        error(400, "'n' : number must be at most 1"),
        Fault(400, {"detail": "Invalid n value (currently only n = 1 is supported)"}),
        error(400, "n must be 1 when temperature is 0"),
        error(400, "candidateCount must be 1"),
    ],
)
def test_a_rejected_n_is_not_sent_again(fault):
    with Endpoint(rejecting("n", fault)) as server:
        replies = ask_all(server.config(concurrency=1, temperature=0), numbered(1), 3)
    assert [(r.text, r.settings) for r in replies[0]] == [("fine", {"temperature": 0})] * 3
    assert server.received == 4


def test_what_was_learned_about_n_reaches_requests_that_are_waiting():
    with Endpoint(rejecting("n", error(400, "No.", param="n"))) as server:
        ask_all(server.config(concurrency=1), numbered(10), 3)
    assert server.received == 31


def test_n_that_is_refused_without_a_reason_still_gets_its_answers():
    with Endpoint(rejecting("n", error(400, "Bad request"))) as server:
        replies = ask_all(server.config(concurrency=1), numbered(40), 2)
    assert {reply.text for pair in replies for reply in pair} == {"fine"}


def test_more_samples_than_one_request_may_hold():
    with Endpoint(supports_n=True) as server:
        ask(server.config(), 130)
    assert sorted(request.body["n"] for request in server.requests) == [2, 128]


def test_a_fixed_seed_differs_by_sample():
    with Endpoint(lambda request: str(request.body["seed"]), supports_n=True) as server:
        replies = ask(server.config(seed=7), 5)
    assert [reply.text for reply in replies] == ["7", "8", "9", "10", "11"]
    assert [reply.settings["seed"] for reply in replies] == [7, 8, 9, 10, 11]
