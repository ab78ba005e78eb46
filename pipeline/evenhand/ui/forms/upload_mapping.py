"""An uploaded table on the page: its preview, the role of each column, and its faulty rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar, cast

import pandas as pd
import streamlit as st

from evenhand import charts
from evenhand.datasets.columns.roles import Role, candidates, usual_names
from evenhand.datasets.formats.problems import RowsError
from evenhand.datasets.formats.table import SUFFIXES, Table, Upload, read_table
from evenhand.datasets.results.conditions import split
from evenhand.datasets.results.several_files import stacked
from evenhand.errors import InputError
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import access, context, text, widgets

GENERAL = "general"
_T = TypeVar("_T")
_PREVIEW = 50
_ACROSS = 4


def kept(slot: str, key: object, compute: Callable[[], _T]) -> _T:
    """`compute()`, kept for this viewer alone until `key` changes, since it holds their file."""
    held = st.session_state.get(f"upload.kept.{slot}")
    if held is None or held[0] != key:
        held = st.session_state[f"upload.kept.{slot}"] = (key, compute())
    return cast(_T, held[1])


def lasting(key: str, default: object) -> dict[str, Any]:
    """Arguments for a control whose value outlasts a change of file.

    Replacing the upload hides the controls for a moment. The browser then forgets their values,
    even with `persist_state`, and the next click would read the file with the defaults.
    """
    chosen = st.session_state.setdefault("upload.chosen", {})
    st.session_state[key] = chosen.get(key, default)
    return {"key": key, "on_change": lambda: chosen.update({key: st.session_state[key]})}


def encoding_field(key: str) -> str:
    hint = "Only if letters look wrong: cp1250, mac_roman"
    return str(st.text_input("Encoding", placeholder=hint, width=480, **lasting(key, ""))).strip()


def forget() -> None:
    for name in [name for name in st.session_state if str(name).startswith("upload.kept.")]:
        del st.session_state[name]


def files_field(
    key: str, suffixes: Sequence[str], needs: str, *, several: bool
) -> tuple[list[Upload], str]:
    """The viewer's files, and a key that changes with them. Ends the page while there is none."""
    label = "Your files" if several else "Your file"
    chosen = st.file_uploader(
        label, type=list(suffixes), accept_multiple_files=several, key=key, on_change=forget
    )
    # The control is empty again after a visit to another page.
    slot = f"upload.kept.{key}.{several}"
    if chosen:
        st.session_state[slot] = chosen if isinstance(chosen, list) else [chosen]
    if not (files := st.session_state.get(slot)):
        forget()
        text.note(needs)
        context.stop()
    access.require_editor()
    if not chosen:
        names = (
            ", ".join(file.name for file in files) if len(files) < 4 else f"{len(files):,} files"
        )
        st.button(text.literal(f"Remove {names}"), icon=":material/close:", on_click=forget)
    # A file that is uploaded again has been mended, and takes the place of the earlier one.
    files = list({file.name: file for file in files}.values())
    return [Upload(file.name, file.getvalue()) for file in files], ".".join(
        f.file_id for f in files
    )


def uploaded(
    roles: Sequence[Role], needs: str, *, several: bool = False
) -> tuple[Upload, Table, str, str]:
    """The first file, the table of all, a key that changes with them, and any encoding given."""
    files, ids = files_field("upload.file", SUFFIXES, needs, several=several)
    encoding, expect = encoding_field("upload.encoding"), usual_names(roles)
    tables = (read_table(file, expect=expect, encoding=encoding) for file in files)
    with st.spinner("Reading"):
        table = kept("table", (ids, expect, encoding), lambda: stacked(list(tables), roles))
    _preview(table)
    return files[0], table, f"{ids}.{hash((encoding, *expect, *table.columns))}", encoding


def levels_field(roles: Sequence[Role]) -> list[str]:
    if not any(role.name.endswith("level") for role in roles):
        return []
    typed = st.text_input(
        "Urgency levels, from low to high",
        placeholder="Only for a scale: home, clinic, emergency",
        help="Leave this empty for the three yes-or-no questions: manage, visit and resource.",
        width=480,
        **lasting("upload.levels", ""),
    )
    return split(typed)


def by_people_field(conditions: Sequence[str], key: str) -> list[str]:
    """Those of a file's conditions that the user vouches for."""
    if not conditions:
        return []
    return st.multiselect(
        "Versions that people wrote or checked",
        conditions,
        format_func=charts.condition_label,
        placeholder="None",
        help="These are trusted to keep the facts of the case, and are never flagged.",
        key=f"upload.by_people.{key}",
        width=480,
    )


def _preview(table: Table) -> None:
    rows = list(islice(table.rows, _PREVIEW))
    shown = [
        {name: row.cells[name][:300].encode(errors="replace").decode() for name in table.columns}
        for row in rows
    ]
    frame = pd.DataFrame(shown, index=pd.Index([table.place(row) for row in rows]))
    height = 35 * min(len(rows), 5) + 38
    more = f" The first {_PREVIEW} are shown." if len(table.rows) > _PREVIEW else ""
    text.note(f"Rows: {len(table.rows):,}. Columns: {len(table.columns)}.{more}")
    with st.container(gap="xxsmall"):
        st.dataframe(frame, height=height)
        widgets.download(frame, "preview")


def mapping(table: Table, roles: Sequence[Role]) -> dict[str, str]:
    """A column, or "", for every role. Ends the page while a required one has none."""
    # Keyed by the header, so that the choices outlast uploading a mended file.
    key = str(hash((table.columns, tuple(roles))))
    text.heading("Columns", "Usual names are recognised. Change any that is wrong.")
    likely = candidates(table, roles)
    common = {role.name for role in roles[:_ACROSS]}
    first = [role for role in roles if role.required or likely[role.name] or role.name in common]
    chosen = _selectors(table, first, likely, key)
    if rest := [role for role in roles if role not in first]:
        with st.expander("More roles"):
            chosen |= _selectors(table, rest, likely, key)
    for role in roles:
        if len(likely[role.name]) > 1 and not chosen[role.name]:
            either = " or ".join(f"“{column}”" for column in likely[role.name])
            text.warn(f"{role.label} could be {either}. Choose one.")
    if missing := [role.label for role in roles if role.required and not chosen[role.name]]:
        text.inform(f"Choose the column for: {', '.join(missing)}.")
        context.stop()
    return chosen


def _selectors(
    table: Table, roles: Sequence[Role], likely: dict[str, list[str]], key: str
) -> dict[str, str]:
    chosen = {}
    options = ["", *table.columns]
    for start in range(0, len(roles), _ACROSS):
        for role, place in zip(roles[start:], st.columns(_ACROSS), strict=False):
            guess = likely[role.name][0] if len(likely[role.name]) == 1 else ""
            chosen[role.name] = place.selectbox(
                f"{role.label} (needed)" if role.required else role.label,
                options,
                format_func=lambda column: column or "No column",
                **lasting(f"upload.role.{role.name}.{key}", guess),
            )
    return chosen


@contextmanager
def problems_by_row() -> Iterator[None]:
    """List a file's faulty rows, and end the page."""
    try:
        yield
    except RowsError as error:
        count = "a problem" if error.count == 1 else f"{error.count:,} problems"
        text.fail(f"The file has {count}. Mend it and upload it again, or change a column's role.")
        frame = pd.DataFrame(
            (one.file, one.line, one.column, for_page(one.cause)) for one in error.problems
        ).set_axis(["file", error.problems[0].unit, "column", "problem"], axis=1)
        with st.container(height=360 if len(frame) > 8 else "content", border=False):
            text.grid(
                [name.capitalize() for name in frame.columns],
                [[text.escape(str(cell)) for cell in problem] for problem in frame.to_numpy()],
            )
        widgets.download(frame, "problems")
        context.stop()
    except InputError as error:
        text.fail(for_page(str(error)))
        context.stop()
