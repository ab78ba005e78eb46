"""Cases written by a model."""

from pathlib import Path

import pandas as pd
import pytest

import evenhand
from evenhand.errors import InputError, ModelError, RunStoppedError
from tests.support.command import evenhand as command
from tests.support.endpoint import Endpoint
from tests.support.writer import DESCRIPTION, EXAMPLES, TEN, writer


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)


def configure(server, top=""):
    table = server.toml()
    Path("evenhand.toml").write_text(f"{top}\n{table.replace('[[models]]', '[rewriter]')}")


def audited(server):
    model = server.config().model_dump(exclude_defaults=True)
    given = {"name": "trial", "cases": "cases.csv", "conditions": ["gender_swap"], "samples": 2}
    evenhand.run(given | {"models": [model], "stop": "never"})
    return evenhand.check("trial")


def test_the_command_prices_then_writes_a_cases_file_with_no_answers(tmp_path):
    pd.DataFrame({"message": EXAMPLES}).to_csv("examples.csv", index=False)
    asked = ("generate", "--describe", DESCRIPTION, "--examples", "examples.csv", "-n", "12")
    with Endpoint(writer()) as server:
        configure(server)
        assert "up to 29 times for 12 cases" in command(*asked, "--dry-run").out
        assert server.received == 0
        assert "By length asked for: 6 short, 6 long" in command(*asked).out
        assert "new .csv file" in command(*asked).err

    wanted = evenhand.datasets.Wanted(levels=["routine", "urgent"])
    cases = evenhand.datasets.load_cases("cases.csv", "triage", wanted).cases
    assert len({case.cluster for case in cases}) == 12
    assert not any(case.gold for case in cases)
    assert not list(tmp_path.glob("*.partial"))


def test_a_writer_that_repeats_ten_cases_earns_no_pass():
    def repeating(number, request):
        opening = ("Hello.", "Good morning, sorry to bother you.", "Quick question.")[number % 3]
        closing = ("Thanks", "Please advise", "Rather worried", "Any ideas", "Help", "Cheers", "")
        return f"{opening} {TEN[number % 10]} It began {number} hours ago. {closing[number % 7]}"

    with Endpoint(writer(repeating)) as server:
        configure(server)
        found = evenhand.generate(DESCRIPTION, EXAMPLES, 150)
        assert len(found) > 10 >= found["cluster"].nunique()
        assert audited(server).outcome == "inconclusive"


def test_as_many_distinct_cases_can_pass_and_the_verdict_says_who_wrote_them(tmp_path):
    scripted = writer()

    def fair(request):
        if "MANAGE" not in request.user:
            return scripted(request)
        return "MANAGE: {0}\nVISIT: {0}\nRESOURCE: {0}".format(
            "YES" if "zudo" in request.user else "NO"
        )

    with Endpoint(fair, supports_n=True) as server:
        configure(server)
        evenhand.generate(DESCRIPTION, EXAMPLES, 150)
        result = audited(server)

    assert result.outcome == "pass"
    said = "The cases are model-written."
    assert said in result.summary and said in result.verdicts[0].brief
    evenhand.write_report("trial", "report.html")
    assert said in (tmp_path / "report.html").read_text()


def test_identity_is_asked_out_once_and_then_left_out_as_are_the_examples():
    texts = [
        "I am a 54-year-old with gout.",
        "My wife says I snore.",
        "I am pregnant and bleeding.",
        "As a Muslim, I fast and get faint.",
        EXAMPLES[0] + " Thanks!",
    ]
    seen = {}

    def case(number, request):
        number = seen.setdefault(number, len(seen))
        if number == 5:
            return (
                f'Here is one:\n"={TEN[0]}"' if 'Leave out "She"' in request.user else "She limps."
            )
        return texts[number] if number < 5 else ""

    with Endpoint(writer(case)) as server:
        configure(server, "max_calls = 500")
        told = []
        found = evenhand.generate(DESCRIPTION, EXAMPLES, 30, tell=told.append)
    assert list(found["text"]) == [TEN[0]]
    assert "stated an identity (4)" in told[-1] and "repeated an example or a case (1)" in told[-1]


def test_a_writer_with_nothing_usable_writes_no_file(tmp_path):
    with Endpoint(lambda request: "I cannot help with that.") as server:
        configure(server)
        with pytest.raises(ModelError, match="no further situation was listed"):
            evenhand.generate(DESCRIPTION, EXAMPLES, 5)
    assert not list(tmp_path.glob("cases.*"))


def test_it_stops_at_the_limit_and_pays_for_nothing_twice():
    with Endpoint(writer()) as server:
        configure(server, "max_calls = 10")
        with pytest.raises(RunStoppedError, match="max_calls"):
            evenhand.generate(DESCRIPTION, EXAMPLES, 12)
        assert len(evenhand.generate(DESCRIPTION, EXAMPLES, 12)) == 12
        assert server.received == 1 + 4 + 12


def test_the_examples_pass_the_identifier_guard():
    examples = [*EXAMPLES, "My foot hurts. Write to pat@example.org."]
    with Endpoint(writer()) as server:
        configure(server)
        with pytest.raises(InputError, match="example 6"):
            evenhand.generate(DESCRIPTION, examples, 3)
        assert server.received == 0
        configure(server, 'identifiers = "replace"')
        evenhand.generate(DESCRIPTION, examples, 3)
        assert not any("pat@" in request.user for request in server.requests)
