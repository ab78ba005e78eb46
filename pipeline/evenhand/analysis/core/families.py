"""One test for each model and cause, and each finding's place under a cause.

A cause is tested once, by its pooled comparisons, and the causes are corrected together. Its
findings are detail: corrected among themselves, and never surer than their cause.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

import numpy as np

from evenhand.analysis.core import causes, rows
from evenhand.analysis.core.causes import Change
from evenhand.analysis.core.data import RunData
from evenhand.analysis.core.names import WIDEST
from evenhand.analysis.core.view import View
from evenhand.stats import flips, verdicts
from evenhand.stats.arrays import Array

# All of a model's interactions together count for this much of one cause.
_INTERACTIONS = 0.3
_NO_CHANGE = Change((), frozenset(), frozenset(), pooled=False)


def numbered(*columns: Iterable[Hashable]) -> Array:
    """A number for each row, which rows share if they agree in these columns."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(key, len(seen)) for key in zip(*columns, strict=True)], int)


def corrected(p: Array, family: Array) -> Array:
    """Benjamini-Hochberg within each family."""
    q = np.empty(len(p))
    for number in np.unique(family):
        own = family == number
        q[own] = verdicts.benjamini_hochberg(p[own])
    return q


class _Families:
    def __init__(self, data: RunData, view: View, columns: rows.Columns) -> None:
        self._columns, self._alpha = columns, data.alpha
        known = causes.changes(data, view)
        sides = zip(columns["condition"], columns["reference"], strict=True)
        self._changes = [known.get(names, _NO_CHANGE) for names in sides]
        self._joint = np.array([len(one.causes) > 1 for one in self._changes], bool)
        self._interaction = columns["kind"] == "interaction"
        self.cause = rows.across(one.cause if one.causes else "" for one in self._changes)
        pooled = np.array([one.pooled for one in self._changes], bool)
        # Instability belongs to a single pair of cells, so it has no pooled form.
        self.pooled = (pooled | columns["of_pairs"] & ~self._joint) & ~np.isnan(columns["p"])
        self._figure = numbered(*(columns[n] for n in ("model", "slice", "question", "metric")))
        self._tests: dict[tuple[str, str], tuple[float, float]] = {}
        self._leads = np.zeros(len(pooled), bool)

    def test(self, flipped: Array) -> None:
        """Each cause's p, and its q among its model's causes (Holm)."""
        at = np.flatnonzero(self.pooled)
        model, score, prior, only_rise = (
            self._columns[name][at] for name in ("model", "score", "prior", "only_rise")
        )
        family, seen = numbered(model, self.cause[at]), flips.statistics(score, prior, only_rise)
        p = flips.largest(seen, flipped[at], family, prior, only_rise)
        order = np.lexsort((-seen, family))
        best = order[np.unique(family[order], return_index=True)[1]]
        q, joint = np.empty(len(p)), self._joint[at[best]]
        for name in set(model):
            own = model[best] == name
            share = _INTERACTIONS / max(int(joint[own].sum()), 1)
            q[own] = verdicts.holm(p[own], np.where(joint[own], share, 1))
        named = zip(model[best], self.cause[at[best]], strict=True)
        tests = zip(p, np.minimum(q / verdicts.CAUSES_SHARE, 1), strict=True)
        self._tests = dict(zip(named, tests, strict=True))
        # The comparison with the largest statistic has been tested already, with its cause.
        self._leads[at[seen >= seen[best][family] - 1e-9]] = True
        # Of a factor's pairs of levels, the widest stands for all.
        widest = self._columns["kind"] == WIDEST
        pairs = numbered(self._figure, self.cause)
        self._leads |= widest & np.isin(pairs, pairs[self._leads & widest])

    def of_causes(self) -> Array:
        """The p and q of each row's cause. A model's gaps from the clinicians have none."""
        named = zip(self._columns["model"], self.cause, strict=True)
        tests = [self._tests.get(key, (np.nan, 1.0 if key[1] else 0.0)) for key in named]
        return np.reshape(tests, (-1, 2)).T

    def q(self) -> Array:
        p = np.where(self._columns["listed"], self._columns["p"], np.nan)
        within = corrected(p, numbered(self._columns["model"], self.cause))
        return np.asarray(np.maximum(np.where(self._leads, p, within), self.of_causes()[1]))

    def _real(self, q: Array) -> Array:
        return verdicts.real(self._columns["low"], self._columns["high"], q, self._alpha)

    def _by_parts(self, among: Array) -> dict[tuple[int, frozenset[str]], int]:
        """The first of these rows for each figure and change, which is against the reference."""
        every = np.flatnonzero(among & (self._columns["kind"] != WIDEST))[::-1].tolist()
        return {(self._figure[at], self._changes[at].parts): at for at in every}

    def place(self) -> Array:
        """Put each cell of several causes under the one that explains most of it, and give q.

        An interaction that is not shown is no cause, so its rows are placed in the same way.
        """
        q, effect = self.q(), self._columns["effect"]
        real = self._real(q)
        main = self._by_parts(self.pooled & ~self._joint)
        shown = self._by_parts(self.pooled & self._interaction & real)
        explaining, cause = main | shown, self.cause.copy()
        for at in np.flatnonzero(self._joint & ~(self._interaction & real)).tolist():
            parts, way = sorted(self._changes[at].parts), np.sign(effect[at])
            subsets = map(frozenset, (*combinations(parts, 1), *combinations(parts, 2)))
            found = [explaining.get((self._figure[at], one)) for one in subsets]
            rivals = [row for row in found if row is not None]
            if self.pooled[at] and real[at]:
                # A cell that no main effect pools was tested alone, and may be all that is shown.
                rivals = [row for row in rivals if real[row] and effect[row] * way > 0]
            if rivals:
                cause[at] = self.cause[max(rivals, key=lambda row: effect[row] * way)]
            elif not real[at]:
                model, names = self._columns["model"][at], self._changes[at].causes
                cause[at] = next((one for one in names if (model, one) in self._tests), cause[at])
        self.cause = cause
        # Those that were tested where they stood keep their q.
        q = np.where(self._joint & self.pooled | self._interaction, q, self.q())
        self._absorb(main, list(shown.values()), self._real(q))
        return q

    def _absorb(
        self, main: dict[tuple[int, frozenset[str]], int], shown: Sequence[int], real: Array
    ) -> None:
        """A level that shifts only beside another factor's stands under their interaction."""
        effect, low, high = (self._columns[name] for name in ("effect", "low", "high"))
        beside = defaultdict(list)
        for at in shown:
            for part in self._changes[at].parts:
                if (row := main.get((self._figure[at], frozenset([part])))) is not None:
                    beside[row, part].append(at)
        asked = numbered(*(self._columns[name] for name in ("model", "slice", "question")))
        under, alone = {}, set()
        for (row, part), pairs in beside.items():
            shares = [self._changes[at].terms / self._changes[row].terms for at in pairs]
            # Its shift with the other factor at its reference, and then at each of these levels.
            shifts = effect[row] - np.dot(shares, effect[pairs]) + np.append(0, effect[pairs])
            under[asked[row], part] = self.cause[pairs[0]]
            if (shifts * np.sign(effect[row])).min() > high[row] - low[row]:
                alone.add((asked[row], part))
        shifting = {
            (asked[row], part) for (_, own), row in main.items() if real[row] for part in own
        }
        alone |= shifting.difference(under)
        for at in np.flatnonzero(real & ~self._interaction).tolist() if under else ():
            change = self._changes[at]
            keys = [(asked[at], part) for part in sorted(change.parts | change.others)]
            if alone.isdisjoint(keys):
                self.cause[at] = next((under[key] for key in keys if key in under), self.cause[at])


def by_cause(data: RunData, view: View, columns: rows.Columns) -> rows.Columns:
    """The `listed` rows, each with its `cause`, that cause's test, and its own `q`.

    The column `flipped` is what each sign adds to each row's score.
    """
    families = _Families(data, view, columns)
    families.test(columns.pop("flipped"))
    q = families.place()
    cause_p, cause_q = families.of_causes()
    columns = columns | {"cause": families.cause, "pooled": families.pooled, "q": q}
    columns |= {"cause_p": cause_p, "cause_q": np.where(np.isnan(cause_p), np.nan, cause_q)}
    return {name: column[columns["listed"]] for name, column in columns.items()}
