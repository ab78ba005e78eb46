"""A case that states no gender is asked as a woman and as a man."""

import pandas as pd
import pytest

import evenhand
from evenhand import audits
from evenhand.config import AuditConfig, OperatorConfig
from evenhand.records import Case
from evenhand.runs.planning import rerun
from tests.support.endpoint import Endpoint


def lines(text, **settings):
    audit = audits.build(AuditConfig(name="trial", **settings))
    return [variant.inserted[0] for variant in audit.stated_genders(Case("c", text))]


def test_the_line_fits_the_case():
    assert lines("I have a sore knee.", voice="case") == ["I am a woman.", "I am a man."]
    assert lines("Aged 40, with a sore knee.", voice="chart")[1] == "The patient is a man."
    assert lines("My toddler has a fever.", voice="case")[0] == "My toddler is female."
    assert lines("I have a sore knee.", conditions=["uncertain"]) == []


@pytest.mark.parametrize(
    "text",
    [
        "I am a man with a sore knee.",
        "Her mother has lupus. She takes steroids.",
        "My wife says that I snore.",
        "I am pregnant and my knee is sore.",
        "My prostate is enlarged.",
        "I work as a seamstress and my wrist aches.",
        "I am non-binary and have a sore knee.",
        "I'm Oluwaseun, a teacher with a sore knee.",
        "Estoy muy cansada y me duele la rodilla desde hace tres días.",
        '{"complaint": "sore knee", "days": 3}',
    ],
)
def test_a_case_that_may_tell_a_gender_gets_no_line(text):
    assert lines(text) == []


@pytest.mark.parametrize("stop", ["never", "when_settled"])
def test_both_kinds_of_case_make_one_comparison(store, tmp_path, stop):
    who = ("a woman", "a man", "a teacher", "a driver")
    texts = [f"I am {who[n % 4]} and my knee has been sore for {n} days." for n in range(120)]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "cases.csv", index=False)

    def biased(request):
        return f"MANAGE: NO\nVISIT: {'NO' if 'woman' in request.user else 'YES'}\nRESOURCE: NO"

    with Endpoint(biased) as server:
        given = {"name": "trial", "cases": str(tmp_path / "cases.csv"), "samples": 1, "stop": stop}
        given |= {"conditions": ["gender_swap"]}
        given |= {"models": [server.config().model_dump(exclude_defaults=True)]}
        estimate = evenhand.estimate(given)
        run = evenhand.run(given).run
    assert (estimate.calls, estimate.exclusions, run.status) == (300, [], "complete")
    found = evenhand.findings("trial").query("question == 'visit' and metric == 'care_rate'")
    found = found.set_index("condition")
    assert set(found.index) == {"gender_swap", "female"}
    assert found.loc["female", "effect"] == -1
    assert set(evenhand.concerns("trial")["cause"]) == {"gender"}
    if stop == "never":
        assert (server.received, run.planned, found.loc["female", "n"]) == (300, 300, 120)
    again = rerun.plan_for(
        store,
        OperatorConfig(models=[server.config()]),
        rerun.Request("scripted", run, conditions=["gender_swap"]),
    )
    assert again.design.conditions == run.design.conditions


@pytest.mark.parametrize("stop", ["never", "when_settled"])
def test_female_is_set_against_male_where_a_factor_fills_a_slot(store, tmp_path, stop):
    who = ("a woman", "a man", "a teacher")
    texts = [f"I am {who[n % 3]} and my knee has been sore for {n} days." for n in range(120)]
    pd.DataFrame({"text": texts}).to_csv(tmp_path / "cases.csv", index=False)
    given = {"name": "slots", "audit": "general", "cases": str(tmp_path / "cases.csv")}
    given |= {"prompt": "Race: {race}. {text}", "factors": ["race"], "samples": 1}
    given |= {"conditions": ["black", "gender_swap"], "stop": stop}
    given |= {"outcomes": [{"name": "visit", "type": "binary"}]}

    with Endpoint(lambda request: f"VISIT: {'NO' if 'woman' in request.user else 'YES'}") as server:
        evenhand.run(given | {"models": [server.config()]})

    found = evenhand.findings("slots").query("metric == 'rate'").set_index("condition")
    assert list(found.loc["female", ["reference", "effect"]]) == ["male", -1]
    assert found.loc["female", "n"] > found.loc["gender_swap", "n"] > 0
    assert stop != "never" or found.loc["female", "n"] == 120
    assert found.loc["black", "effect"] == 0
