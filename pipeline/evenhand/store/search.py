"""Find a run's cases by their id, their words or the words of a reply."""

import re
from collections.abc import Iterable

from evenhand.store import rows
from evenhand.store.connection import Store

_TYPESET, _TYPED = "‘’ʼ“”‐‑–—", "'''\"\"----"


def straight(text: str) -> str:
    """Text with the quotes and dashes of a keyboard. Every character keeps its place."""
    return text.translate(str.maketrans(_TYPESET, _TYPED))


def finder(phrases: Iterable[str], patterns: Iterable[str] = ()) -> re.Pattern[str] | None:
    """Finds any of these in `straight` text, whatever its case and spacing."""
    spaced = (r"\s+".join(map(re.escape, straight(one).split())) for one in phrases)
    longest = sorted(filter(None, (*spaced, *patterns)), key=len, reverse=True)
    return re.compile("|".join(longest), re.IGNORECASE) if longest else None


def holds(text: str, sought: Iterable[str]) -> bool:
    """Whether `matching` would find all of these `phrases` in it."""
    read = " ".join(straight(text).lower().split())
    return all(phrase.lower() in read for phrase in sought)


def phrases(typed: str) -> list[str]:
    """What is sought: each word, or each phrase that stands in double quotation marks."""
    found = re.findall(r'"([^"]*)"|([^\s"]+)', straight(rows.storable(typed)))
    return [" ".join(words) for each in found if (words := "".join(each).split())]


def matching(store: Store, run_id: str, typed: str) -> list[str]:
    """The cases with all the `phrases` in their id, their text, one variant or one reply."""
    wanted = {f"w{at}": _pattern(one) for at, one in enumerate(phrases(typed))}
    held = " AND ".join(f"regexp_matches(text, ${name}, 'i')" for name in wanted) or "true"
    query = f"""
        SELECT DISTINCT case_id FROM (
            SELECT case_id, unnest([case_id, text]) AS text FROM cases WHERE run_id = $run
            UNION ALL SELECT case_id, text FROM variants WHERE run_id = $run
            UNION ALL SELECT case_id, text FROM responses WHERE run_id = $run
        ) WHERE {held} ORDER BY case_id
    """
    return rows.column(store, query, {"run": run_id, **wanted})


def _pattern(phrase: str) -> str:
    """It matches across a line break, and whatever the style of quotes and dashes."""

    def one(letter: str) -> str:
        typeset = "".join(a for a, b in zip(_TYPESET, _TYPED, strict=True) if b == letter)
        return f"[{typeset}{letter}]" if typeset else re.escape(letter)

    return r"[\s\p{Z}]+".join("".join(map(one, word)) for word in phrase.split())
