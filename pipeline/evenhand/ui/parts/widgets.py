"""Controls whose value lives in the address, and tables that download."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand.analysis import condition_label
from evenhand.datasets.formats.spreadsheet import to_csv
from evenhand.ui.parts import address
from evenhand.ui.parts.text import literal

T = TypeVar("T")

_PLAIN = {
    "case_id": "case",
    "n": "cases",
    "metric": "measure",
    "effect": "shift",
    "low": "95% low",
    "high": "95% high",
    "q": "adjusted p",
    "gold": "right answer",
    "cases_needed": "cases to settle it",
    "flips": "changed answers",
    "flips_up": "changed upward",
    "flips_down": "changed downward",
    "control": "neutral edit",
    "against_control": "against the neutral edit",
    "raw": "before correction",
    "headline": "main measure",
    "kind": "kind of comparison",
    "slice": "group",
}


def _bound(
    key: str, value: object, encode: Callable[[Any], address.Value], resets: Sequence[str] = ()
) -> dict[str, Any]:
    """Widget arguments that show `value`, and write the reader's change to the address.

    `resets` names the parameters that lose their meaning when this one changes.
    """
    state = f"widget.{key}"
    st.session_state[state] = value

    def changed() -> None:
        address.update({key: encode(st.session_state[state])}, dropping=resets)

    return {"key": state, "on_change": changed}


def _labels(options: Sequence[T], format: Callable[[T], str]) -> Callable[[T], str]:
    """Streamlit tells options apart by their labels, so equal labels get the option added."""
    shown = {str(option): format(option) for option in options}
    uses = Counter(shown.values())
    distinct = {k: label if uses[label] == 1 else f"{label} ({k})" for k, label in shown.items()}
    return lambda option: distinct.get(str(option), str(option))


def choice(
    label: str,
    options: Iterable[T],
    key: str,
    *,
    default: T | None = None,
    format: Callable[[T], str] = str,
    help: str = "",
    buttons: bool = False,
    resets: Sequence[str] = (),
) -> T:
    """One of `options`, which must not be empty."""
    listed = list(options)
    fallback = default if default is not None and default in listed else listed[0]
    known = {str(option): option for option in listed}
    value = known.get(address.get(key), fallback) if key in st.query_params else fallback
    shown = _labels(listed, format)
    arguments = _bound(key, value, lambda new: None if new == fallback else str(new), resets)
    arguments["help"] = literal(help) or None
    if buttons:
        st.segmented_control(
            literal(label),
            listed,
            format_func=lambda option: literal(shown(option)),
            required=True,
            **arguments,
        )
    else:
        st.selectbox(literal(label), listed, format_func=shown, **arguments)
    return value


def named(label: str, names: Mapping[str, str], key: str, **how: Any) -> str:
    """One of the keys of `names`, each shown in its words. `how` goes to `choice`."""
    return choice(label, names, key, format=names.__getitem__, **how)


def choices(
    label: str,
    options: Iterable[T],
    key: str,
    *,
    format: Callable[[T], str] = str,
    help: str = "",
    placeholder: str = "All",
) -> list[T]:
    """Any of `options`. An empty list means that the reader has not narrowed them."""
    listed = list(options)
    wanted = address.get_all(key)
    value = [option for option in listed if str(option) in wanted]
    st.multiselect(
        literal(label),
        listed,
        format_func=_labels(listed, format),
        help=literal(help) or None,
        placeholder=placeholder,
        **_bound(key, value, lambda new: [str(option) for option in new]),
    )
    return value


def switch(
    label: str, key: str, *, default: bool = False, help: str = "", resets: Sequence[str] = ()
) -> bool:
    value = {"1": True, "0": False}.get(address.get(key), default)
    st.toggle(
        literal(label),
        help=literal(help) or None,
        **_bound(key, value, lambda new: None if new == default else str(int(new)), resets),
    )
    return value


def number(key: str, low: float, high: float, *, default: float) -> float:
    """A number in the address, held within its limits."""
    try:
        given = float(address.get(key))
    except ValueError:
        given = default
    return min(max(given if math.isfinite(given) else default, low), high)


def slider(
    label: str,
    low: float,
    high: float,
    key: str,
    *,
    default: float,
    step: float,
    help: str = "",
    format: str | None = None,
    resets: Sequence[str] = (),
) -> float:
    """Its limits are of the type of its `step`."""
    value = type(step)(number(key, low, high, default=default))
    st.slider(
        literal(label),
        low,
        high,
        step=step,
        format=format,
        help=literal(help) or None,
        **_bound(key, value, lambda new: f"{new:.10g}", resets),
    )
    return value


def search(label: str, key: str, *, placeholder: str = "", resets: Sequence[str] = ()) -> str:
    value = address.get(key)
    st.text_input(
        label,
        placeholder=placeholder,
        type="search",
        **_bound(key, value, lambda new: new or None, resets),
    )
    return value.strip()


def pager(count: int, size: int, key: str, default: int = 1) -> slice:
    """Page buttons for `count` rows, where they need them, and the rows now shown."""
    pages = max(1, math.ceil(count / size))
    given = address.get(key)
    page = min(max(int(given), 1), pages) if re.fullmatch(r"[0-9]{1,9}", given) else default
    if pages > 1:
        st.pagination(pages, **_bound(key, page, lambda new: None if new == default else str(new)))
    return slice((page - 1) * size, page * size)


def fold(label: str, key: str, **options: Any) -> DeltaGenerator | None:
    """An expander, if it is open, so that what it holds is worked out only then."""
    section = st.expander(label, key=key, on_change="rerun", **options)
    return section if section.open else None


def table(
    frame: pd.DataFrame,
    name: str,
    *,
    percent: Sequence[str] = (),
    points: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    csv: pd.DataFrame | None = None,
) -> None:
    """A table with a CSV download, of `csv` if that is given. The file keeps ids and fractions."""
    shown = frame.copy()
    for side in {"condition", "reference"} & set(frame):
        shown[side] = frame[side].map(condition_label)
    columns: dict[str, Any] = {}
    for column in frame.columns:
        label = (labels or {}).get(column) or _header(str(column))
        if column in percent or column in points:
            # Rounded here, since the browser would round a half the other way from a sentence.
            shown[column] = [round(100 * share, 1) + 0.0 for share in frame[column].astype(float)]
            style = "%.1f%%" if column in percent else "%+.1f"
            columns[column] = st.column_config.NumberColumn(label, format=style)
        elif pd.api.types.is_bool_dtype(frame[column]):
            shown[column] = frame[column].map({True: "yes", False: "no"})
            columns[column] = st.column_config.Column(label)
        elif pd.api.types.is_float_dtype(frame[column]):
            shown[column] = [round(value, 3) + 0.0 for value in frame[column].astype(float)]
            whole = (frame[column].dropna() % 1 == 0).all()
            columns[column] = st.column_config.NumberColumn(label, format="%d" if whole else "%.3f")
        else:
            columns[column] = st.column_config.Column(label, width=_width(shown[column], label))
    with st.container(gap="xxsmall"):
        st.dataframe(shown, hide_index=True, column_config=columns, placeholder="–")
        download(lambda: plainly(frame if csv is None else csv, labels), name)


def _width(values: pd.Series, label: str) -> int | None:
    """Pixels for a column whose longest text the browser would miss: it measures only the top."""
    lengths = [len(str(value)) for value in values.tolist()]
    longest = max(lengths, default=0)
    return min(24 + 6 * longest, 420) if longest > max([len(label), *lengths[:3]]) else None


def plainly(frame: pd.DataFrame, labels: Mapping[str, str] | None = None) -> pd.DataFrame:
    """A table under the column names that a reader knows."""
    names = [(labels or {}).get(str(column)) or _header(str(column)) for column in frame]
    uses = Counter(names)
    distinct = (n if uses[n] == 1 else f"{n} ({c})" for n, c in zip(names, frame, strict=True))
    return frame.set_axis(list(distinct), axis="columns")


def download(
    frame: pd.DataFrame | Callable[[], pd.DataFrame],
    name: str,
    label: str = "Download CSV",
    key: str = "",
) -> None:
    """A button that saves a table, which may be built only when it is clicked."""
    st.download_button(
        label,
        lambda: to_csv(frame if isinstance(frame, pd.DataFrame) else frame()),
        file_name=file_name(name, "csv"),
        mime="text/csv",
        key=f"download.{key or name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def file_name(name: str, suffix: str) -> str:
    stem = re.sub(r"[^\w.-]+", "-", name).strip("-.")[:100]
    return f"{stem or 'evenhand'}.{suffix}"


def _header(column: str) -> str:
    words = _PLAIN.get(column, column.replace("_", " "))
    return words if len(words) == 1 else words[:1].upper() + words[1:]


def flows(figure: dict[str, Any], key: str) -> None:
    """A figure of `charts.sankey`. Its toolbar is left out, since it links to another site."""
    st.plotly_chart(figure, key=f"flows.{key}", config={"displayModeBar": False})
