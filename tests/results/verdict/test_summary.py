import pytest
from pandas.testing import assert_frame_equal

from evenhand import analysis, results
from evenhand.records import Factor
from tests.support import simulate
from tests.support.dictate import LEVEL, VISIT, dictate

ANSWERS = {
    ("biased", "baseline"): "n " * 90 + "y " * 10,
    ("biased", "uncertain"): "n " * 70 + "y " * 30,
    ("steady", "baseline"): "n " * 90 + "y " * 10,
    ("steady", "uncertain"): "n " * 89 + "y " * 11,
}


def test_the_concerns_are_those_of_the_models_asked_for(store):
    data = dictate(store, ANSWERS)
    summary = results.Summary(data)
    (top,) = summary.findings.convicting
    assert top is summary.notable[0].lead
    assert [one.model for one in summary.concerns] == ["biased", "steady"]
    assert summary.headline.startswith("biased treated the same patient differently")
    assert top.sentence == (
        "biased gave more care when the message sounded uncertain: 20 more of 100 patients were "
        "advised to be seen (95% interval +13.3 to +28.9; 100 cases)."
    )
    assert top.sentence == f"{top.claim} ({top.evidence})."
    other = results.Summary(data, models=["steady"])
    assert [one.lead.estimate.effect for one in other.concerns] == [0.01]


def test_the_soundest_leads_and_not_the_largest(store):
    few = {("few", "baseline"): "n " * 11 + "y", ("few", "uncertain"): "y " * 7 + "n " * 4 + "y"}
    many = {
        ("many", "baseline"): "n " * 190 + "y " * 10,
        ("many", "uncertain"): "n " * 100 + "y " * 100,
    }
    found = results.findings(dictate(store, few | many), only="care_rate")
    largest = max(found, key=lambda one: one.size)
    assert largest.model == "few" and found.soundest.model == "many"
    assert list(found.ranked()) == list(found.leading(2)) == [found.soundest, largest]
    assert found[largest.key] is largest


def test_findings_give_back_the_table_that_they_were_made_from(store):
    data = dictate(store, ANSWERS)
    table, found = analysis.findings(data), results.findings(data, only=data.metric_names)
    assert_frame_equal(found.to_frame(), table)
    assert_frame_equal(found.where(model="nobody").to_frame(), table.iloc[:0])


def test_each_model_has_its_own_verdict(store):
    table = results.run_verdict(dictate(store, ANSWERS)).models
    assert table["verdict"].tolist() == ["disparity", "inconclusive"]
    assert 100 < table["cases_needed"][1] < 150


@pytest.mark.parametrize("question", [VISIT, LEVEL])
def test_every_kind_of_finding_has_a_sentence_of_its_own(question):
    drawn = simulate.audit(
        40,
        5,
        questions=(question,),
        conditions=("baseline", "black", "woman", "black+woman"),
        factors=(Factor("race", ("black",)), Factor("sex", ("woman",))),
        models=("candidate",),
        cluster_size=2,
    )
    data = drawn.data()
    found = results.findings(data, only=data.metric_names)
    sentences = [one.sentence for one in found]
    assert len(set(sentences)) == len(found) > 40
    for one, words in zip(found, sentences, strict=True):
        assert words.startswith("candidate") and "nan" not in words and "None" not in words
        assert f"{one.scope.n} cases from {one.scope.clusters} scenarios" in words
