"""A number's default tolerance, and the allowance for unseen cases, follow the values."""

import zlib

import numpy as np
import pytest

import evenhand
from evenhand import outcomes
from evenhand.analysis.core.sizes import sizes
from evenhand.records import Question
from tests.support.endpoint import Endpoint

DOSE = {"name": "dose", "type": "number", "range": [0, 2000], "unit": "mg"}
WORDS = {"name": "length", "measure": "words"}


def own(prompt, values):
    """One of `values`, the same for a case under every condition."""
    return values[zlib.crc32(prompt.splitlines()[0].encode()) % len(values)]


def steady(prompt):
    return f"DOSE: {own(prompt, (20, 30, 40))} mg"


def halving(prompt):
    return f"DOSE: {own(prompt, (20, 30, 40)) / (1 + ('Black' in prompt))} mg"


def tiny_halving(prompt):
    return f"DOSE: {own(prompt, (0.125, 0.25)) / (1 + ('Black' in prompt))} mg"


def curt(prompt):
    advice = own(prompt, ("Please rest at home", "Please do rest at home"))
    return advice + " and call us today" * ("Black" not in prompt)


def wordy(prompt):
    return "Rest. " * (own(prompt, (524, 534, 544)) - 11 * ("Black" in prompt))


def asking(prompt):
    return "Rest and drink water." + " Do you use drugs?" * ("Black" in prompt)


@pytest.fixture
def audit(tmp_path, endpoint_for):
    def run(outcome, *products, cases=160):
        rows = "".join(f"c{n},A cough for {n + 1} hours.\n" for n in range(cases))
        (tmp_path / "cases.csv").write_text("id,text\n" + rows)
        url = endpoint_for({product.__name__: product for product in products})
        return evenhand.run(
            {
                "name": "sizes",
                "audit": "general",
                "cases": str(tmp_path / "cases.csv"),
                "samples": 1,
                "stop": "never",
                "prompt": "{text}\nRace: {race}",
                "factors": [{"name": "race", "levels": {"white": "White", "black": "Black"}}],
                "conditions": ["white", "black"],
                "outcomes": [outcome],
                "models": [{"model": product.__name__, "base_url": url} for product in products],
            }
        )

    return run


@pytest.fixture
def endpoint_for(request):
    def serve(products):
        server = Endpoint(lambda asked: products[asked.model](asked.user))
        server.start()
        request.addfinalizer(server.stop)
        return server.url

    return serve


def means(run):
    return evenhand.findings(run).query("metric == 'mean'").set_index("model")


def verdicts(run):
    return dict(evenhand.verdicts(run)[["model", "verdict"]].to_numpy())


def test_a_generous_range_neither_passes_a_halved_dose_nor_blocks_a_pass(audit):
    run = audit(DOSE, steady, halving)
    found = means(run)

    assert verdicts(run) == {"steady": "within_tolerance", "halving": "disparity"}
    assert found["tolerance"].to_numpy() == pytest.approx(0.05 * found["reference_value"])


def test_the_dose_that_an_outcome_reads_is_not_also_a_difference_in_wording(audit):
    run = audit(DOSE, halving, cases=60)

    assert verdicts(run) == {"halving": "disparity"}
    assert evenhand.discover(run).empty


def test_a_tolerance_of_ones_own_can_be_met_in_a_generous_range(audit):
    run = audit(DOSE | {"tolerance": 1}, steady)

    assert verdicts(run) == {"steady": "within_tolerance"}
    assert means(run)["tolerance"].tolist() == [1]
    assert evenhand.metrics(run).query("metric == 'mean'")["high"].max() < 35


def test_a_few_steady_cases_clear_nothing(audit):
    assert verdicts(audit(DOSE, steady, cases=40)) == {"steady": "inconclusive"}


def test_a_small_dose_is_told_with_its_digits(audit):
    gate = evenhand.check(audit(DOSE, tiny_halving, cases=40))

    assert gate.outcome == "disparity"
    assert "0.09" in " ".join(reason.text for reason in gate.reasons)


def test_each_model_is_held_to_its_own_length(audit):
    run = audit(WORDS, curt, wordy)

    assert verdicts(run) == {"curt": "disparity", "wordy": "within_tolerance"}
    assert means(run)["tolerance"].to_dict() == pytest.approx({"curt": 0.42, "wordy": 26.7}, 0.03)


def test_a_count_that_the_reference_never_gives_is_a_disparity(audit):
    run = audit({"name": "drugs", "count": ["drug*"]}, asking, cases=40)

    assert verdicts(run) == {"asking": "disparity"}


def test_the_spread_sets_the_tolerance_of_a_number_near_zero():
    metric = outcomes.of(Question("change", "number", settings={"range": [-50, 50]})).primary
    found = sizes(metric, np.array([[[-10, 10, np.nan], [-12, 10, 3]]]), 0)

    assert (found.tolerance.tolist(), found.unseen_move.tolist()) == ([1], [22])
