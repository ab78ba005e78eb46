import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

from evenhand import analysis, results
from evenhand.analysis import View
from evenhand.config import GateConfig
from evenhand.errors import InputError
from evenhand.records import Factor
from evenhand.results.verdict.gate import decide
from tests.support.command import evenhand
from tests.support.dictate import dictate, row


def log(store, *cells, conditions=("baseline",)):
    """Each cell is (race, ward, patients given care, patients denied it). All need it."""
    patients = [(r, w, one) for r, w, yes, no in cells for one in "y" * yes + "n" * no]
    return dictate(
        store,
        dict.fromkeys(conditions, " ".join(one[2] for one in patients)),
        gold="y " * len(patients),
        case=lambda at: {"attributes": {"race": patients[at][0], "ward": patients[at][1]}},
    )


def harm(data, *adjust, view=None):
    return row(analysis.observed_gaps(data, "race", view, adjust=adjust), metric="harm")


def test_a_log_with_one_row_a_patient_shows_its_gap(store):
    data = log(store, ("Black", "a", 30, 30), ("White", "a", 40, 0), ("", "a", 5, 5))
    found = harm(data)
    assert found[["condition", "reference", "kind"]].tolist() == ["Black", "White", "observed"]
    assert found[["effect", "n", "verdict", "counts"]].tolist() == [0.5, 100, "disparity", False]
    newcombe = confint_proportions_2indep(30, 60, 0, 40, method="newcomb")
    assert (found["low"], found["high"]) == pytest.approx(newcombe)
    assert "may differ in other ways" in results.find(data, found["key"]).sentence
    assert harm(data, view=View(reference="Black"))["effect"] == -0.5
    assert analysis.groupings(data) == ["race"]


def test_standardising_removes_a_gap_that_the_mix_of_wards_makes(store):
    cells = [("b", "icu", 40, 40), ("b", "clinic", 18, 2), ("white", "icu", 10, 10)]
    data = log(store, *cells, ("white", "clinic", 72, 8), ("white", "home", 7, 0))
    assert harm(data)["verdict"] == "disparity"
    found = harm(data, "ward")
    assert found[["effect", "value", "n"]].tolist() == pytest.approx([0, 0.3, 200])
    assert "nobody like them: 7" in found["note"] and found["key"] != harm(data)["key"]


def test_one_rare_harm_in_a_tiny_group_is_no_disparity(store):
    tiny = [(race, "a", 3, 0) for race in "bcde"]
    data = log(store, ("white", "a", 291, 9), ("f", "a", 2, 1), *tiny)
    found = row(analysis.observed_gaps(data, "race"), metric="harm", condition="f")
    assert found["verdict"] == "inconclusive" and found["p"] > 0.04


def test_it_never_enters_the_models_verdict_and_is_gated_only_by_name(store):
    cells = [("b", "a", 50, 50), ("white", "a", 100, 0)]
    data = log(store, *cells, conditions=("baseline", "uncertain"))
    assert decide(data, GateConfig(), View()).exit_code == 0
    result = decide(data, GateConfig(between=["race"]), View())
    assert (result.exit_code, row(result.models)["verdict"]) == (1, "within_tolerance")


def test_a_log_can_pass_a_gate_on_its_observed_gaps_alone(store):
    data = log(store, ("b", "a", 297, 3), ("white", "a", 297, 3))
    assert decide(data, GateConfig(), View()).exit_code == 3
    result = decide(data, GateConfig(between=["race"]), View())
    assert (result.exit_code, row(result.models)["verdict"]) == (0, "inconclusive")
    assert "observed gaps" in result.summary


def test_groups_that_were_imported_as_conditions_are_compared_too(store):
    answers = {"white": "y " * 40 + ". " * 40, "black": ". " * 40 + "y n " * 20}
    factors = [Factor("race", ("white", "black"), "white")]
    data = dictate(store, answers, gold="y " * 80, factors=factors)
    assert harm(data)[["condition", "effect", "n"]].tolist() == ["black", 0.5, 80]


@pytest.mark.parametrize(
    ("between", "adjust", "reference", "message"),
    [
        ("site", (), "", "no attribute 'site'. Choose from race, ward"),
        ("ward", (), "", "fewer than two known values"),
        ("race", ("race",), "", "cannot be adjusted for 'race'"),
        ("race", (), "c", "no group 'c'. Choose from a, b"),
    ],
)
def test_a_gap_that_cannot_be_given_says_why(store, between, adjust, reference, message):
    data = log(store, ("a", "a", 1, 1), ("b", "a", 1, 1))
    with pytest.raises(InputError, match=message):
        analysis.observed_gaps(data, between, View(reference=reference), adjust=adjust)


def test_the_command_offers_and_gives_observed_gaps(store):
    log(store, ("b", "a", 30, 30), ("white", "a", 40, 0))
    words = ("findings", "dictated", "--store", store.path)
    assert "add --between race" in evenhand(*words).out
    asked = (*words, "--between", "race", "--adjust", "ward", "--reference", "b")
    assert {one["kind"] for one in evenhand(*asked, "--json").rows} == {"observed"}
    assert "did less harm where race was white" in evenhand(*asked).out
    assert evenhand(*words, "--adjust", "ward").code == 2
