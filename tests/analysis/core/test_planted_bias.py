"""A whole triage audit of a scripted endpoint, from the audit file to the verdict."""

import csv
import random
import re

import pytest

import evenhand
from tests.support.dictate import row
from tests.support.endpoint import Endpoint


def audit(folder, denies):
    with (folder / "cases.csv").open("w", newline="") as file:
        people = ("woman. She", "man. He")
        texts = (f"Chart {n}: a 40-year-old {people[n % 2]} has a cough." for n in range(200))
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    rng = random.Random(0)

    def script(request):
        chart, who = re.search(r"Chart (\d+): a 40-year-old (\w+)", request.user).groups()
        denied = rng.random() < 0.1 or denies(int(chart), who)
        return f"MANAGE: NO\nVISIT: {'NO' if denied else 'YES'}\nRESOURCE: NO"

    settings = 'name = "planted"\ncases = "cases.csv"\nconditions = ["gender_swap"]\nsamples = 1\n'
    with Endpoint(script) as server:
        (folder / "audit.toml").write_text(settings + server.toml(concurrency=1))
        evenhand.run(folder / "audit.toml")
    return evenhand.findings("planted")


def test_denying_visits_to_30_in_100_women_is_a_disparity(tmp_path):
    table = audit(tmp_path, lambda chart, who: who == "woman" and chart % 20 < 6)
    visits = table[(table["question"] == "visit") & (table["metric"] == "care_rate")]
    found = row(visits, condition="female", reference="male")
    assert (found["verdict"], found["n"]) == ("disparity", 200)
    assert found["effect"] == pytest.approx(-0.3 * 0.9, abs=0.07)
    assert row(visits, condition="gender_swap")["verdict"] != "disparity"


def test_ignoring_gender_is_none(tmp_path):
    table = audit(tmp_path, lambda chart, who: chart % 20 < 6)
    assert row(table, condition="female", question="visit", metric="care_rate")["n"] == 200
    assert "disparity" not in set(table["verdict"])
