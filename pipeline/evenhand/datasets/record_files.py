"""Cases that are JSON records: one in each file, or many in a list or in NDJSON.

An object with a `record` in it is a row, whose other keys are columns. Any other is the record.
"""

import glob
import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from simplejson import RawJSON

from evenhand import json_records
from evenhand.datasets.cases import CaseSet, read_cases
from evenhand.datasets.columns.record import TEXT, Wanted
from evenhand.datasets.formats import limits, structured
from evenhand.datasets.formats.decoding import decoded
from evenhand.datasets.formats.grid import Origin, Row, Table
from evenhand.datasets.formats.table import Upload, read_file
from evenhand.errors import InputError
from evenhand.json_records import FHIR, FORMAT, SLOT, Record

SUFFIXES = ("json", "jsonl", "ndjson")


def files_of(source: str | Path | Upload, wanted: Wanted) -> list[Upload]:
    """The files of records that `source` names. None, if it names a table."""
    if not isinstance(source, Upload) and not (path := Path(source).expanduser()).exists():
        fixed = next(parent for parent in path.parents if parent.exists())
        if glob.escape(pattern := str(path.relative_to(fixed))) != pattern:
            return _matching(fixed, pattern)
    name = source.name if isinstance(source, Upload) else str(source)
    if name.lower().rpartition(".")[2] not in SUFFIXES or {SLOT, TEXT}.isdisjoint(wanted.slots):
        return []
    file = source if isinstance(source, Upload) else read_file(Path(source))
    if SLOT not in wanted.slots and b'"resourceType"' not in file.data:
        return []
    first = next(_objects(file, wanted.encoding))[1]
    is_table = isinstance(first.get(SLOT), str) or (
        isinstance(first.get(TEXT), str) and TEXT in wanted.slots
    )
    return [file] if not is_table and (SLOT in wanted.slots or json_records.is_fhir(first)) else []


def _matching(folder: Path, pattern: str) -> list[Upload]:
    # An archive from a Mac holds a hidden twin of each file.
    paths = sorted(p for p in folder.glob(pattern) if p.is_file() and p.name[0] != ".")
    if not paths:
        raise InputError(f"No file matches {folder / pattern}. Check the path.")
    limits.check_size(pattern, sum(path.stat().st_size for path in paths))
    twins = len({path.stem for path in paths}) < len(paths)
    return [
        Upload(p.relative_to(folder).as_posix() if twins else p.name, read_file(p).data)
        for p in paths
    ]


def _objects(file: Upload, encoding: str) -> Iterator[tuple[str, Record]]:
    """Each object of a file, with its place."""
    found = False
    with decoded(file.name, io.BytesIO(file.data), encoding) as text:
        for line, document in structured.documents(file.name, text, RawJSON):
            listed = isinstance(document, list)
            for number, one in enumerate(document if listed else [document], 1):
                place = f"{file.name}, record {number}" if listed else f"{file.name}, line {line}"
                if not isinstance(one, dict) or not one:
                    raise InputError(f"{place}: a record must be a JSON object with fields in it.")
                structured.check_depth(one, place)
                found = True
                yield place, one
    if not found:
        raise InputError(f"{file.name} holds no record. Add one, or remove the file.")


def _cell(value: Any, place: str) -> str:
    try:
        text = value if isinstance(value, str) else json_records.written(value)
    except ValueError:
        raise InputError(f"{place} holds NaN or Infinity, which JSON lacks. Write null.") from None
    if len(text) > limits.MAX_TEXT_LENGTH:
        raise InputError(
            f"{place} is over the limit of {limits.MAX_TEXT_LENGTH:,} characters. Keep only what "
            "your product is sent."
        )
    return text.encode(errors="replace").decode()


def _rows(files: Sequence[Upload], encoding: str = "") -> Iterator[tuple[str, Record]]:
    """Each record as a row, with an `id`: its own if that tells it apart, or else its file's."""
    for file in files:
        objects = list(_objects(file, encoding))
        ids = [_cell(one.get("id", ""), place) for place, one in objects]
        own = len(files) == 1 < len(ids) == len(set(ids) - {""})
        stem = file.name.rpartition(".")[0]
        for at, (place, one) in enumerate(objects):
            name = ids[at] if own else f"{stem}-{at + 1}" if len(objects) > 1 else stem
            row = one if isinstance(one.get(SLOT), dict) else {SLOT: one}
            if row[SLOT].get("resourceType") not in (None, "Bundle", "Patient") and at:
                raise InputError(
                    f"{place} is a lone {row[SLOT]['resourceType']}, as in a bulk export. Put each "
                    "patient's resources in a Bundle."
                )
            yield place, {"id": name} | row


def joined(files: Sequence[Upload]) -> Upload:
    """One file with the same cases."""
    lines = (_cell(row, place) for place, row in _rows(files))
    name = files[0].name.rpartition(".")[0] if len(files) == 1 else "records"
    return Upload(f"{name}.ndjson", "\n".join(lines).encode())


def read(files: Sequence[Upload], wanted: Wanted) -> CaseSet:
    """The cases, each with its record for a text."""
    found, records = [], {}
    for place, row in _rows(files, wanted.encoding):
        record = row[SLOT]
        cells = {name: _cell(value, place) for name, value in row.items() if value is not None}
        # A digest stands in for the record while the row is read, since cells are tidied.
        text, cells[SLOT] = cells[SLOT], _digest(cells[SLOT])
        records[cells[SLOT]] = text, FHIR if json_records.is_fhir(record) else "JSON"
        patients = json_records.patients(record)
        if len(patients) == 1 and patients[0].get("gender") in ("female", "male"):
            cells.setdefault("gender", patients[0]["gender"])
        found.append(cells)
    origin = Origin(files[0].name if len(files) == 1 else f"{len(files):,} files", "record")
    rows = (Row(at, cells, origin) for at, cells in enumerate(found, 1))
    table = Table.of(origin, rows, _digest(repr(found)))
    slots = [TEXT, *(name for name in wanted.slots if name != SLOT)]
    wanted = replace(wanted, slots=slots, columns={**wanted.columns, TEXT: SLOT})
    loaded = read_cases(table, "general", wanted)
    cases = [
        replace(case, text=text, fields={**case.fields, FORMAT: form})
        for case in loaded.cases
        for text, form in [records[case.text]]
    ]
    variants = [replace(one, text=records[one.text][0]) for one in loaded.variants]
    return replace(loaded, cases=cases, variants=variants)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
