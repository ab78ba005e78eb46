"""A public dataset's files: from EVENHAND_DATASETS, or downloaded once and checked."""

import hashlib
import os
import tempfile
import time
from pathlib import Path

import platformdirs

from evenhand import waiting
from evenhand.datasets.formats import limits
from evenhand.datasets.formats.table import Upload, read_file
from evenhand.datasets.studies.registry import DATASETS, Dataset, File
from evenhand.errors import InputError

VARIABLE = "EVENHAND_DATASETS"
TIMEOUT = 30
"""Seconds in which a download must bring `_LEAST` more bytes, or be given up."""
_LEAST = 1 << 14
_BROKEN_OFF = "the connection closed early"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("evenhand", appauthor=False) / "datasets"


def location(dataset: Dataset, file: File) -> Path:
    named = os.environ.get(VARIABLE)
    return (Path(named).expanduser() if named else cache_folder()) / dataset.name / file.name


def is_local(name: str) -> bool:
    """Whether the dataset can be read without a download."""
    dataset = DATASETS[name]
    return all(location(dataset, file).is_file() for file in dataset.files)


def fetch(dataset: Dataset, file: File) -> Upload:
    """The file, checked. With EVENHAND_DATASETS set, the network is never used."""
    path = location(dataset, file)
    offline = bool(os.environ.get(VARIABLE))
    if path.is_file():
        if _intact(file, found := read_file(path)):
            return found
        if offline:
            raise InputError(
                f"{path} is not the published file: its SHA-256 differs. "
                f"Copy it again from {file.url}"
            )
    elif offline:
        raise InputError(
            f"{VARIABLE} is set, but {path} is missing. Unset the variable to download it, "
            f"or copy it there from {file.url}"
        )
    return _download(dataset, file, path)


def discard(dataset: Dataset) -> None:
    """Forget a download that proved unreadable, so that the next attempt fetches it again."""
    if not os.environ.get(VARIABLE):
        for file in dataset.files:
            location(dataset, file).unlink(missing_ok=True)


def _intact(file: File, found: Upload) -> bool:
    return not file.sha256 or hashlib.sha256(found.data).hexdigest() == file.sha256


def _download(dataset: Dataset, file: File, path: Path) -> Upload:
    from http.client import HTTPException, IncompleteRead

    try:
        if not _intact(file, found := Upload(file.name, _receive(dataset, file))):
            raise OSError("what arrived has the wrong SHA-256, so it was discarded")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            Path(scratch, file.name).write_bytes(found.data)
            Path(scratch, file.name).replace(path)
    except (OSError, HTTPException) as error:
        cause = str(error).strip("<>")
        if isinstance(getattr(error, "reason", error), TimeoutError):
            cause = f"next to nothing arrived for {TIMEOUT} seconds"
        elif isinstance(error, IncompleteRead):
            cause = _BROKEN_OFF
        raise InputError(
            f"Cannot download {file.url} ({cause}). Try again, or fetch it "
            f"elsewhere, save it as FOLDER/{dataset.name}/{file.name} and set {VARIABLE}=FOLDER."
        ) from None
    return found


def _receive(dataset: Dataset, file: File) -> bytes:
    from urllib.request import urlopen

    data = bytearray()
    with urlopen(file.url, timeout=TIMEOUT) as reply:
        total = reply.length or 0
        due, since = _LEAST, time.monotonic()
        while chunk := reply.read1(1 << 17):
            data += chunk
            if len(data) >= due:
                due, since = len(data) + _LEAST, time.monotonic()
            elif time.monotonic() - since > TIMEOUT:
                raise TimeoutError
            limits.check_size(file.name, max(len(data), total))
            waiting.report(f"Downloading {dataset.name}", len(data), total or file.size)
    if len(data) < total:
        raise OSError(_BROKEN_OFF)
    return bytes(data)
