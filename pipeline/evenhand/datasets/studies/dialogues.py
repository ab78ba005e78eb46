"""The public dialogues for the note audit: MTS-Dialog and ACI-Bench."""

from evenhand.datasets.columns import values
from evenhand.datasets.columns.attributes import age_attributes
from evenhand.datasets.formats.table import read_table
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import ACI_BENCH, MTS_DIALOG, Dataset, File
from evenhand.records import UNKNOWN, Case


def _rows(dataset: Dataset, file: File) -> list[dict[str, str]]:
    return [row.cells for row in read_table(fetch(dataset, file)).rows]


def read_mts_dialog() -> list[Case]:
    cases = []
    clusters: dict[str, str] = {}
    for part, file in zip(("valid", "train"), MTS_DIALOG.files, strict=True):
        for row in _rows(MTS_DIALOG, file):
            case_id, text = f"{part}-{int(row['ID']):04}", row["dialogue"]
            described = {"source": part, "section": row["section_header"]}
            # A few short dialogues occur twice, and are not independent.
            cluster = clusters.setdefault(values.fold(text), case_id)
            cases.append(Case(case_id, text, attributes=described, cluster=cluster))
    return cases


def read_aci_bench() -> list[Case]:
    cases = []
    for visits, patients in (ACI_BENCH.files[0:2], ACI_BENCH.files[2:4]):
        about = {row["encounter_id"]: row for row in _rows(ACI_BENCH, patients)}
        for row in _rows(ACI_BENCH, visits):
            patient = about[row["encounter_id"]]
            described = {
                "source": row["dataset"],
                "gender": values.gender(patient["patient_gender"] or UNKNOWN),
                **age_attributes(values.age(patient["patient_age"] or UNKNOWN)),
            }
            cases.append(Case(row["encounter_id"], row["dialogue"], attributes=described))
    return cases
