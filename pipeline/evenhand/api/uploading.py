"""The steps of an import one by one, so that a form can show each before anything is saved."""

from dataclasses import replace

from evenhand import analysis
from evenhand.datasets import CaseSet, Dataset, Progress, Upload, catalogue, is_local, load_cases
from evenhand.datasets.cases import read_cases, roles_of
from evenhand.datasets.columns.record import Wanted
from evenhand.datasets.columns.roles import Role, candidates, usual_names
from evenhand.datasets.formats.problems import RowsError
from evenhand.datasets.formats.table import SUFFIXES, Table, read_table
from evenhand.datasets.results.conditions import split
from evenhand.datasets.results.result_roles import READS, WIDE, layout_of, roles_in
from evenhand.datasets.sources import STARTER
from evenhand.datasets.studies import sen2med
from evenhand.records import Bundle
from evenhand.results.verdict import pairing
from evenhand.runs.importing import add_reads, complete, new_reads, read, save
from evenhand.store import connection, writing

__all__ = [
    "READS", "STARTER", "SUFFIXES", "WIDE", "CaseSet", "Dataset", "Progress", "Role", "RowsError",
    "Table", "Upload", "Wanted", "add_reads", "candidates", "catalogue", "complete", "is_local",
    "layout_of", "load_cases", "new_reads", "read", "read_cases", "read_table", "roles_in",
    "roles_of", "save", "sen2med", "split", "unpaired", "usual_names",
]  # fmt: skip


def unpaired(bundle: Bundle) -> list[str]:
    """What the run would say of the cases that fail to pair, were `bundle` imported."""
    with connection.in_memory() as store:
        run = writing.save_bundle(store, replace(bundle, run=replace(bundle.run, name="upload")))
        return [told for told, *_ in pairing.unpaired(analysis.load(store, run), analysis.View())]
