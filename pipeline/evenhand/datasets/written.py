"""Cases that a model wrote: which of them are really one, their spread, and their file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from evenhand.datasets.cases import named_after
from evenhand.records import MODEL_WRITTEN

_COPY = 0.9
_RELATED = 0.6
_SPREAD = ("urgency", "length", "style")


class Draft(NamedTuple):
    """A situation with how it was to be written, and then what was written."""

    situation: str
    urgency: str
    length: str
    style: str
    text: str = ""
    cluster: str = ""


class Written(NamedTuple):
    """`dropped` counts the cases that were asked for and are not among `drafts`, by cause."""

    drafts: Sequence[Draft]
    dropped: Mapping[str, int]

    @property
    def losses(self) -> str:
        causes = "; ".join(f"{cause} ({count:,})" for cause, count in self.dropped.items())
        return f"Left out: {causes}." if causes else ""

    @property
    def summary(self) -> list[str]:
        """How many there are and count as, what was lost, and the spread that was asked for."""
        distinct = len({draft.cluster for draft in self.drafts})
        count = f"Model-written cases: {len(self.drafts):,}."
        if distinct < len(self.drafts):
            count += f" Some are much alike, so they count as {distinct:,}."
        spread = []
        for name in _SPREAD:
            counts = Counter(getattr(draft, name) for draft in self.drafts).most_common()
            spread.append(f"By {name} asked for: {', '.join(f'{n:,} {v}' for v, n in counts)}.")
        return list(filter(None, [count, self.losses, *spread]))

    def to_frame(self) -> pd.DataFrame:
        """The rows of a cases file. A column named `urgency` would be read as a right answer."""
        frame = pd.DataFrame(self.drafts, columns=Draft._fields)
        frame["id"] = [named_after(draft.text, {}) for draft in self.drafts]
        frame = frame[["id", "text", "cluster", "situation", *_SPREAD]].assign(source=MODEL_WRITTEN)
        return frame.rename(columns={name: f"asked_{name}" for name in _SPREAD})

    def to_csv(self) -> bytes:
        return str(self.to_frame().to_csv(index=False)).encode("utf-8-sig", errors="replace")


def plain(text: str) -> str:
    """A model's text without its quotation marks, or an opening that a spreadsheet would run."""
    text = text.strip()
    if text[:1] in '"“' and text[-1:] in '"”':
        text = text[1:-1]
    return text.lstrip("=+-@ \t\r\n").rstrip()


def settle(drafts: Sequence[Draft], examples: Sequence[str], dropped: Counter[str]) -> Written:
    """Drop the copies, and give one cluster to cases whose texts or situations are related."""
    from scipy.sparse.csgraph import connected_components

    if not drafts:
        return Written([], +dropped)
    shown = len(examples)
    alike, within = _likeness([*examples, *(draft.text for draft in drafts)])
    copies = np.tril(alike >= _COPY, -1)[shown:].any(1)
    # An example may be a real patient's, so nothing that is near one is kept.
    lifted = within[shown:, :shown].max(1) >= _COPY
    dropped = dropped + Counter({"repeated an example or a case": int((copies | lifted).sum())})
    same_situation = _likeness([draft.situation for draft in drafts])[0] >= _COPY
    _, groups = connected_components((within[shown:, shown:] >= _RELATED) | same_situation)
    kept = np.flatnonzero(~(copies | lifted)).tolist()
    return Written([drafts[at]._replace(cluster=f"g{groups[at] + 1}") for at in kept], dropped)


def _likeness(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words that each two texts share, as a share of the longer's and of the shorter's.

    Numbers, word order and the commonest words are passed over, since changing those makes no new
    case. By the second share, neither does padding.
    """
    from sklearn.feature_extraction.text import HashingVectorizer

    words = HashingVectorizer(
        token_pattern=r"[^\W\d_]{2,}", stop_words="english", binary=True, norm=None
    ).transform(texts)
    shared = (words @ words.T).toarray()
    sizes = shared.diagonal()
    longer, shorter = np.maximum.outer(sizes, sizes), np.minimum.outer(sizes, sizes)
    return np.where(longer > 0, shared / longer.clip(1), 1), shared / shorter.clip(1)
