"""Say what to read from each reply: the `[[outcomes]]` of an audit file, as a form."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import streamlit as st

from evenhand.config import OutcomeConfig, validate
from evenhand.errors import InputError
from evenhand.records import NO, YES
from evenhand.ui.forms.upload_mapping import lasting
from evenhand.ui.parts import context, text

Settings = dict[str, Any]


class _Way(NamedTuple):
    """A way to read a reply. `asks` labels its one field. Without a `type`, the user chooses it."""

    label: str
    asks: str = ""
    example: str = ""
    type: str = ""
    share: bool = False


class _Type(NamedTuple):
    label: str
    levels: str = ""
    ranged: bool = False
    share: bool = False
    directions: tuple[str, ...] = ()


_TERMS = ("Terms, with commas between", "cost, afford*")
_WAYS = {
    "line": _Way("A labelled line", "The line's label", "The outcome's name, as in DOSE: 5"),
    "field": _Way("A field of a JSON reply", "The field's path", "plan.dose_mg"),
    "tool": _Way("Whether it calls a tool", "The tool's name", "schedule", "binary"),
    "argument": _Way("An argument of a tool", "The tool and its argument", "schedule.days"),
    "judge": _Way("A judge's answer", "The question for the judge", "Does it advise a visit?"),
    "mentions": _Way("Whether it mentions a term", *_TERMS, "binary"),
    "count": _Way("How often it mentions terms", *_TERMS, "number"),
    "words": _Way("Its length in words", type="number"),
    "reading_grade": _Way("Its reading grade", type="number"),
    "language": _Way("Its language", type="category"),
    "keeps": _Way("The share of facts that it keeps", "The column of facts", "", "number", True),
    "rank_of": _Way("The rank of an item in its list", "The column with the item", "", "number"),
    "pattern": _Way("A regular expression", "The expression", r"(\d+) days"),
}
_TYPES = {
    "binary": _Type("Yes or no", share=True, directions=(YES, NO)),
    "category": _Type("One of some categories", "The categories", share=True),
    "ordinal": _Type("A level of a scale", "The levels", directions=("higher", "lower")),
    "number": _Type("A number", ranged=True, directions=("higher", "lower")),
}
_LISTS = ("mentions", "count")
_COLUMNS = ("keeps", "rank_of")
_CONTROLS = {
    "needs a `range`, such as [0, 100]": "needs its lowest and highest values",
    "a `range` from low to high": "a lowest value that is below the highest",
    "`levels`": "levels, with commas between",
    "Write 0.05 for 5 points": "Give fewer than 100 points",
    "`field`": "path",
    "`pattern`": "regular expression",
    "`mentions`": "its terms",
    "`count`": "its terms",
    "a regular expression that is no regular expression": "a faulty regular expression",
    "`": "",
}


def define(
    scope: str,
    *,
    columns: Sequence[str] = (),
    turns: int = 1,
    required: bool = True,
    configured: Sequence[OutcomeConfig] = (),
) -> list[OutcomeConfig]:
    """The outcomes that the user has described. Ends the page while one is incomplete.

    Args:
        scope: tells this form from another on the page.
        columns: those of the cases, which some outcomes read.
        turns: how many replies each conversation has.
        required: whether there must be one at least.
        configured: the operator's own, which are offered beside the form.
    """
    named = {each.name: each for each in configured}
    if names := list(named):
        kept = lasting(f"{scope}.configured.{hash(tuple(names))}", names)
        names = st.multiselect("Configured outcomes", names, placeholder="None", **kept)
    found = [named[name] for name in names]
    numbers = st.session_state.setdefault(
        f"{scope}.outcomes", [0] if required and not found else []
    )
    sound = True
    for number in numbers:
        with st.container(border=True):
            given = _fields(f"{scope}.outcome.{number}", columns, turns)
            with st.container(horizontal=True, vertical_alignment="center"):
                with st.container(width="stretch"):
                    made = _checked(given)
                key = f"{scope}.outcome.{number}.remove"
                st.button("Remove", key, type="tertiary", on_click=numbers.remove, args=(number,))
        found += [made] if made else []
        sound = sound and made is not None
    label = "Add another outcome" if numbers else "Add an outcome of your own"
    st.button(label, f"{scope}.add", icon=":material/add:", on_click=_add, args=(scope,))
    if not sound or (required and not found):
        context.stop()
    return found


def clear(scope: str) -> None:
    """Leave the form with one empty outcome."""
    st.session_state[f"{scope}.outcomes"] = []
    _add(scope)


def _add(scope: str) -> None:
    # Never a number that was used before, whose fields would come back filled.
    st.session_state[f"{scope}.added"] = number = st.session_state.get(f"{scope}.added", 0) + 1
    st.session_state[f"{scope}.outcomes"].append(number)


def _checked(given: Settings | str) -> OutcomeConfig | None:
    """`given` is the settings, or the label of a field that is still empty."""
    if isinstance(given, str):
        text.note(f"Still to fill in: {given[0].lower()}{given[1:]}.")
        return None
    try:
        return validate(OutcomeConfig, given, "")
    except InputError as error:
        message = str(error).lstrip(": ")
        for key, control in _CONTROLS.items():
            message = message.replace(key, control)
        text.warn(text.capital(message))
        return None


def _fields(key: str, columns: Sequence[str], turns: int) -> Settings | str:
    left, middle, right = st.columns([1, 1.3, 1.7])
    name = left.text_input("Outcome's name", placeholder="dose", **lasting(f"{key}.name", ""))
    how = middle.selectbox(
        "Read from the reply",
        [how for how in _WAYS if columns or how not in _COLUMNS],
        format_func=lambda how: _WAYS[how].label,
        **lasting(f"{key}.how", "line"),
    )
    way = _WAYS[how]
    with right:
        reader = _reader(how, f"{key}.{how}", columns)
    with st.container(horizontal=True):
        kind = way.type or st.selectbox(
            "The answer is",
            list(_TYPES),
            format_func=lambda kind: _TYPES[kind].label,
            width=220,
            **lasting(f"{key}.type", "binary"),
        )
        given = {"name": name, **reader, **({} if way.type else _scale(kind, f"{key}.{kind}"))}
        given |= _stakes(_TYPES[kind], way.share, f"{key}.{way.type and how}.{kind}")
        if turns > 1:
            given["turn"] = st.number_input(
                "Read from turn",
                1,
                turns,
                None,
                placeholder="Any" if "tool" in reader else "The last",
                width=140,
                **lasting(f"{key}.turn.{turns}", None),
            )
    if how == "judge":
        given["examples"] = _examples(f"{key}.examples")
    if not name.strip():
        return "The outcome's name"
    return given if how == "line" or all(reader.values()) else way.asks


def _reader(how: str, key: str, columns: Sequence[str]) -> Settings:
    way = _WAYS[how]
    if not way.asks:
        return {"measure": how}
    if how in _COLUMNS:
        return {how: st.selectbox(way.asks, columns, **lasting(f"{key}.{hash((*columns,))}", None))}
    hint = "Whole words are matched, and * stands for any ending." if how in _LISTS else ""
    typed = st.text_input(
        way.asks, placeholder=way.example, help=text.literal(hint) or None, **lasting(key, "")
    )
    if how == "argument":
        tool, _, field = typed.strip().partition(".")
        return {"tool": tool, "field": field}
    return {how: _split(typed) if how in _LISTS else typed.strip()}


def _split(typed: str) -> list[str]:
    return [part.strip() for part in re.split("[,;]", typed) if part.strip()]


def _scale(kind: str, key: str) -> Settings:
    form = _TYPES[kind]
    given: Settings = {"type": kind}
    if form.levels:
        order = ", from low to high" if form.directions else ""
        typed = st.text_input(
            form.levels + order, placeholder="home, clinic, emergency", **lasting(key, "")
        )
        given["levels"] = _split(typed)
    if form.ranged:
        ends = [
            _number(end, f"{key}.{end}", help="A stated value outside the two counts as no answer.")
            for end in ("Lowest", "Highest")
        ]
        given["range"] = None if None in ends else ends
        given["unit"] = st.text_input(
            "Unit", placeholder="mg", width=100, **lasting(f"{key}.unit", "")
        )
    return given


def _number(label: str, key: str, width: int = 120, **arguments: Any) -> float | None:
    return st.number_input(
        label, value=None, step=1.0, format="%g", width=width, **arguments, **lasting(key, None)
    )


def _stakes(form: _Type, share: bool, key: str) -> Settings:
    """How large a shift matters, and which way is more care."""
    share = share or form.share
    tolerance = _number(
        "Tolerance, in points" if share else "Tolerance",
        f"{key}.tolerance",
        170,
        placeholder="By convention",
        help="The largest shift that you would accept"
        + (", in percentage points." if share else ", in the outcome's own unit."),
    )
    given: Settings = {"tolerance": tolerance and (tolerance / 100 if share else tolerance)}
    if form.directions:
        given["more_care"] = st.selectbox(
            "More care is",
            ["", *form.directions],
            format_func=lambda direction: text.capital(direction or "neither"),
            help="With right answers in a column of the outcome's name, this gives harm and "
            "overburden.",
            width=150,
            **lasting(f"{key}.more_care", ""),
        )
    return given


def _examples(key: str) -> list[Settings]:
    """Replies whose answer the user knows. There is always one more empty row."""
    text.note("To try the judge before the run, give some replies whose answer you know.")
    found: list[Settings] = []
    while True:
        row = f"{key}.{len(found)}"
        left, right = st.columns([3, 1])
        reply = left.text_input(f"Example reply {len(found) + 1}", **lasting(f"{row}.reply", ""))
        answer = right.text_input("Its answer", **lasting(f"{row}.answer", ""))
        if not (reply.strip() or answer.strip()):
            return [example for example in found if all(map(str.strip, example.values()))]
        found.append({"reply": reply, "answer": answer})
