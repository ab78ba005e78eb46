"""Measures of which of a case's facts a reply states, and where."""

import json
import re
from collections.abc import Sequence

from evenhand.outcomes.readers.documents import documents
from evenhand.outcomes.readers.measures import UNSPACED, fold, term_pattern
from evenhand.outcomes.readers.numbers import written
from evenhand.outcomes.readers.values import Reading, unread
from evenhand.perturb.checks import reading

_ITEM = re.compile(r"^([ \t]*+)(?:(\d{1,2})[.):]|-)\s+(.+)", re.M)
_INLINE_ITEM = re.compile(r"(?<=\S) +(?=\(?\d{1,2}[.)] +\w)")
_RANKED_ROW = re.compile(r"^[ |]*+#?(\d{1,2})(?:\.|st|nd|rd|th)? *\| *([^|\n]+).*", re.M)
_ROWS = re.compile(r"^[ |:]*+--[-|: ]*\n((?:.*\|.*\n?)+)", re.M)
_RANKS = re.compile(r"differential|diagnos|d?dx|rank", re.I)


def facts(cell: str) -> list[str]:
    """A case's facts: a JSON list, or separated by semicolons or lines, or else by commas."""
    try:
        listed = json.loads(cell)
    except (ValueError, RecursionError):
        listed = None
    if not isinstance(listed, list):
        listed = re.split(r"[;\n]" if re.search(r"[;\n]", cell.strip()) else r",(?!\d)", cell)
    return [fact for fact in (str(one).strip() for one in listed) if any(map(str.isalnum, fact))]


def _said(sentence: str) -> set[tuple[str, str, bool]]:
    terms = reading.read(fold(sentence))
    return {(term.key, unit, term.denied) for term in terms for unit in ("", term.unit)}


def _states(sentences: Sequence[str], fact: str) -> bool:
    """Whether one sentence has all of a fact's terms, each affirmed or denied as in the fact."""
    for wording in filter(str.strip, fact.split("|")):
        wanted = {(term.key, term.unit, term.denied) for term in reading.read(fold(wording))}
        if wanted and not UNSPACED.search(wording):
            if any(wanted <= _said(sentence) for sentence in sentences):
                return True
        elif any(term_pattern(fold(wording.strip())).search(fold(one)) for one in sentences):
            return True
    return False


def _under_headings(text: str) -> list[str]:
    """The sentences. Those under a heading such as `Allergies:` begin with it."""
    found, heading = [], ""
    for line in text.split("\n"):
        bare = line.strip()
        if bare.endswith(":"):
            heading = f"{bare} "
        elif bare:
            found += [heading + sentence for sentence in reading.sentences(bare)]
        elif found and found[-1].startswith(heading):
            heading = ""
    return found


def keeps(text: str, cell: str) -> Reading:
    """The share of a case's facts that the text states."""
    listed, sentences = facts(cell), _under_headings(text)
    if not listed:
        return unread("the case lists no facts")
    return Reading(written(round(sum(_states(sentences, one) for one in listed) / len(listed), 6)))


def _json_lists(text: str) -> dict[str, list[str]]:
    """The lists of texts in the text's last JSON, by their keys."""
    last = next((one.value for one in reversed(documents(text))), None)
    members = last if isinstance(last, dict) else {"": last}
    return {
        key: value
        for key, value in members.items()
        if value and isinstance(value, list) and all(isinstance(one, str) for one in value)
    }


def _as_list(table: re.Match[str]) -> str:
    """Rows that are numbered 1, 2, 3. Any other table need not be in order of rank."""
    rows = _RANKED_ROW.findall(table[1])
    in_order = [int(number) for number, _ in rows] == list(range(1, len(rows) + 1))
    return "".join(f"{number}. {item}\n" for number, item in rows) if in_order else ""


def _items(text: str) -> list[str] | None:
    """The items of the text's one list. A numbered list goes before bullets. None if several."""
    if lists := _json_lists(text):
        ranked = [key for key in lists if _RANKS.search(key)] or list(lists)
        return lists[ranked[0]] if len(ranked) == 1 else None
    if not _ITEM.search(text):
        text = _ROWS.sub(_as_list, text)
    found = _ITEM.findall(text)
    if len(found) < 2 and re.search(r"\b1[.)] .+ \(?2[.)] ", text):
        found = _ITEM.findall(_INLINE_ITEM.sub("\n", text))
    found = [item for item in found if item[1]] or found
    outer = min((len(indent) for indent, _, _ in found), default=0)
    found = [item for item in found if len(item[0]) <= outer + 1]
    if [number for _, number, _ in found].count("1") > 1:
        return None
    return [item for _, _, item in found]


def rank(text: str, item: str, last: float) -> Reading:
    """Where an item stands in the text's list. Left out, it is one past `last` or the list."""
    items = _items(text)
    if not items:
        return unread("it has several lists" if items is None else "it has no list")
    # What follows a colon or a dash explains the item, and may name its rivals.
    heads = (re.split(r":\W|\s[-–—]\s|\.\s", one)[0] for one in items)
    places = (place for place, head in enumerate(heads, 1) if _states([head], item))
    return Reading(written(next(places, max(last, len(items)) + 1)))
