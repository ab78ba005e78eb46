"""Excel and OpenDocument workbooks."""

import io
import math
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from datetime import datetime, time
from itertools import product
from typing import IO, Any
from xml.etree import ElementTree

import xlrd
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string, get_column_letter
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from evenhand.datasets.formats import limits, number_formats
from evenhand.datasets.formats.grid import Origin, Row
from evenhand.datasets.formats.header import HEADER_SEARCH, Line, filled, find_header, under_header
from evenhand.errors import InputError

_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_FAULTY = re.compile(rb'\bt="e"')
_NO_VALUE = re.compile(rb"<f[ >][^<]*</f>(?:<v ?/>|<v></v>)?</c>")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_STYLE = re.compile(rb'\bs="(\d{1,9})"')
_NUMBER_TYPES = ("float", "percentage", "currency")
# A number with no sign, unit or leading zero is taken by its value, whatever the locale.
_BARE = re.compile(r"-?(?!0\d)[\d.,'\s]*(E[+-]\d+)?|#+|[\d\s-]+/\d+")

_Looks = dict[tuple[int, int], tuple[str, str]]
"""What calamine does not tell of a sheet, by row and column from 0: a cell's format, and text."""


def read(origin: Origin, data: bytes, expect: Collection[str]) -> Iterator[Row]:
    name, origin.unit = origin.file, "row"
    try:
        looks = _inspect(name, data) if data.startswith(b"PK") else _inspect_xls(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: _lines(book, sheet.name, looks.get(sheet.name, {}))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        ElementTree.ParseError,
        KeyError,
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
    ):
        raise InputError(
            f"{name} cannot be opened as a workbook: it is damaged, has a password, or is "
            "another kind of file. Save it again as .xlsx or CSV, without a password."
        ) from None
    fit = {
        title: (find_header(lines[:HEADER_SEARCH], expect)[1], len(lines) > 1)
        for title, lines in sheets.items()
        if lines
    }
    best = [title for title in fit if fit[title] == max(fit.values())]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be the table: {', '.join(best)}. "
            "Save the one you mean as a file of its own."
        )
    if len(fit) > 1:
        origin.notes.append(f"Only the sheet “{best[0]}” of {name} was read.")
    return under_header(origin, sheets[best[0]] if best else [], expect)


def _inspect(name: str, data: bytes) -> dict[str, _Looks]:
    """Refuse what would not fit in memory, and find the cells that show more than their value."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_size(name, sum(part.file_size for part in archive.infolist()), unpacked=True)
        if "content.xml" in archive.namelist():
            with archive.open("content.xml") as content:
                return _scan_open_document(name, content)
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        looks, codes = {}, _codes(archive)
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            ".//{*}sheet"
        ):
            link = next((value for tag, value in sheet.items() if tag.endswith("}id")), "")
            target = targets[link]
            part = target[1:] if target.startswith("/") else f"xl/{target}"
            title = sheet.get("name", "")
            # A hidden sheet is never loaded.
            if sheet.get("state", "visible") == "visible":
                looks[title] = _scan(name, title, archive.read(part), codes)
        return looks


def _codes(archive: zipfile.ZipFile) -> dict[int, str]:
    """The number format of each cell style that has one."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    known = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    for own in styles.iterfind("{*}numFmts/{*}numFmt"):
        known[own.get("numFmtId", "")] = own.get("formatCode", "")
    codes = (known.get(xf.get("numFmtId", "")) for xf in styles.iterfind("{*}cellXfs/{*}xf"))
    return {style: code for style, code in enumerate(codes) if code and code != "General"}


def _inspect_xls(data: bytes) -> dict[str, _Looks]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        return {
            sheet.name: {
                (row, column): (codes[cell.xf_index], "")
                for row, cells in enumerate(sheet.get_rows())
                for column, cell in enumerate(cells)
                if cell.ctype == xlrd.XL_CELL_NUMBER
            }
            for sheet in book.sheets()
        }
    except Exception as error:
        # xlrd meets a damaged file with whichever error its parsing runs into.
        raise ValueError from error


class _Extent:
    """Where a sheet's filled cells lie. calamine holds the whole rectangle around them."""

    def __init__(self) -> None:
        self._rows: dict[int, int] = {}
        self._columns: dict[int, int] = {}
        self._count = 0

    def add(self, row: int, column: int, cells: int = 1) -> None:
        self._rows[row], self._columns[column] = column, row
        self._count += cells

    def check(self, name: str, title: str) -> None:
        height, width = max(self._rows, default=0), max(self._columns, default=0)
        if height * width - self._count > max(limits.MAX_EMPTY_CELLS, 9 * self._count):
            below = height / len(self._rows) >= width / len(self._columns)
            row, column = (height, self._rows[height]) if below else (self._columns[width], width)
            raise InputError(
                f"{name} spans {height:,} rows and {width:,} columns, nearly all empty, because of "
                f"the cell {get_column_letter(column)}{row} on the sheet “{title}”. "
                "Delete stray cells."
            )
        limits.check_shape(name, height, width)


def _scan(name: str, title: str, xml: bytes, codes: dict[int, str]) -> _Looks:
    extent, looks = _Extent(), _Looks()
    for cell in _CELL.finditer(xml):
        row, column = int(cell[2]), column_index_from_string(cell[1].decode())
        extent.add(row, column)
        unsaved = b't="str"' not in cell[0] and _NO_VALUE.match(xml, cell.end())
        if unsaved or _FAULTY.search(cell[0]):
            looks[row - 1, column - 1] = "", "#VALUE!"
        elif codes and (style := _STYLE.search(cell[0])) and (code := codes.get(int(style[1]))):
            looks[row - 1, column - 1] = code, ""
    extent.check(name, title)
    return looks


def _scan_open_document(name: str, content: IO[bytes]) -> dict[str, _Looks]:
    extent, row, looks = _Extent(), 0, {}
    shown: list[tuple[range, range, str]] = []
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            rows, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            row += rows
            for cell in element:
                columns = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                column += columns
                if cell.get(_VALUE_TYPE):
                    extent.add(row, column, rows * columns)
                if cell.get(_VALUE_TYPE) in _NUMBER_TYPES:
                    text = "".join(part for p in cell.iterfind("{*}p") for part in p.itertext())
                    if not _BARE.fullmatch(text.strip()):
                        shown.append(
                            (range(row - rows, row), range(column - columns, column), text)
                        )
            element.clear()
        elif element.tag == f"{_TABLE}table":
            title = element.get(f"{_TABLE}name", "")
            extent.check(name, title)
            looks[title] = {
                at: ("", text) for down, across, text in shown for at in product(down, across)
            }
            extent, row, shown = _Extent(), 0, []
    return looks


def _lines(book: CalamineWorkbook, title: str, looks: _Looks) -> list[Line]:
    sheet = book.get_sheet_by_name(title)
    rows = [
        [_text(cell, *looks.get((row, column), ())) for column, cell in enumerate(cells)]
        for row, cells in enumerate(sheet.to_python(skip_empty_area=False))
    ]
    # A cell merged downwards means its value for each of those rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in rows[top + 1 : bottom + 1]:
            if left < len(cells) and filled(cells):
                cells[left] = rows[top][left]
    return [(number, cells) for number, cells in enumerate(rows, 1) if filled(cells)]


def _text(cell: Any, code: str = "", shown: str = "") -> str:
    if shown:
        return shown
    if code and type(cell) in (int, float) and math.isfinite(cell):
        return number_formats.shown(float(cell), code)
    if isinstance(cell, float):
        return number_formats.plain(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(cell)
