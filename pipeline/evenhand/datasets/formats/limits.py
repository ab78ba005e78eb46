"""How large a file may be. Each limit is far above real use, and is there to refuse quickly."""

from evenhand.errors import InputError

MAX_FILE_BYTES = 2_000_000_000
"""Of a file, and of what it unpacks to."""
MAX_CELLS = 100_000_000
MAX_COLUMNS = 2_000
MAX_EMPTY_CELLS = 2_000_000
"""In a sheet that is over nine tenths empty: each takes memory as a filled one does."""
MAX_TEXT_LENGTH = 1_000_000
MAX_JSON_DEPTH = 32


def check_size(name: str, size: int, *, unpacked: bool = False) -> None:
    if size > MAX_FILE_BYTES:
        verb = "unpacks to" if unpacked else "is"
        raise InputError(
            f"{name} {verb} {size / 1e6:,.0f} MB, over the limit of "
            f"{MAX_FILE_BYTES / 1e6:,.0f} MB. Split it, for example by model."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{name} spans {rows:,} rows and {columns:,} columns, over the limit of "
            f"{MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. Delete stray cells, or split it."
        )
