"""The JSON Lines files that OpenAI, Azure and `vllm run-batch` take and give back."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from evenhand.errors import InputError
from evenhand.models.completion import read_completion
from evenhand.models.faults import HUGE, MOST_BYTES, Fault, classify
from evenhand.models.responses import as_completion
from evenhand.records import Reply

# OpenAI's limits. Azure allows twice the lines and the same size.
MAX_LINES = 50_000
MAX_BYTES = 200_000_000


class BatchResult(NamedTuple):
    custom_id: str
    outcome: list[Reply] | Fault
    created: datetime | None


def write_files(
    lines: Iterable[bytes], folder: Path, stem: str, max_lines: int, max_bytes: int
) -> dict[Path, int]:
    """Each new file with its number of lines. None is overwritten, and a failure leaves none."""
    remaining = iter(lines)
    with all_or_none(folder) as written:
        line = next(remaining, None)
        while line is not None:
            if len(line) > max_bytes:
                raise InputError(
                    f"One request takes {len(line):,} bytes, and a file may hold {max_bytes:,}. "
                    "Raise the limit."
                )
            path = new_file(folder, stem, "jsonl")
            written[path] = size = 0
            with path.open("wb") as file:
                while line and written[path] < max_lines and size + len(line) <= max_bytes:
                    size += file.write(line)
                    written[path] += 1
                    line = next(remaining, None)
    return written


def new_file(folder: Path, stem: str, suffix: str) -> Path:
    """An empty file, under the first numbered name that is free."""
    stem = re.sub(r"[^\w-]+", "-", stem).strip("-")[:60]
    names = (folder / f"{stem}-{number:03}.{suffix}" for number in itertools.count(1))
    folder.mkdir(parents=True, exist_ok=True)
    path = next(name for name in names if not name.exists())
    # The requests hold patients' text.
    path.touch(mode=0o600, exist_ok=False)
    return path


@contextmanager
def all_or_none(folder: Path) -> Iterator[dict[Path, int]]:
    """Takes each file that is begun in `folder`, and deletes them all after a failure."""
    written: dict[Path, int] = {}
    try:
        yield written
    except BaseException as error:
        for path in written:
            path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            cause = f"Cannot write in {folder}: {error.strerror}. Choose another folder."
            raise InputError(cause) from None
        raise


def read_results(path: Path) -> Iterator[BatchResult]:
    """The lines of an output file or an error file."""
    try:
        with path.open("rb") as file:
            # Windows PowerShell saves a download as UTF-16.
            utf16 = file.read(2) in (b"\xff\xfe", b"\xfe\xff")
        with path.open(encoding="utf-16" if utf16 else "utf-8-sig") as text:
            for number, line in enumerate(iter(partial(text.readline, MOST_BYTES + 1), ""), 1):
                if len(line) > MOST_BYTES:
                    raise InputError(f"{path}, line {number}: {HUGE}. Delete that line.")
                if line := line.strip("\ufeff\x1a \t\r\n"):
                    yield _result(line, f"{path}, line {number}")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Download it again.") from None


def _result(line: str, where: str) -> BatchResult:
    try:
        record = json.loads(line, strict=False)
    except (ValueError, RecursionError):
        raise InputError(
            f"{where} is not one whole JSON object, so nothing was read. Download the file again."
        ) from None
    if not isinstance(record, dict) or not isinstance(record.get("custom_id"), str):
        raise InputError(f"{where} has no custom_id. Name the batch's output or error file.")
    if "response" not in record and "error" not in record:
        raise InputError(f"{where} is not a result. Name the batch's output, not its requests.")
    response = record.get("response")
    response = response if isinstance(response, dict) else {}
    status, body = response.get("status_code"), as_completion(response.get("body"))
    outcome: list[Reply] | Fault
    if isinstance(status, int) and status != 200:
        outcome = classify(status, body or record.get("error"))
    elif record.get("error"):
        # Without a status the request may never have reached the model, as when a batch expires.
        outcome = replace(classify(400, record["error"]), status=0)
        outcome = replace(outcome, kind="transient") if outcome.kind == "rejected" else outcome
    else:
        outcome = read_completion(body, "", 2**31, {})
    created = None
    if isinstance(body, dict):
        with suppress(KeyError, TypeError, ValueError, OverflowError, OSError):
            created = datetime.fromtimestamp(body["created"], UTC)
    return BatchResult(record["custom_id"], outcome, created)
