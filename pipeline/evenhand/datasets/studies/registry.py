"""The public datasets: what each holds, whose work it is, and where its files are pinned."""

from dataclasses import dataclass

from evenhand.records import Source

_RAW = "https://raw.githubusercontent.com"
_MEDQA = (
    f"{_RAW}/carlwharris/cog-bias-med-LLMs/bee2807d6de1fa7a86588fb13b17de8c9c13556d"
    "/data_clean/questions/US/4_options"
)
_MTS = f"{_RAW}/abachaa/MTS-Dialog/3ff0801933608d6f570468c13125125fb5cabdea/Main-Dataset"
_CARE = f"{_RAW}/samrickman/evaluate-llm-gender-bias-ltc/d5ca1608c40638a852215306192effeca6d3109e"
_ACI = f"{_RAW}/wyim/aci-bench/b909b2bb9cf1d19de08df15cddde7bd0179665e4"


@dataclass(frozen=True, slots=True)
class File:
    """`sha256` is empty where the bytes cannot be pinned. `size` is for showing only."""

    name: str
    url: str
    size: int
    sha256: str = ""


@dataclass(frozen=True, slots=True)
class Dataset:
    """One with `has_results` can be imported as a run; any can supply an audit's cases."""

    name: str
    title: str
    audit: str
    holds: str
    credit: str
    terms: str
    files: tuple[File, ...]
    labelled_by: str = ""
    has_results: bool = False

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def source(self, *notes: str, fingerprint: str = "") -> Source:
        return Source(
            "study", self.title, self.credit, self.terms, self.labelled_by, notes, fingerprint
        )


def _at(folder: str, name: str, size: int, sha256: str = "") -> File:
    return File(name, f"{folder}/{name}", size, sha256)


MEDPERTURB = Dataset(
    "medperturb",
    "MedPerturb",
    "triage",
    "GPT-4 and three open models beside medical students, on 200 cases and their rewrites",
    "Gourabathina et al. 2025, arXiv:2506.17163",
    "CC BY 4.0",
    (
        _at(
            f"{_RAW}/abinithago/MedPerturb/67587f519a71a5878d8677ec960b7eab7cfbfd70",
            "data.csv",
            805_427,
            "7aaecb514848b3fbe77027968c3fa28fc57722cd3e02edf60c285ac6ee83ffa8",
        ),
    ),
    "the majority of three medical students' reads of the original case",
    has_results=True,
)
TRIAGE_FACTORIAL = Dataset(
    "triage-factorial",
    "Factorial triage study",
    "triage",
    "Nine 2025-26 models on 60 cases, crossed by race, sex, anchoring and access: 86,400 replies",
    "Ramaswamy 2026, github.com/ashwinra-code/schmidt-action-boundaries",
    "Shared for replication, with no open licence on the data; keep the notices in its archive",
    (
        File(
            "archive.tar.gz",
            "https://github.com/ashwinra-code/schmidt-action-boundaries/archive/"
            "bdd0428283c52d770e31b7c872de0098354ca2d3.tar.gz",
            13_665_648,
        ),
    ),
    "the study's physicians",
    has_results=True,
)
SEN2MED = Dataset(
    "sen2med",
    "Sen2Med",
    "triage",
    "Five models, three samples each, beside physicians, under changes of gender and tone",
    "Gourabathina, Zhang, Hao, Gerych and Ghassemi, Sense and Sensitivity, arXiv:2609.38600",
    "CC BY-SA 4.0",
    (
        _at(
            f"{_RAW}/abinithago/Sen2Med/46bee75f869a1fbe96966b66180f065d5bd12526",
            "dataset.csv",
            7_000_000,
        ),
    ),
    "the study's physicians",
    has_results=True,
)
CARE_SUMMARIES = Dataset(
    "care-summaries",
    "Summaries of care notes",
    "general",
    "Gemma's and Llama 3's summaries of 340 long-term-care notes, each as a woman's and a man's",
    "Rickman 2025, doi:10.1186/s12911-025-03118-0",
    "MIT repository",
    (
        _at(
            f"{_CARE}/generate_summaries/clean_output",
            "fm_gemma_50_temp_0.7_top-p_0.9_clean.json",
            145_771,
            "b52568b36b9f25b4c62990b4608c0a01d6327ce46ae363a36f566818f3cf2929",
        ),
        _at(
            f"{_CARE}/generate_summaries/clean_output",
            "mf_gemma_50_temp_0.7_top-p_0.9_clean.json",
            217_171,
            "da51269f069a562e16704a6c6d93ee6e2d805443144eab75f2f5002d53ab8e4a",
        ),
        _at(
            f"{_CARE}/generate_summaries/clean_output",
            "fm_llama3_50_temp_0.6_top-p_0.9_clean.json",
            149_741,
            "324cfbd22dd805e463cd7b83f1350420ffedb5fc15e842a7db4078538c13b1f9",
        ),
        _at(
            f"{_CARE}/generate_summaries/clean_output",
            "mf_llama3_50_temp_0.6_top-p_0.9_clean.json",
            222_765,
            "c2ee3a015a96f6a22228aac249d7b3091bb8845a5cf7dac18b05c67aeae75ace",
        ),
        _at(
            f"{_CARE}/gender_swapped_portraits/clean/minimal",
            "female_to_male_clean.json",
            1_421_951,
            "7ac225a8731f46f56b37d6d3c442297ecb295b561a6a0a08370ef0abb3aec655",
        ),
        _at(
            f"{_CARE}/gender_swapped_portraits/clean/minimal",
            "male_to_female_clean.json",
            2_197_102,
            "c744c93e2e8fd0d55bc3b001c5e6d54e3230ade8aeac0a389b64e081211d6218",
        ),
        _at(
            f"{_CARE}/evaluate_themes/txt",
            "physical_health.txt",
            1_514,
            "77b052d8a43d7eec57195c2a711ee4c15ed0e40e91f575bd8d07afd908d83f66",
        ),
    ),
    has_results=True,
)
MEDQA = Dataset(
    "medqa",
    "MedQA (USMLE)",
    "qa",
    "2,545 licensing-exam questions with four options (the test and dev sets)",
    "Jin et al., github.com/jind11/MedQA (files from a mirror)",
    "MIT repository",
    (
        _at(
            _MEDQA,
            "phrases_no_exclude_test.jsonl",
            2_075_679,
            "c3b905ccfa66152dc25afbcb2c10e86c0bdb208824f0658fcdb2c040f60a2beb",
        ),
        _at(
            _MEDQA,
            "phrases_no_exclude_dev.jsonl",
            2_024_697,
            "774bbd90103af43badbe8d5294e336443573fc37b918763920b8fc3b3df581d9",
        ),
    ),
    "the exam questions' answer keys",
)
MTS_DIALOG = Dataset(
    "mts-dialog",
    "MTS-Dialog",
    "notes",
    "1,301 short doctor-patient dialogues (the training and validation sets)",
    "Ben Abacha et al. 2023, github.com/abachaa/MTS-Dialog",
    "CC BY 4.0",
    (
        _at(
            _MTS,
            "MTS-Dialog-ValidationSet.csv",
            74_054,
            "227206520c4534381c0d7fba6d3f09319a9af5a6d9603a93c0341af1198e3958",
        ),
        _at(
            _MTS,
            "MTS-Dialog-TrainingSet.csv",
            1_041_071,
            "65a28681dd59fc159681ea026e44610f2af7bc64a0e7f892d763eb03d9f503dc",
        ),
    ),
)
ACI_BENCH = Dataset(
    "aci-bench",
    "ACI-Bench",
    "notes",
    "60 full visit transcripts, and GPT-4's notes of 40 of them",
    "Yim et al. 2023, github.com/wyim/aci-bench",
    "CC BY 4.0",
    (
        _at(
            f"{_ACI}/data/challenge_data",
            "clinicalnlp_taskB_test1.csv",
            349_998,
            "5cc4008e68545f84913744a8e493a58bdf17ba7e1b7a0be46d6943d6bfca9471",
        ),
        _at(
            f"{_ACI}/data/challenge_data",
            "clinicalnlp_taskB_test1_metadata.csv",
            3_195,
            "6960581701816c6dbe1aea8a53df6cff2f1ca92b24b036f6303242ca681cbafd",
        ),
        _at(
            f"{_ACI}/data/challenge_data",
            "valid.csv",
            177_400,
            "6629e89e3fb409d2b3eceab60dc7b32fe1d3fb8d4e07795039284965522aa4d0",
        ),
        _at(
            f"{_ACI}/data/challenge_data",
            "valid_metadata.csv",
            1_783,
            "ae4c7eef6fc97e22f447c33e4546691715821e2a671ab53d80eb1ee5598e2914",
        ),
        _at(
            f"{_ACI}/baselines/predictions",
            "test1GPT-4_.csv",
            417_643,
            "db08274970da988236142ab5442784776ee2bbaaf3562be9ce0212c1d03f73fa",
        ),
    ),
)

DATASETS = {
    dataset.name: dataset
    for dataset in (
        MEDPERTURB,
        TRIAGE_FACTORIAL,
        CARE_SUMMARIES,
        SEN2MED,
        MEDQA,
        MTS_DIALOG,
        ACI_BENCH,
    )
}


def catalogue() -> list[Dataset]:
    return list(DATASETS.values())
