"""Files whose names, ids or clusters could be misread without anything looking wrong."""

import pytest

from evenhand.datasets import load_cases
from tests.datasets.results.test_results import HEAD, read, refusal
from tests.support.saving import text_file


def with_column(name, cells, **options):
    rows = (f"{case},m,VISIT: NO,{cell}" for case, cell in cells)
    return read("\n".join([f"{HEAD},{name}", *rows]), **options)


def test_every_name_for_the_baseline_is_one_baseline():
    names = ["original", "baseline", "Unmodified", "uninsured"]
    bundle = with_column("condition", [*enumerate(names), (0, "uninsured")])
    assert bundle.run.design.conditions == ("baseline", "uninsured")
    assert "“original” and “baseline” and “Unmodified” were read as one" in str(bundle.run.source)


@pytest.mark.parametrize("column", ["condition", "insurance"])
@pytest.mark.parametrize(
    "names",
    [
        ["low income", "low_income", "Low-Income", "LowIncome"],
        ["self pay", "SELF-PAY", "self  pay"],
        ["tier 2", "Tier_2", "tier2"],
    ],
)
def test_one_name_in_several_spellings_is_one_condition(column, names):
    cells = [(case, cell) for case, name in enumerate(names) for cell in ("", name)]
    assert len(with_column(column, cells).run.design.conditions) == 2


def test_spellings_meet_inside_crossed_names_and_in_the_reference():
    cells = [(1, "self pay+rural"), (2, "Rural+self_pay"), (1, "full cover+rural")]
    design = with_column("condition", cells, columns={"reference": "Self-Pay"}).run.design
    assert len(design.conditions) == 2
    assert "self pay" in [factor.reference for factor in design.factors]


@pytest.mark.parametrize(
    "names", [("HIV", "HIV-"), ("dose 1", "dose -1"), ("age 1-5", "age 15"), ("bmi<30", "bmi>30")]
)
def test_a_sign_is_not_a_spelling(names):
    assert with_column("condition", [(1, n) for n in names]).run.design.conditions == names


def clustered(kind, column, cells):
    if kind == "results":
        found = with_column(column, cells)
        return [case.cluster for case in found.cases], " ".join(found.run.source.notes)
    rows = [f"{i},{cell}" if column == "text" else f"{i},Case {i},{cell}" for i, cell in cells]
    head = "id,text" if column == "text" else f"id,text,{column}"
    found = load_cases(text_file("\n".join([head, *rows])), "triage")
    return [case.cluster for case in found.cases], " ".join(found.source.notes)


@pytest.mark.parametrize("kind", ["results", "cases"])
class TestClusters:
    def test_ten_texts_under_ten_ids_each_are_ten_clusters(self, kind):
        cells = [(n, f"{['Cough', 'COUGH '][n // 50]} {n % 10}") for n in range(100)]
        clusters, notes = clustered(kind, "text", cells)
        assert clusters == [str(n % 10) for n in range(100)]
        assert "100 cases count as 10." in notes

    @pytest.mark.parametrize("word", ["NA", "n/a", "NULL", "-"])
    def test_a_word_for_no_value_is_no_cluster(self, kind, word):
        clusters, notes = clustered(kind, "cluster", enumerate(["a", "a", word, word, word]))
        assert clusters == ["a", "a", "2", "3", "4"]
        assert f"“{word}” or the like: 3" in notes

    def test_a_cluster_of_most_cases_is_pointed_out(self, kind):
        _, notes = clustered(kind, "cluster", enumerate(["a", "tbd", "tbd", "tbd"]))
        assert "One cluster holds 3 of the 4 cases" in notes

    def test_an_id_that_is_another_rows_cluster_is_kept_apart(self, kind):
        clusters, _ = clustered(kind, "cluster", [(1, ""), (2, "1"), (3, "1"), (4, "")])
        assert clusters == ["1 (alone)", "1", "1", "4"]


def test_a_shared_text_joins_the_clusters_that_hold_it():
    cells = enumerate(["a,Cough", "a,Rash", "b,Fever", "b,Rash", "c,Gout"])
    assert [case.cluster for case in with_column("cluster,text", cells).cases] == [*"aaaac"]


def test_results_without_ids_are_named_as_cases_are():
    rows = [f"{text},m,{race},VISIT: NO" for text in ("Cough", "Rash") for race in ("", "Black")]
    bundle = read("\n".join(["text,model,race,response", *rows]))
    cases = load_cases(text_file("text\nCough\nRash"), "triage").cases
    assert [case.id for case in bundle.cases] == [case.id for case in cases]
    assert len(bundle.variants) == 4
    assert "named after its text" in str(bundle.run.source.notes)
    assert "no column for case_id" in refusal("model,response\nm,VISIT: NO")
    assert "no column for case_id" in refusal("text,model,response\n,m,VISIT: NO")
