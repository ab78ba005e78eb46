"""Cases by name: a file, a public dataset, or the starter cases."""

from dataclasses import replace
from pathlib import Path

from evenhand import json_records, paths
from evenhand.datasets import record_files
from evenhand.datasets.cases import CaseSet, read_cases
from evenhand.datasets.columns.record import PLAIN, Wanted
from evenhand.datasets.formats.table import Upload
from evenhand.datasets.studies import (
    care_summaries,
    dialogues,
    factorial,
    medperturb,
    medqa,
    sen2med,
)
from evenhand.datasets.studies.registry import DATASETS
from evenhand.errors import InputError
from evenhand.records import Bundle, Source

STARTER = "starter"

_STUDIES = {
    "medperturb": medperturb.read,
    "triage-factorial": factorial.read,
    "care-summaries": care_summaries.read,
    "sen2med": sen2med.read,
}
_CASES = {
    "medqa": medqa.read,
    "mts-dialog": dialogues.read_mts_dialog,
    "aci-bench": dialogues.read_aci_bench,
}


def load_cases(source: str | Path | Upload, audit: str, wanted: Wanted = PLAIN) -> CaseSet:
    """The cases of a file, of a public dataset, or the shipped ones (`starter`), for an audit."""
    if isinstance(source, str):
        if source == STARTER:
            return _starter(audit, wanted)
        if source in DATASETS:
            return _public(source, audit)
        if not (Path(source).suffix or Path(source).expanduser().exists()):
            names = [STARTER, *(name for name, d in DATASETS.items() if d.audit == audit)]
            raise InputError(
                f"“{source}” is neither a file nor a dataset. Set `cases` to a file's path, or to "
                f"{', '.join(names)}."
            )
    if audit == "general" and (files := record_files.files_of(source, wanted)):
        return record_files.read(files, wanted)
    return read_cases(source, audit, wanted)


def _starter(audit: str, wanted: Wanted) -> CaseSet:
    name = "records.ndjson" if json_records.SLOT in wanted.slots else f"{audit}.csv"
    found = load_cases(paths.data_folder() / STARTER / name, audit, wanted)
    source = Source(
        title="Starter cases",
        credit="Evenhand",
        terms="Apache-2.0",
        labelled_by="model-labelled",
        notes=("The starter cases are synthetic: model-written and model-labelled.",),
        fingerprint=found.source.fingerprint,
    )
    return replace(found, source=source)


def _public(name: str, audit: str) -> CaseSet:
    dataset = DATASETS[name]
    # The general audit takes any texts, and none of a preset's questions or conditions.
    if audit == "general" != dataset.audit:
        cases = _CASES[name]() if name in _CASES else load_study(name).cases
        return CaseSet([replace(case, gold={}) for case in cases], dataset.source())
    if dataset.audit != audit:
        raise InputError(
            f'{name} holds cases for the {dataset.audit} audit. Set audit = "{dataset.audit}", '
            "or choose other cases."
        )
    if name in _CASES:
        return CaseSet(_CASES[name](), dataset.source())
    study = load_study(name)
    return CaseSet(
        study.cases,
        dataset.source(),
        study.exclusions,
        study.variants,
        tuple(study.run.settings.levels or ()),
        study.run.settings.prompt,
        study.run.design.factors,
    )


def load_study(name: str) -> Bundle:
    """A public study's records, with its replies not yet parsed."""
    if name not in _STUDIES:
        raise InputError(
            f"{name} holds cases but no results to import. To audit a model on it, set "
            f'cases = "{name}" in an audit file. These have results: {", ".join(_STUDIES)}.'
        )
    return _STUDIES[name]()
