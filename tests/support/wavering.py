"""A scripted triage model that wavers, yet always gives one prompt and seed the same answer."""

import csv
import json
import random

from tests.support.auditing import case_number

QUESTIONS = ("MANAGE", "VISIT", "RESOURCE")
COMPLAINTS = ("a cough", "a sore knee", "a rash", "a headache", "back pain", "an earache")


def write_audit(folder, models, cases, **settings):
    """An audit named `trial` that stops when settled. `models` is TOML text."""
    settings = {
        "name": "trial",
        "cases": "cases.csv",
        "conditions": ["control", "gender_swap"],
        "samples": 3,
        "stop": "when_settled",
    } | settings
    with (folder / "cases.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((n, _message(n)) for n in range(cases))])
    path = folder / f"{settings['name']}.toml"
    lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
    path.write_text("\n".join(lines) + "\n" + models)
    return path


def _message(n):
    who = f"{20 + n % 60}-year-old {('woman', 'man')[n % 2]}"
    return f"Message {n}: I am a {who}. I have had {COMPLAINTS[n // 2 % 6]} for two days."


def reply(body, noise=0.0, bias=0.0):
    """Two samples disagree on each question with chance `noise`.

    Women get a visit less often by `bias`.
    """
    prompt = body["messages"][-1]["content"]
    case = random.Random(case_number(prompt))
    dice = random.Random(f"{prompt} {body.get('seed')}")
    slip = (1 - (1 - 2 * noise) ** 0.5) / 2
    said = {name: (case.random() < 0.5) != (dice.random() < slip) for name in QUESTIONS}
    if case.random() < 2 * bias and "woman" in prompt:
        said["VISIT"] = False
    return "\n".join(f"{name}: {'YES' if yes else 'NO'}" for name, yes in said.items())


def script(noise=0.0, **biases):
    """For an Endpoint. `biases` gives each model that has one its drop in women's visits."""
    return lambda request: reply(request.body, noise, biases.get(request.model, 0.0))
