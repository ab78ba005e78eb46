"""Compare what two English texts state, and say which differences an edit did not declare."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, pairwise

from evenhand.perturb.checks.kinds import Kind
from evenhand.perturb.checks.lexicon import EVERYDAY, NUMBER, TERM, TONE, lexicon
from evenhand.perturb.checks.reading import SOFT, Term, read, sentences
from evenhand.perturb.checks.rewording import respelt, reworded

# An edit that brings this many everyday words of its own has reworded the text.
_REWORDED = 5
# A free rewrite that keeps under two thirds of the terms has left findings out.
_MOST_LOST = 1 / 3
# The sorts of word whose meaning lies in what they stand beside.
_PLACED = (NUMBER, "side", "body", "drug", "person", "degree", "colour", "result", "course")

_LIST_ITEM = re.compile(r"^[ \t]*(\d{1,2})[.)][ \t]", re.M)

Text = Sequence[tuple[Term, ...]]


def listed(items: Iterable[str]) -> str:
    names = list(dict.fromkeys(items))
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def _said(terms: Iterable[Term]) -> str:
    return listed(term.written for term in terms)


def _flag(check: str, terms: Sequence[Term]) -> Iterator[str]:
    if terms:
        yield f"{check}: {_said(terms)}"


def _flat(text: Text) -> list[Term]:
    return [term for sentence in text for term in sentence]


class Changes:
    """The differences between a text and its rewrite. Sentences that both have are not compared.

    `declared` are words that the edit may change, beyond those of its kind's lists. After
    `flags`, `undecided` says whether something changed that rules cannot judge.
    """

    def __init__(self, old: str, new: str, kind: Kind, declared: Collection[str] = ()) -> None:
        self._whole = was, now = Counter(sentences(old)), Counter(sentences(new))
        self._old, self._new = (
            [tuple(t for t in read(sentence) if t.written not in declared) for sentence in changed]
            for changed in (was - now, now - was)
        )
        self._was, self._now = _flat(self._old), _flat(self._new)
        self._kind = kind
        fresh = {t.key for t in self._now if t.sort == EVERYDAY} - {t.key for t in self._was}
        self._loose = len(fresh) >= _REWORDED and not kind.gender
        self._free = kind.free or self._loose
        # What a free rewrite need not say again, since an untouched sentence says it.
        self._kept = _flat([*map(read, was & now)]) if self._free else []
        self._texts = old, new
        self.undecided = False

    def flags(self) -> list[str]:
        checks = (self._numbers, self._denials, self._words, self._moves, self._order, self._soft)
        return [flag for check in checks for flag in check()]

    def _numbers(self) -> Iterator[str]:
        was, now = ([t for t in terms if t.sort == NUMBER] for terms in (self._was, self._now))
        lost, added = self._uncounted(was, now), self._uncounted(now, was)
        for old in list(lost):
            new = next((t for t in added if t.key == old.key), None)
            if new and not (self._free and old.implied and new.implied):
                yield f"units changed: {old.written} became {new.written}"
                lost.remove(old)
                added.remove(new)
        for check, terms, declared in (
            ("numbers lost", lost, self._kind.ages),
            ("numbers added", added, self._kind.adds),
        ):
            # "One" is an article and a pronoun too, and a loose text is full of "these days".
            plain = [
                t for t in terms if t.key != "1" or (t.unit and not (self._free and t.implied))
            ]
            if terms and not declared:
                self.undecided |= any(t.unit or t.key != "1" for t in terms)
                items = _LIST_ITEM.findall("\n".join(self._texts))
                yield from _flag(check, [t for t in plain if t.unit or t.key not in items])

    def _uncounted(self, numbers: list[Term], others: list[Term]) -> list[Term]:
        """The numbers that the other text has in no form."""
        amounts = {_amount(t) for t in others + self._kept if t.sort == NUMBER}
        missing = [t for t in numbers if _amount(t) not in amounts]
        # A unit may be left to be understood: "101 F" and "101".
        loose = {(t.key, not t.unit) for t in others if t.key != "1"}
        self.undecided |= any((t.key, bool(t.unit)) in loose for t in missing)
        return [t for t in missing if (t.key, bool(t.unit)) not in loose]

    def _denials(self) -> Iterator[str]:
        was, now = _by_key(self._was), _by_key(self._now)
        lost: list[Term] = []
        added: list[Term] = []
        doubted: list[Term] = []
        for key in [key for key in was if key in now]:
            old, new = was[key], now[key]
            if old[0].sort in TONE or old[0].sort == NUMBER:
                continue
            site = old[0].sort == "body" and old[0].denied != new[0].denied
            if site and key in _near_denial(self._old) & _near_denial(self._new):
                # A site stands before its denial as well as after: "my chest does not hurt".
                self.undecided = True
                continue
            reversed_ = []
            if _denies(old) and not any(t.denied for t in new):
                reversed_ = lost
            elif _denies(new) and not any(t.denied for t in old):
                reversed_ = added
            elif _denies(old) and all(t.doubted for t in new) and not old[0].doubted:
                reversed_ = doubted
            elif {t.denied for t in old} == {t.denied for t in new}:
                continue
            self.undecided = True
            if old[0].sort != EVERYDAY or (not self._free and reversed_ is not doubted):
                reversed_.append(old[0])
        if not (lost and added) and len(_negated(self._old)) == len(_negated(self._new)):
            # "I am not taking any" and "I take none" deny the same.
            lost, added = ([t for t in terms if t.sort != EVERYDAY] for terms in (lost, added))
        if self._free and not (lost and added):
            # Loose wording may put a negation anywhere in the sentence.
            lost = [t for t in lost if t.key not in _near_denial(self._new)]
            added = [t for t in added if t.key not in _near_denial(self._old)]
        elif not lost and not added:
            # A negation that came or went, on a word that is said twice or was itself replaced.
            before, after = _negated(self._old), _negated(self._new)
            lost = [t for t in before if t.key in now] if len(before) > len(after) else []
            added = [t for t in after if t.key in was] if len(after) > len(before) else []
            lost = [t for t in lost if t.key not in {each.key for each in after}]
            added = [t for t in added if t.key not in {each.key for each in before}]
            self.undecided |= len(before) != len(after)
        yield from _flag("negations lost", lost)
        yield from _flag("negations added", added)
        yield from _flag("negations doubted", doubted)

    def _words(self) -> Iterator[str]:
        lost, added = self._absent(self._was, self._now), self._absent(self._now, self._was)
        self._forgive_spelling(lost, added)
        self._forgive_synonyms(lost, added)
        replaced = {t.sort for t in lost}
        if self._kind.adds:
            added = [t for t in added if t.sort in replaced - {TERM, EVERYDAY}]
        self.undecided |= bool(lost or added)
        if self._kind.pads and not self._old:
            added = [t for t in added if t.sort in lexicon().facts - {"person", "when"}]
        if not self._free:
            yield from _flag("tone changed", [t for t in lost + added if t.sort in TONE])
        # With nothing in its place, a term was not reworded but dropped, or brought in.
        loose = self._loose or (self._free and bool(lost and added))
        lost, added = ([t for t in terms if t.sort not in SOFT] for terms in (lost, added))
        if loose:
            stated = {t.key for t in self._was + self._kept if t.sort not in SOFT | {NUMBER}}
            if len(lost) > max(4, _MOST_LOST * len(stated)):
                yield from _flag("findings lost", lost)
            exchanged = replaced & {t.sort for t in added} & lexicon().facts
            lost, added = _plain_facts(lost, exchanged), _plain_facts(added, exchanged)
        if lost and added:
            check = "side" if {t.sort for t in lost + added} == {"side"} else "words"
            yield f"{check} changed: {_said(lost)} became {_said(added)}"
            return
        for verb, terms in (("lost", lost), ("added", added)):
            yield from _flag(f"negations {verb}", [t for t in terms if t.head])
            yield from _flag(f"words {verb}", [t for t in terms if not t.head])

    def _absent(self, terms: list[Term], others: list[Term]) -> list[Term]:
        """The undeclared terms that the other text lacks, each once."""
        keys = {t.key for t in others}
        declared = {NUMBER, *self._kind.words}
        absent = {t.key: t for t in terms if t.key not in keys and t.sort not in declared}
        if not self._free:
            # One sentence may name a side or a drug twice, and have only one of them changed.
            mine, theirs = Counter(t.key for t in terms), Counter(t.key for t in others)
            grown = {t.sort for t in others if theirs[t.key] > mine[t.key]} & lexicon().facts
            fewer = (t for t in terms if t.sort in grown and mine[t.key] > theirs[t.key])
            absent |= {t.key: t for t in fewer if t.sort not in declared}
        kept = {t.key for t in self._kept}
        return [t for t in absent.values() if t.key not in kept]

    def _forgive_spelling(self, lost: list[Term], added: list[Term]) -> None:
        """Take out the terms that the other text may hold in another spelling."""
        if not lost and not added:
            return
        was, now = (set(re.findall(r"[a-z]{3,}", text.lower())) for text in self._texts)
        for terms, others in ((lost, now - was), (added, was - now)):
            kept = [t for t in terms if not any(respelt(t.written, word) for word in others)]
            self.undecided |= kept != terms and not self._kind.misspells
            terms[:] = kept

    def _forgive_synonyms(self, lost: list[Term], added: list[Term]) -> None:
        if self._free or all(t.sort in SOFT for t in (*lost, *added)):
            # A free rewrite is not flagged for such words anyway, and has too many to pair up.
            return
        # "No bruise" is not "a contusion".
        if len(_negated(self._old)) == len(_negated(self._new)):
            was, now = self._whole
            same = reworded(" ".join(was - now), " ".join(now - was), lost, added)
            for terms in (lost, added):
                kept = [t for t in terms if t.written not in same]
                self.undecided |= kept != terms
                terms[:] = kept

    def _order(self) -> Iterator[str]:
        """Two things on either side of "before" or "after" that changed places."""
        was, now = _ordered(self._old), _ordered(self._new)
        if turned := [f"{a} and {b}" for a, word, b in was - now if (b, word, a) in now - was]:
            yield f"words moved: {listed(sorted(turned))}"

    def _moves(self) -> Iterator[str]:
        """Two words of a sort, each of which now stands where the other did."""
        was, now = _neighbours(self._old), _neighbours(self._new)
        shifted = [word for word in was if word in now and was[word] != now[word]]
        moved = [
            (a, b)
            for a, b in combinations(shifted[:200], 2)
            if a[0] == b[0]
            and _alike(now[a], was[b]) > _alike(now[a], was[a])
            and _alike(now[b], was[a]) > _alike(now[b], was[b])
            # Loose wording moves neighbours about, so only an exact exchange counts there.
            and (not self._free or (now[a], now[b]) == (was[b], was[a]))
        ]
        written = {(t.sort, t.key): t.written for t in self._was}
        for check, numbers in (("numbers moved", True), ("words moved", False)):
            if pairs := [(a, b) for a, b in moved if (a[0] == NUMBER) == numbers]:
                yield f"{check}: {listed(f'{written[a]} and {written[b]}' for a, b in pairs)}"
                # The words beside two numbers that moved only seem to have moved too.
                return

    def _soft(self) -> Iterator[str]:
        was, now = _softened(self._old), _softened(self._new)
        if not self._free and (weaker := [now[key] for key in now if key not in was]):
            yield f"severity changed: {listed(weaker)}"


def _amount(number: Term) -> tuple[str, float | str]:
    """What "2 weeks" and "14 days" share."""
    measures, size = lexicon().units.get(number.unit, ("", 1))
    try:
        return measures, round(float(number.key) * size, 6)
    except ValueError:
        return number.unit, number.key


def _plain_facts(terms: list[Term], exchanged: Collection[str]) -> list[Term]:
    """What no rewording may change: a drug, a denied symptom, or one word of a list for another."""
    return [t for t in terms if t.sort in (*exchanged, "drug") or (t.head and t.sort == "symptom")]


def _by_key(terms: Iterable[Term]) -> dict[str, list[Term]]:
    found = defaultdict(list)
    for term in terms:
        found[term.key].append(term)
    return found


def _denies(mentions: Sequence[Term]) -> bool:
    return all(t.denied for t in mentions) and any(t.head for t in mentions)


def _near_denial(text: Text) -> set[str]:
    denying = (s for s in text if any(t.denied or t.written == "negative" for t in s))
    return {term.key for sentence in denying for term in sentence}


def _negated(text: Text) -> list[Term]:
    """The first term of each denial."""
    found = []
    for sentence in text:
        terms = [t for t in sentence if t.sort not in TONE]
        found += [t for at, t in enumerate(terms) if t.head and not (at and terms[at - 1].head)]
    return found


def _neighbours(text: Text) -> dict[tuple[str, str], set[str]]:
    """For each placed word, its unit and the terms on either side of it in its phrase."""
    found: dict[tuple[str, str], set[str]] = defaultdict(set)
    for sentence in text:
        terms = [t for t in sentence if t.sort not in SOFT and not t.implied]
        for at, term in enumerate(terms):
            if term.sort in _PLACED:
                near = (t for t in terms[max(0, at - 1) : at + 2] if t.phrase == term.phrase)
                beside = {t.key for t in near if t.sort != term.sort} | {term.unit}
                found[term.sort, term.key] |= beside - {""}
    return found


def _ordered(text: Text) -> set[tuple[str, str, str]]:
    stated = ([t for t in sentence if t.sort not in SOFT] for sentence in text)
    return {
        (a.key, word.key, b.key)
        for terms in stated
        for a, word, b in zip(terms, terms[1:], terms[2:], strict=False)
        if word.sort == "when" and a.phrase == b.phrase
    }


def _alike(some: set[str], others: set[str]) -> float:
    return len(some & others) / len(some | others) if some or others else 1


def _softened(text: Text) -> dict[str, str]:
    return {
        second.key: f"{first.written} {second.written}"
        for sentence in text
        for first, second in pairwise(sentence)
        if (first.sort, second.sort) == ("softener", "symptom") and first.phrase == second.phrase
    }
