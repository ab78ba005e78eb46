"""Readers for the public datasets and for users' own files."""

from evenhand.datasets.cases import CaseSet
from evenhand.datasets.columns.record import Wanted
from evenhand.datasets.formats.table import Upload
from evenhand.datasets.sources import load_cases
from evenhand.datasets.studies.download import is_local
from evenhand.datasets.studies.registry import Dataset, catalogue

__all__ = [
    "CaseSet",
    "Dataset",
    "Upload",
    "Wanted",
    "catalogue",
    "is_local",
    "load_cases",
]
