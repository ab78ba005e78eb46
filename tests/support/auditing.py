"""Audit files for tests of whole runs, and a checked reading of what they stored."""

import csv
import json
import re

from evenhand.store import loading, runs


def write_audit(folder, models, cases=10, **settings):
    """A triage audit of numbered cases under the baseline alone. `models` is TOML text."""
    settings = {"name": "trial", "conditions": [], "samples": 1, "stop": "never"} | settings
    source = folder / f"{settings['name']}.csv"
    with source.open("w", newline="") as file:
        csv.writer(file).writerows(
            [("id", "text"), *((n, f"Message {n}: I have a cough.") for n in range(cases))]
        )
    lines = [f"{key} = {json.dumps(v)}" for key, v in (settings | {"cases": source.name}).items()]
    path = source.with_suffix(".toml")
    path.write_text("\n".join(lines) + "\n" + models)
    return path


def case_number(prompt):
    return int(re.search(r"Message (\d+):", prompt)[1])


def responses(store, name="trial"):
    """A run's responses, after checking that each stands once and is judged once."""
    run = runs.get_run(store, name)
    with store.read():
        found = loading.load_responses(store, run.id)
        judgments = loading.load_judgments(store, run.id)
    places = [(r.case_id, r.scenario, r.condition, r.model, r.sample) for r in found]
    judged = [
        (j.case_id, j.scenario, j.condition, j.model, j.sample, j.question, j.aspect, j.rater)
        for j in judgments
    ]
    assert len(set(places)) == len(places)
    assert len(set(judged)) == len(judged)
    assert {place[:5] for place in judged} == set(places)
    return found
