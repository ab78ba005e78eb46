"""CSV that a spreadsheet opens as text, whatever users and models wrote."""

import codecs
import re
from collections.abc import Iterable
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# Apostrophes already there get one more, so that `restore` can undo exactly what was done.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def defuse(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def restore(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def to_csv(frame: "pd.DataFrame") -> bytes:
    buffer = BytesIO()
    write_csv([frame], buffer)
    return buffer.getvalue()


def write_csv(frames: Iterable["pd.DataFrame"], file: IO[bytes]) -> None:
    """Write the parts of one table. Without the byte-order mark, Excel garbles UTF-8."""
    file.write(codecs.BOM_UTF8)
    for index, frame in enumerate(frames):
        safe = frame.copy()
        for place, dtype in enumerate(frame.dtypes):
            if dtype.kind not in "biufmM":
                safe.isetitem(place, frame.iloc[:, place].astype(object).map(_cell))
        header = [defuse(str(name)) for name in frame.columns] if index == 0 else False
        text = safe.to_csv(index=False, header=header, lineterminator="\r\n")
        file.write(text.encode("utf-8", "replace"))


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0:
        value = "; ".join(map(str, value))
    return defuse(value.replace("\x00", "\ufffd")) if isinstance(value, str) else value
