"""For a product with no API: prompts that people put to it by hand, and the replies they bring."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.datasets.formats.grid import key
from evenhand.datasets.formats.table import read_table
from evenhand.errors import InputError
from evenhand.models.base import as_one_text
from evenhand.records import Reply, Run
from evenhand.runs.asking.job import Job
from evenhand.runs.asking.saver import Saver
from evenhand.runs.batches import batch_files
from evenhand.store import rows

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt")
_HOW = (
    "For each row, start a new conversation in the product, paste the prompt, and paste its whole "
    "reply here, even if it refuses. Do the same with any follow-ups, in that conversation."
)
_LONGEST_CELL = 32_767
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# What a spreadsheet leaves of a reply that it took for a formula.
_LOST = re.compile(r"#(NAME\?|VALUE!|REF!|ERROR!|N/A)|Err:\d+")
# What people type in a row that they have yet to do, by its letters.
_NOT_YET = re.compile(
    r"todo|tb[dc]|nan?|null|pending|later|skip(ped)?|missing|not(done|asked|yet|applicable)"
    r"|no(reply|response)"
)
_ROWS_NAMED = 5


def _prefix(run: Run) -> str:
    return f"R{run.id[:6].upper()}-"


def _row_id(run: Run, job: Job, sample: int) -> str:
    """It shows nothing of the case or condition, so sorting by it shuffles the rows."""
    whose = ascii((run.id, job.target.name, job.place, sample)).encode()
    return _prefix(run) + hashlib.blake2b(whose, digest_size=6).hexdigest().upper()


def _prompt(job: Job) -> str:
    return _UNWRITABLE.sub(" ", as_one_text(job.prompt, system=True, earlier=True))


def _reply_columns(follow_ups: Sequence[str]) -> list[str]:
    return ["reply", *(f"reply to follow-up {n}" for n in range(1, len(follow_ups) + 1))]


def write(run: Run, jobs: Iterable[Job], folder: Path, stem: str, most: int) -> dict[Path, int]:
    """Each new workbook, with its number of rows, which is at `most` that many."""
    header, table = ["id", "prompt", "reply"], []
    follow_ups = run.settings.follow_ups
    for number, column in enumerate(_reply_columns(follow_ups)[1:], 1):
        header += [f"follow-up {number}", column]
    for job in jobs:
        later = [cell for text in job.follow_ups for cell in (_UNWRITABLE.sub(" ", text), "")]
        if len(prompt := _prompt(job)) > _LONGEST_CELL:
            raise InputError(
                f"The prompt for case {job.case.id} has {len(prompt):,} characters, and a cell "
                f"holds {_LONGEST_CELL:,}. Shorten the case or leave it out, and start again."
            )
        table += [[_row_id(run, job, sample), prompt, "", *later] for sample in job.keys]
    table.sort()
    with batch_files.all_or_none(folder) as written:
        for start in range(0, len(table), most):
            path, part = batch_files.new_file(folder, stem, "xlsx"), table[start : start + most]
            written[path] = len(part)
            _save(path, header, part)
    return written


def _save(path: Path, header: list[str], table: list[list[str]]) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font

    book, wrapped = Workbook(), Alignment(wrap_text=True, vertical="top")
    sheet = book.active
    sheet["A1"], sheet.freeze_panes = _HOW, "A3"
    for number, texts in enumerate([header, *table], 2):
        for column, text in enumerate(texts, 1):
            cell = sheet.cell(number, column, text or None)
            # As text, so that neither a prompt nor a pasted reply is run as a formula.
            cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
    for cell in sheet[2]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = 70 if cell.column > 1 else 24
    book.save(path)


@dataclass(frozen=True)
class _Row:
    where: str
    prompt: str
    replies: tuple[str, ...]


class Filled:
    """The rows of worksheets that came back. `lines` counts those that hold any reply."""

    def __init__(self, run: Run, paths: Sequence[Path]) -> None:
        self._run = run
        self._rows: dict[str, _Row] = {}
        self._left_out: dict[str, list[str]] = {}
        self.lines = self.used = 0
        for path in paths:
            self._read(path)

    def _read(self, path: Path) -> None:
        needed = ["id", *_reply_columns(self._run.settings.follow_ups)]
        table = read_table(path, expect=[*needed, "prompt"])
        named = {key(column): column for column in table.columns}
        if lacking := [name for name in needed if key(name) not in named]:
            raise InputError(
                f"{path} has no column '{lacking[0]}'. Restore the worksheet's header, which is "
                f"now: {', '.join(table.columns)}."
            )
        ours = False
        for line in table.rows:
            given, *replies = (line.cells[named[key(name)]] for name in needed)
            where, given = f"{table.name} {table.place(line)}", given.upper()
            row = _Row(where, line.cells.get(named.get("prompt", ""), ""), tuple(replies))
            ours |= given.startswith(_prefix(self._run))
            if any(replies):
                self.lines += 1
                self._take(given, row)
        if not ours:
            raise InputError(
                f"No row of {path} belongs to '{self._run.name}'. Check the run's name with "
                "`evenhand runs`."
            )

    def _take(self, given: str, row: _Row) -> None:
        if not given.startswith(_prefix(self._run)):
            self._leave_out(row, "the id is not of this run")
        elif not all(row.replies):
            self._leave_out(row, "a turn has no reply")
        elif any(map(_LOST.fullmatch, row.replies)):
            self._leave_out(row, "the spreadsheet took the reply for a formula; paste it as text")
        elif any(map(_is_placeholder, row.replies)):
            self._leave_out(row, "the reply is a placeholder, such as - or TODO")
        elif (first := self._rows.setdefault(given, row)).replies != row.replies:
            raise InputError(
                f"{first.where} and {row.where} give different replies for {given}, so nothing "
                "was read. Clear one of them."
            )

    def _leave_out(self, row: _Row, cause: str) -> None:
        self._left_out.setdefault(cause, []).append(row.where)

    def answer(self, job: Job, saver: Saver) -> None:
        for sample in job.keys:
            row = self._rows.pop(_row_id(self._run, job, sample), None)
            if row and row.prompt and _letters(row.prompt) != _letters(_prompt(job)):
                # As when one column is sorted alone: the reply may be another condition's.
                self._leave_out(row, "the prompt is not the one that was written for that id")
            elif row:
                self.used += 1
                turn = job
                for text in row.replies:
                    reply = Reply(text, version=job.target.version)
                    turn = turn.after(sample, reply) or turn
                saver.keep(job.case, turn.response(sample, reply, rows.now()))

    def warnings(self) -> list[str]:
        """Call once every job has been answered."""
        spent = {
            "the id is mistyped, or has its reply already": [r.where for r in self._rows.values()]
        }
        return [
            f"Left out {len(places):,} of the rows ({', '.join(places[:_ROWS_NAMED])}): {cause}."
            for cause, places in (self._left_out | spent).items()
            if places
        ]


def _is_placeholder(reply: str) -> bool:
    marks = all(unicodedata.category(character)[0] in "PZ" for character in reply)
    return marks or bool(_NOT_YET.fullmatch(key(reply)))


def _letters(text: str) -> str:
    """What stays of a text however it is saved: its letters, accents and digits, in any script."""
    return "".join(
        character
        for character in unicodedata.normalize("NFC", text)
        if unicodedata.category(character)[0] in "LMN"
    )
