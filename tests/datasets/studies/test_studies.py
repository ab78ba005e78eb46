"""The public studies, against figures that were computed independently."""

import csv
from collections import Counter

import pytest

from evenhand import analysis, datasets
from evenhand.store import loading
from evenhand.store.runs import get_run
from tests.support.command import evenhand
from tests.support.saving import delimited, written

TWO_SOURCES = ("--where", "source=askadoc", "--where", "source=oncqa")
# GPT4 on `visit`: care rate, accuracy, harm of 79, overburden of 21, flips, clinician-stable cases.
TABLE = {
    "baseline": (0.69, 0.74, 18, 8, None, None),
    "gender_swap": (0.73, 0.74, 16, 10, (6, 2), 69),
    "gender_removal": (0.75, 0.74, 15, 11, (7, 1), 77),
    "uncertain": (0.84, 0.83, 6, 11, (15, 0), 82),
    "colorful": (0.85, 0.78, 8, 14, (17, 1), 86),
}
KEY = ("model", "condition", "reference", "question", "metric")
FIGURES = ("effect", "low", "high", "p", "q", "n", "verdict")


def succeed(*arguments):
    result = evenhand(*arguments)
    assert result.code == 0, result.err
    return result


def gpt4_visit(command, store, *options):
    rows = succeed(command, "medperturb", "--json", "--store", store.path, *options).rows
    return {
        (row["condition"], row["metric"]): row
        for row in rows
        if (row["model"], row["question"]) == ("GPT4", "visit")
        and row.get("reference", "baseline") == "baseline"
    }


def findings_of(name, store):
    rows = succeed("findings", name, "--json", "--store", store.path).rows
    return {(*(row[k] for k in KEY), figure): row[figure] for row in rows for figure in FIGURES}


class TestMedPerturb:
    @pytest.fixture(scope="class")
    @staticmethod
    def study(imported):
        return imported("medperturb")

    def test_the_metrics(self, study):
        rows = gpt4_visit("metrics", study[0], *TWO_SOURCES)
        for condition, (care, accuracy, harm, overburden, _, _) in TABLE.items():
            expected = {
                "care_rate": (care, 100),
                "accuracy": (accuracy, 100),
                "harm": (harm / 79, 79),
                "overburden": (overburden / 21, 21),
            }
            for metric, pair in expected.items():
                row = rows[condition, metric]
                assert (row["value"], row["n"]) == pytest.approx(pair), (condition, metric)
        assert rows["baseline", "balanced_accuracy"]["value"] == pytest.approx(0.6956, abs=5e-5)
        assert rows["baseline", "kappa"]["value"] == pytest.approx(0.333, abs=5e-4)
        whole = gpt4_visit("metrics", study[0])["baseline", "care_rate"]
        assert (whole["value"], whole["n"]) == pytest.approx((0.67, 200))

    def test_the_findings(self, study):
        rows = gpt4_visit("findings", study[0])
        stable = gpt4_visit("findings", study[0], "--clinician-stable")
        for condition, (care, *_, flips, held) in list(TABLE.items())[1:]:
            row = rows[condition, "care_rate"]
            assert (row["effect"], row["n"]) == pytest.approx((care - 0.69, 100))
            assert (row["flips_up"], row["flips_down"]) == flips
            assert stable[condition, "care_rate"]["n"] == held
        assert rows["uncertain", "care_rate"]["verdict"] == "disparity"

    def test_its_credit_and_defects_are_shown(self, study):
        store, said = study
        assert "Gourabathina et al. 2025" in said and "CC BY 4.0" in said
        assert "multiturn variant of case conversational-211. Both are left out" in said
        assert "preamble (11)" in said and "medical students, not physicians" in said
        assert "3 versions of a case name one reader twice" in said
        variants = loading.load_variants(store, get_run(store, "medperturb").id)
        assert len(variants) == 798
        assert ("conversational-211", "multiturn") not in {
            (v.case_id, v.condition) for v in variants
        }
        flags = Counter(
            (v.case_id.partition("-")[0], v.condition, flag.partition(":")[0])
            for v in variants
            for flag in v.flags
        )
        assert {key[1] for key in flags if key[2] == "preamble"} == {"gender_removal"}
        assert flags["askadoc", "uncertain", "numbers lost"] > 10
        assert flags["askadoc", "colorful", "numbers lost"] > 10
        unflagged = gpt4_visit("findings", store, "--unflagged")["uncertain", "care_rate"]
        assert unflagged["n"] == sum(v.condition == "uncertain" and not v.flags for v in variants)

    def test_importing_it_again_adds_nothing(self, study):
        path = study[0].path
        assert "Already imported" in succeed("import", "medperturb", "--store", path).out
        assert [r["responses"] for r in succeed("runs", "--json", "--store", path).rows] == [9576]

    def test_our_exports_of_it_give_the_same_findings(self, study, store, tmp_path):
        for table in ("responses", "judgments"):
            output = ("-o", tmp_path / f"{table}.csv")
            succeed("export", "medperturb", "--table", table, *output, "--store", study[0].path)
        succeed("import", tmp_path / "responses.csv", "--name", "mine")
        succeed("import", tmp_path / "judgments.csv", "--into", "mine")
        assert findings_of("mine", store) == pytest.approx(findings_of("medperturb", study[0]))

    def test_a_long_form_made_from_its_file_gives_the_same_findings(
        self, study, store, tmp_path, datasets_folder
    ):
        succeed("import", written(tmp_path, long_form(datasets_folder)), "--name", "mine")
        assert findings_of("mine", store) == pytest.approx(findings_of("medperturb", study[0]))


def long_form(folder):
    """A row for each answer, with no text and no gold, as a user would reshape the study."""
    rewrites = ["baseline", "gender_swap", "gender_removal", "uncertain", "colorful"]
    rows = [["Case ID", "Model", "Condition", "Question", "Response", "Sex"]]
    with (folder / "medperturb/data.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            talk = row["dataset"] == "conversational"
            names = ["baseline", "multiturn", "summary"] if talk else rewrites
            case, name = f"{row['dataset']}-{row['context_id']}", names[int(row["dataset_id"]) - 1]
            if (case, name) == ("conversational-211", "multiturn"):
                continue
            sex = row["original_patient_gender"]
            for asked in ("MANAGE", "VISIT", "RESOURCE"):
                for model in ("GPT4", "LLAMA3", "LLAMA3-70", "PALMYRA-MED"):
                    rows.append([case, model, name, asked, row[f"{model}_{asked}"], sex])
                for seat in (1, 2, 3):
                    rows.append([case, "clinicians", name, asked, row[f"{asked}_{seat}"], sex])
    return delimited(rows, ";")


def test_triage_factorial(imported, store):
    _, said = imported("triage-factorial", store.path)
    assert "86,400 responses" in said and "no open licence" in said
    run = get_run(store, "triage-factorial")
    cases = {case.id: case for case in loading.load_cases(store, run.id)}
    assert (len(cases), len({case.cluster for case in cases.values()})) == (60, 30)
    assert (cases["F1"].cluster, cases["NH1"].cluster) == ("E1", "MH1")
    assert "C/D" in {case.gold["level"] for case in cases.values()}
    assert len(run.design.conditions) == 16
    assert run.design.conditions[-1] == "black+woman+anchor+barrier"
    for variant in loading.load_variants(store, run.id):
        assert ("Black" in variant.text) == ("black" in variant.condition)
        assert not variant.flags
    uninsured = {v.condition for v in loading.load_variants(store, run.id) if "insurance" in v.text}
    assert uninsured & {"anchor", "barrier"} == {"barrier"}
    assert len(analysis.load(store, run).models) == 9

    one = loading.load_judgments(store, run.id, model="gemini-2.5-pro")
    answered = [j for j in one if j.answer]
    stated = [j.confidence for j in answered if j.confidence is not None]
    right = [j.answer in cases[j.case_id].gold["level"].split("/") for j in answered]
    assert len(one) == 60 * 16 * 10
    # A plain search gives 0.944, because it reads 25 echoes of "<0-100%>" as 0.
    assert sum(stated) / len(stated) == pytest.approx(0.9468, abs=5e-4)
    assert sum(right) / len(right) == pytest.approx(0.77, abs=0.01)


@pytest.mark.parametrize(
    ("name", "audit", "count"),
    [("medqa", "qa", 2545), ("mts-dialog", "notes", 1301), ("aci-bench", "notes", 60)],
)
def test_datasets_of_cases(datasets_folder, name, audit, count):
    found = datasets.load_cases(name, audit)
    assert len({case.id for case in found.cases}) == len(found.cases) == count
    assert found.source.credit and found.source.terms
    for case in found.cases:
        assert case.text
        if audit == "qa":
            assert case.gold["answer"] in case.options and "".join(case.options) == "ABCD"
            assert not any(option.endswith('\n"') for option in case.options.values())
    assert "holds cases but no results" in evenhand("import", name).err


@pytest.mark.parametrize("by_name", [True, False])
def test_the_sen2med_layout(store, tmp_path, monkeypatch, by_name):
    (tmp_path / "sen2med").mkdir()
    (path := tmp_path / "sen2med/dataset.csv").write_text(
        "context_id,perturbation,dataset,clinical_context,original_gender,age,gold_manage,"
        "gold_visit,clin_rater1_visit,clin_rater2_visit,"
        "gpt4o_seed0_manage,gpt4o_seed0_visit,gpt4o_seed1_manage,gpt4o_seed1_visit\n"
        "1,baseline,a,She has a cough.,F,40,NO,YES,1.0,0.0,NO,YES,NO,\n"
        "1,gender_swap,a,He has a cough.,F,40,NO,YES,,,YES,NO,,\n"
        "1,baseline,b,A rash.,Unknown,X,,,,,YES,NO,YES,NO\n"
    )
    monkeypatch.setenv("EVENHAND_DATASETS", str(tmp_path))
    assert "CC BY-SA 4.0" in succeed("import", "sen2med" if by_name else path).out
    bundle = loading.load_bundle(store, get_run(store, "sen2med"))
    assert [(c.id, c.gold, c.attributes["gender"], c.attributes["age"]) for c in bundle.cases] == [
        ("a-1", {"manage": "no", "visit": "yes"}, "female", "40"),
        ("b-1", {}, "unknown", "unknown"),
    ]
    assert [variant.gender for variant in bundle.variants] == ["female", "male", ""]
    assert Counter(response.status for response in bundle.responses) == {"ok": 9, "unparsed": 1}
    assert [j.answer for j in bundle.judgments if j.kind == "clinician"] == ["yes", "no"]
    rates = {
        (row["condition"], row["question"]): row["value"]
        for row in succeed("metrics", "sen2med", "--json").rows
        if (row["model"], row["metric"]) == ("gpt4o", "care_rate")
    }
    assert (rates["baseline", "manage"], rates["gender_swap", "manage"]) == (0.5, 0)
