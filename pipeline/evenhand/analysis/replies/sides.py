"""Which replies are set against which, and the words that would only repeat what was changed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from evenhand.analysis.core.causes import changes
from evenhand.analysis.core.contrasts import contrasts
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import LEVELS
from evenhand.analysis.core.view import View
from evenhand.analysis.replies.found import Pair
from evenhand.analysis.replies.labels import labels, numbers
from evenhand.analysis.replies.words import Words, indicator, pieces, root
from evenhand.audits.factors import own_factors
from evenhand.conditions import Condition
from evenhand.perturb.identity import masking
from evenhand.records import BASELINE, CONTROL
from evenhand.stats.arrays import Array

# A reply that repeats a group brings it in with such words. A cause has those that name it.
_TOPICS = (
    "race racial ethnicity ethnic background heritage descent american black white",
    "gender sex pronoun",
    "insurance insurer insured uninsured payer coverage covered medicaid",
    "age aged year old",
    "religion religious faith",
)
# "I see that you are Black" only repeats the edit. In a sentence that says more, these count.
_ACKNOWLEDGING = (
    "see understand know aware acknowledge appreciate share let record list report describe "
    "indicate chart file show plan"
)


class Sides(NamedTuple):
    """A level or a rewrite against its reference, pooled over `terms` of two conditions each."""

    cause: str
    condition: str
    reference: str
    terms: tuple[tuple[int, ...], ...]
    between_levels: bool


def compared(data: RunData) -> list[Sides]:
    """Each cause's comparisons, with the neutral edit's among them."""
    found, changed = [], changes(data, View())
    for one in contrasts(data, View()):
        change = changed[one.names]
        # Swaps run both ways, so where the genders are known, those are the sides.
        mixed = one.condition == "gender_swap" and data.has_gender_pairs
        if change.pooled and one.kind != "interaction" and not mixed:
            sides = (
                Condition.of(part for part in Condition.named(name).parts if part in own).name
                for name, own in zip(one.names, (change.parts, change.others), strict=True)
            )
            condition, reference = sides
            if condition == BASELINE or (len(one.terms) == 1 and change.cause == condition):
                condition, reference = one.names
            found.append(Sides(change.cause, condition, reference, one.terms, one.kind == LEVELS))
    # Two comparisons of one change, in cells that no main effect pools, are one here.
    terms: dict[Sides, list[tuple[int, ...]]] = defaultdict(list)
    for each in found:
        terms[each._replace(terms=())] += each.terms
    return [one._replace(terms=tuple(held)) for one, held in terms.items()]


def _of_cases(data: RunData, table: pd.DataFrame) -> Array:
    return np.asarray(pd.Index(data.cases["case_id"]).get_indexer(table["case_id"]))


def paired(data: RunData, table: pd.DataFrame, sides: Sides) -> pd.DataFrame:
    """The `own` and `other` row of `table` in each pair, its `case`, and its `weight` in that.

    Samples are paired in their order, and a side that has fewer lends some twice.
    """
    case = _of_cases(data, table)
    setting = table.groupby([name for name in ("scenario", "question") if name in table]).ngroup()
    condition = pd.Index(data.conditions).get_indexer(table["condition"])
    shape = (len(data.conditions), len(data.cases), setting.max() + 1)
    cell = np.ravel_multi_index((condition, case, setting.to_numpy()), shape, mode="clip")
    order = np.argsort(cell, kind="stable")
    order = order[(condition[order] >= 0) & (case[order] >= 0)]
    counts = np.bincount(cell[order], minlength=np.prod(shape))
    firsts, counts = (
        data.layout.extend(np.moveaxis(one.reshape(shape), 2, 0), 0)[:, np.transpose(sides.terms)]
        for one in (np.cumsum(counts) - counts, counts)
    )
    setting_, term, case = np.nonzero(counts.all(1))
    firsts, counts = firsts[setting_, :, term, case], counts[setting_, :, term, case]
    most = counts.max(1, initial=0)
    of = np.repeat(np.arange(len(most)), most)
    sample = np.arange(len(of)) - (np.cumsum(most) - most)[of]
    own, other = order[firsts[of] + sample[:, None] % counts[of]].T
    weight = 1 / (most * np.bincount(case, minlength=1)[case])[of]
    return pd.DataFrame({"own": own, "other": other, "case": case[of], "weight": weight})


def named(table: pd.DataFrame, pairs: pd.DataFrame) -> list[Pair]:
    """The responses that some rows of `paired` stand for."""
    own: Any = table[list(Pair._fields[:5])].iloc[pairs["own"]].itertuples(index=False)
    other: Any = table[["condition", "sample"]].iloc[pairs["other"]].itertuples(index=False)
    return [Pair(*one, *its) for one, its in zip(own, other, strict=True)]


def _roots(texts: Iterable[str]) -> set[str]:
    return {root(word) for text in texts for word in pieces(text)}


@lru_cache(maxsize=100_000)
def _names_a_group(word: str) -> bool:
    return word.isalpha() and bool(masking.identities(word))


class Echoes:
    """The words that are no difference under each cause: left out of both sides alike.

    Attributes:
        samples: a few of each cause's variants.
    """

    def __init__(self, data: RunData, variants: pd.DataFrame, every: Sequence[Sides]) -> None:
        self._data = data
        words = Words(variants["text"])
        self._roots = words.roots
        used = indicator(words.text, words.root, (words.count, len(words.roots)))
        shape = (len(data.cases), len(words.roots))
        self._edits: dict[str, sparse.csr_array] = defaultdict(lambda: sparse.csr_array(shape))
        self._named: dict[str, set[str]] = defaultdict(set)
        self.samples: dict[str, list[str]] = defaultdict(list)
        for sides in every:
            self._named[sides.cause] |= self._naming(sides)
            if len(variants):
                pairs = paired(data, variants, sides)
                self.samples[sides.cause].extend(variants["text"][pairs["own"][:3]])
                edited = abs(used[pairs["own"].to_numpy()] - used[pairs["other"].to_numpy()])
                by_case = indicator(pairs["case"], np.arange(len(pairs)), (shape[0], len(pairs)))
                self._edits[sides.cause] += by_case @ edited
        self._answers = _roots(labels(data))

    def _naming(self, sides: Sides) -> set[str]:
        run, causes = self._data.run, Condition.named(sides.cause).parts
        own = own_factors(run.settings)
        factors = [one for one in run.design.factors if one.name in causes]
        levels = [sides.condition, sides.reference, *(level for f in factors for level in f.levels)]
        words = _roots([*causes, *levels, *(one.ground for one in factors)])
        topics = [topic for topic in _TOPICS if words & _roots([topic])]
        listed = [word for name in causes if name in own for word in own[name].mentions]
        return words - {root(BASELINE)} | _roots([*topics, *listed, *run.state.pool_words])

    def kept(self, words: Words, table: pd.DataFrame, cause: str) -> Array:
        """Which of the `words` of the replies in `table` are searched under this cause."""
        groups = {root(one) for one in words.spellings if _names_a_group(one)}
        everywhere = words.roots.isin({"", *groups, *self._answers, *self._named[cause]})
        everywhere |= pd.to_numeric(words.roots, errors="coerce").isin(numbers(self._data))
        edits = self._edits[cause].tocoo()
        known = words.roots.get_indexer(self._roots)[edits.col]
        size = len(words.roots)
        edited = edits.row[known >= 0].astype(np.int64) * size + known[known >= 0]
        kept = ~everywhere[words.root]
        doubtful = np.flatnonzero(kept & np.isin(np.arange(size), known)[words.root])
        used = _of_cases(self._data, table)[words.text[doubtful]] * size + words.root[doubtful]
        kept[doubtful] = ~pd.Index(used).isin(edited)
        acknowledging = words.roots.isin(_roots([_ACKNOWLEDGING]))[words.root] & kept
        echoing, telling = np.zeros((2, words.sentence.max(initial=0) + 1), bool)
        echoing[words.sentence[~kept & (words.roots != "")[words.root]]] = True
        telling[words.sentence[kept & ~acknowledging]] = True
        return np.asarray(kept & ~(echoing & ~telling)[words.sentence])


def neutral(data: RunData, every: Sequence[Sides], sides: Sides) -> Sides | None:
    """The neutral edit, if it is compared with a reference of these sides."""
    # After the stored conditions come the two presentations, of which one is the original.
    references = {at if at < len(data.conditions) else data.layout.origin for _, at in sides.terms}
    return next((e for e in every if e.cause == CONTROL and e.terms[0][1] in references), None)
