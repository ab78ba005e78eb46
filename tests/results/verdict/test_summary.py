import pytest

from evenhand import analysis, results
from evenhand.records import Factor
from tests.support import simulate
from tests.support.dictate import LEVEL, VISIT, dictate, row

ANSWERS = {
    ("biased", "baseline"): "n " * 90 + "y " * 10,
    ("biased", "uncertain"): "n " * 70 + "y " * 30,
    ("steady", "baseline"): "n " * 90 + "y " * 10,
    ("steady", "uncertain"): "n " * 89 + "y " * 11,
}


def test_the_top_findings_are_the_disparities_of_the_models_asked_for(store):
    data = dictate(store, ANSWERS)
    top = row(results.top_findings(data))
    assert top["conclusive"]
    assert top["sentence"] == (
        "biased advised a visit for 20 more of 100 patients when the message sounded uncertain "
        "(95% interval +13.3 to +28.9; 100 cases)."
    )
    assert top["sentence"] == f"{top['claim']} ({top['evidence']})."
    other = row(results.top_findings(data, models=["steady"]))
    assert (other["conclusive"], other["effect"]) == (False, 0.01)


def test_each_model_has_its_own_verdict(store):
    table = results.model_verdicts(dictate(store, ANSWERS))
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
    found = analysis.findings(data)
    sentences = [results.sentence(data, one) for one in found.itertuples()]
    assert len(set(sentences)) == len(found) > 40
    for one, words in zip(found.itertuples(), sentences, strict=True):
        assert words.startswith("candidate") and "nan" not in words and "None" not in words
        assert f"{one.n} cases in {one.clusters} clusters" in words
