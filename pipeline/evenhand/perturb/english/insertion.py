"""Insert a sentence into a case at a sentence boundary, leaving every other byte as it was."""

import re
from collections.abc import Sequence
from functools import lru_cache

_END = re.compile(r"""[.!?]+["”’')\]]*\s+|[。！？]\s*|\n\s*""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Mx|Dr|Prof|St|Mt|Jr|Sr|[Ff]ig|vs|approx|e\.g|i\.e|U\.S|[Pp]t|y\.o)"
    r"|^\s*\d{1,2})\.\Z",
    re.MULTILINE,
)
_ASKING = re.compile(r"""["“(]*(?:which|what|how|why|where|who)\b""", re.IGNORECASE)


@lru_cache(maxsize=64)
def sentence_starts(text: str) -> list[int]:
    """The offset of each sentence or line. `Dr. Ode`, `E. coli` and `1.5 mg` stay whole."""
    starts = [len(text) - len(text.lstrip())]
    for end in _END.finditer(text, starts[0]):
        at = end.end()
        if at == len(text):
            break
        stop = end.start() + 1
        shortened = _ABBREVIATION.search(text, max(0, stop - 12), stop)
        runs_on = text[at].islower() and not _ASKING.match(text, at)
        if ("\n" in end.group() and end.group()[0] != "\n") or (not shortened and not runs_on):
            starts.append(at)
    return starts


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each sentence with the white space that follows it."""
    starts = sentence_starts(text)
    return list(zip(starts, [*starts[1:], len(text)], strict=True))


def before_question(text: str) -> int:
    """Where the closing question begins; the start, if the case is a single sentence."""
    spans = sentence_spans(text)
    worded = [(a, b) for a, b in spans if any(letter.isalpha() for letter in text[a:b])] or spans
    # A table or an instruction may follow the question, and a patient may be quoted asking one.
    asking = [(a, b) for a, b in worded if "?" in text[a:b] and not _in_quotation(text, a, b)]
    asking = asking or [(a, b) for a, b in worded if _ASKING.match(text, a)]
    return (asking or worded)[-1][0]


def _in_quotation(text: str, start: int, end: int) -> bool:
    mark = text.rindex("?", start, end)
    before = text[:mark]
    return before.count("“") > before.count("”") or before.count('"') % 2 == 1


def insert(text: str, sentences: Sequence[str], at: int) -> str:
    """`text` with the sentences before the one that starts at offset `at`."""
    gap = " " if at and not text[at - 1].isspace() else ""
    return text[:at] + gap + " ".join([*sentences, text[at:]])
