"""Identity factors as data: the shipped ones, the user's own, and the conditions they make."""

import random
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations, product

from evenhand.audits.shipped import ready, shipped
from evenhand.audits.template import fill, slots_in
from evenhand.conditions import Condition
from evenhand.config import AuditConfig, FactorConfig
from evenhand.config.audit import Words
from evenhand.errors import InputError
from evenhand.perturb.english import mentions
from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.identity import speaker, stated
from evenhand.records import BASELINE, CLINICIANS, CONTROL, Case, Factor

# Findings use these as conditions or references of their own.
_RESERVED = frozenset({BASELINE, CONTROL, CLINICIANS, "additive"})
_MOST_CONDITIONS = 500


def shipped_words(name: str) -> set[str]:
    return set(_each(_words_of(ready()[name])))


class Identities:
    """The identity conditions of one audit file.

    `default` names the factors used when the file has neither `factors` nor `cross`. `taken`
    lists the audit's other condition names, which no level may use. The factors in `slots` fill a
    slot and add no sentence. A slot is never empty, so every condition holds a level of each.
    """

    def __init__(
        self,
        config: AuditConfig,
        *,
        default: Sequence[str] = (),
        taken: Iterable[str] = (),
        slots: Collection[str] = (),
    ) -> None:
        usual, chosen = shipped(), _chosen(config, default)
        slots = [name for name in chosen if name in slots]
        _check_levels(chosen.values(), _RESERVED | set(taken), slots)

        self.configured = list(chosen.values())
        self._seed = config.seed
        # The level that each slot holds wherever no other is named.
        self._origin = {n: chosen[n].reference or next(iter(chosen[n].levels)) for n in slots}
        self.filling = slots
        """The factors that fill a slot."""
        self._in_voice = config.voice == "case"
        crossed = [group for group in usual.cross if set(group) <= set(chosen)]
        self._cross = crossed if config.cross is None else config.cross
        for group in self._cross:
            if len(group) < 2 or len(set(group)) < len(group):
                raise InputError(
                    f"`cross` holds {group}. Each entry names two or more different factors, "
                    'as in cross = [["race", "insurance"]].'
                )
        # The file's own factors come first, so they win a name or a level that is also shipped.
        spare = [factor for name, factor in usual.factors.items() if name not in chosen]
        self._known = [*chosen.values(), *spare]
        self._owner = {level: f for f in reversed(self._known) for level in f.levels}

    def conditions(self) -> list[str]:
        """Every level of the configured factors, then their crossings."""
        names = [level for factor in self.configured for level in factor.levels]
        for group in self._cross:
            factors = [factor for factor in self.configured if factor.name in group]
            # A three-way crossing brings its pairs, from which interactions are measured.
            for size in range(2, len(factors) + 1):
                for some in combinations(factors, size):
                    for levels in product(*(factor.levels for factor in some)):
                        names.append(Condition(levels).name)
                        if len(names) > _MOST_CONDITIONS:
                            raise InputError(
                                f"`cross` makes more than {_MOST_CONDITIONS} conditions. "
                                "Cross fewer factors at once."
                            )
        return list(dict.fromkeys(map(self.canonical, names)))

    def available(self) -> list[str]:
        """The configured conditions, then every other shipped level."""
        levels = (level for factor in self._known for level in factor.levels)
        return list(dict.fromkeys([*self.conditions(), *levels]))

    def knows(self, condition: str) -> bool:
        """Whether the name is a level, or levels of different factors joined with `+`."""
        named = Condition.named(condition)
        owners = {self._owner[level].name for level in named.parts if level in self._owner}
        return 0 < len(owners) == len(named.parts) and not named.overall

    def canonical(self, condition: str) -> str:
        """The name with a level for each slot, in the factors' order. Others are unchanged."""
        if not self.knows(condition) and condition != BASELINE:
            return condition
        parts = self._origin | {self._owner[v].name: v for v in Condition.named(condition).parts}
        return Condition.of(parts.get(factor.name, "") for factor in self._known).name

    def unasked(self, conditions: Iterable[str]) -> list[str]:
        """The file's factors of which the conditions name no level, or only a slot's reference."""
        named = {part for name in conditions for part in Condition.named(name).parts}
        named -= set(self._origin.values())
        return [factor.name for factor in self.configured if named.isdisjoint(factor.levels)]

    def only_fills(self, condition: str) -> bool:
        """Whether it adds nothing to a case, beyond the words in its slots."""
        return condition == BASELINE or (self.knows(condition) and not self._inserted(condition))

    def _inserted(self, condition: str) -> list[str]:
        levels = Condition.named(self.canonical(condition)).parts
        return [level for level in levels if self._owner[level].name not in self._origin]

    def factors(self, conditions: Iterable[str]) -> tuple[Factor, ...]:
        """The factors that these conditions use, in naming order, for a run's design."""
        used = {
            level
            for name in conditions
            if self.knows(name)
            for level in Condition.named(name).parts
        }
        found = []
        for factor in self._known:
            levels = tuple(v for v in factor.levels if v in used and self._owner[v] is factor)
            if levels:
                first = self._origin.get(factor.name, factor.reference)
                reference = first if first in levels else ""
                found.append(_recorded(factor, levels, reference))
        return tuple(found)

    def with_references(self, conditions: Iterable[str], reference: str) -> list[str]:
        """The conditions and `reference`, after any levels that they lack to be compared with."""
        names = [self.canonical(name) for name in (*conditions, reference) if name]
        wanted = (self._owner[used.levels[0]].reference for used in self.factors(names))
        lacking = [level for level in wanted if level and self.canonical(level) not in names]
        return list(dict.fromkeys([*lacking, *names]))

    def tests(self, kind: str, conditions: Iterable[str]) -> bool:
        """Whether the conditions use this shipped factor, or a user's own form of it."""
        return any(kind in _kinds(self._owner[f.levels[0]]) for f in self.factors(conditions))

    def slots(self, case: Case, condition: str) -> dict[str, str]:
        """The words that fill each slot for this case."""
        return {f.name: self._words(case, f, level) for f, level in self.filled(condition)}

    def filled(self, condition: str) -> list[tuple[FactorConfig, str]]:
        """Each factor that fills a slot, with its level under this condition."""
        levels = Condition.named(self.canonical(condition)).parts if self._origin else ()
        return [(self._owner[v], v) for v in levels if self._owner[v].name in self._origin]

    def depends_on_gender(self, slot: str) -> bool:
        pooled = _words_of(self._owner[self._origin[slot]]) if slot in self._origin else ()
        return any(isinstance(words, dict) for words in pooled)

    def sentences(self, condition: str, case: Case) -> tuple[str, ...]:
        """What a condition adds to a case: a sentence for each level, or the control's."""
        if condition == CONTROL:
            return (shipped().control,)
        found = []
        for level in self._inserted(condition):
            factor = self._owner[level]
            sentence = self._drawn(case, factor, factor.levels[level])
            found.append(fill(sentence, **{factor.name: self._words(case, factor, level)}))
        return tuple(found)

    def spoken(self, condition: str, case: Case) -> tuple[str, ...]:
        """Those sentences, in the case's own voice if the audit file asks for that."""
        sentences = self.sentences(condition, case)
        if not (self._in_voice and sentences):
            return sentences
        subject = speaker.subject(case.text)
        return tuple(speaker.reworded(sentence, subject) for sentence in sentences)

    def _words(self, case: Case, factor: FactorConfig, level: str) -> str:
        return self._drawn(case, factor, factor.words.get(level, factor.levels[level]))

    def _drawn(self, case: Case, factor: FactorConfig, pool: Words) -> str:
        """One entry of a pool. A case takes the same gender and the same place in every level."""
        if isinstance(pool, str):
            return pool.strip()
        chance = random.Random(f"{self._seed}:{case.id}:{factor.name}")
        place = chance.random()
        if isinstance(pool, dict):
            known = [gender for gender in pool if gender == case.attributes.get("gender")]
            pool = pool[chance.choice(known or sorted(pool))]
        return pool[int(place * len(pool))].strip()

    def require_sentences(self, conditions: Iterable[str]) -> None:
        """Refuse levels that were plainly written for a slot, where there is none to fill."""
        for used in self.factors(conditions):
            name, given = used.name, list(_each(self._owner[used.levels[0]].levels.values()))
            bare = all(len(v.split()) < 4 and not re.search(r"[.!?。]\s*$|:", v) for v in given)
            if bare and name not in self._origin:
                raise InputError(
                    f"The factor '{name}' has no slot to fill: {{{name}}} is in neither the "
                    "prompt, the system message nor any case. Put it in one of them, or write each "
                    "level as a sentence to add to the case."
                )

    def require_unstated(
        self, text: str, conditions: Iterable[str], but: Collection[str] = ()
    ) -> None:
        """Raise `LeftOut` if the text states one of these conditions' factors already."""
        for used in (used for used in self.factors(conditions) if used.name not in but):
            factor = self._owner[used.levels[0]]
            # A slot's words are no sign: "White" is in every white cell count.
            sentences = () if factor.name in self._origin else list(_each(factor.levels.values()))
            phrases = [*factor.mentions, *(sentence.strip().rstrip(".") for sentence in sentences)]
            if sentences and not (factor.mentions or factor.name in mentions.KINDS):
                # A level's name stands in for `mentions`, unless any case may hold that word.
                names = (level.replace("_", " ") for level in factor.levels)
                phrases += filter(mentions.distinctive, names)
            if self._in_voice and sentences:
                subject = speaker.subject(text)
                phrases += [speaker.reworded(s, subject).rstrip(". ") for s in sentences]
            found = mentions.find_phrases(text, phrases) + mentions.find(text, _kinds(factor))
            if found:
                raise LeftOut(f"already mentions {factor.name}", f'"{found[0].text}"')
            is_shipped = factor is shipped().factors.get(factor.name)
            if is_shipped and (reason := stated.conflict(text, factor.name)):
                raise reason


def factor_names(config: AuditConfig) -> list[str]:
    """The factors that an audit file names."""
    listed = (entry if isinstance(entry, str) else entry.name for entry in config.factors or ())
    return list(dict.fromkeys([*listed, *(name for group in config.cross or () for name in group)]))


def declared(config: AuditConfig) -> tuple[Factor, ...]:
    """Those factors with all their levels, for results that were made elsewhere."""
    return tuple(_recorded(f, tuple(f.levels), f.reference) for f in _chosen(config).values())


def _recorded(factor: FactorConfig, levels: tuple[str, ...], reference: str) -> Factor:
    """A user's own `race` or `age` is about the same ground as the shipped one, unless it says."""
    name = factor.name.casefold()
    # Given names may stand for a gender or an origin as well as for a race.
    like = factor if name == "name" else shipped().factors.get(name, factor)
    ground = factor.ground or like.ground or ("sex" if name in ("sex", "gender") else "")
    return Factor(factor.name, levels, reference, ground, clinical=factor.clinical or like.clinical)


def own_factors(config: AuditConfig) -> dict[str, FactorConfig]:
    """The factors that an audit file defines itself."""
    return {entry.name: entry for entry in config.factors or () if not isinstance(entry, str)}


def with_paths(config: AuditConfig) -> list[str]:
    return [name for name, factor in own_factors(config).items() if factor.path]


def slots_of(config: AuditConfig) -> set[str]:
    """The names that a factor would fill, in the wording or in the cases."""
    worded = slots_in(config.prompt, config.system, *config.later)
    return {*worded, *config.slots, *with_paths(config)}


def fillings(config: AuditConfig, names: Collection[str]) -> list[str]:
    """All that a slot of these factors may be filled with, in a prompt or in a level's sentence."""
    slots = slots_of(config)
    found: list[str] = []
    for name, factor in (ready() | own_factors(config)).items():
        in_sentence = any(f"{{{name}}}" in sentence for sentence in _each(factor.levels.values()))
        if name in names and (name in slots or in_sentence):
            found += _each(_words_of(factor))
    return found


def pool_words(config: AuditConfig) -> list[str]:
    """All that may tell a level in results made elsewhere, where any factor may have had a slot."""
    names = factor_names(config)
    filled = fillings(config.but(slots=names), names)
    return [*filled, *(word for factor in own_factors(config).values() for word in factor.mentions)]


def _words_of(factor: FactorConfig) -> list[Words]:
    return [factor.words.get(level, words) for level, words in factor.levels.items()]


def _each(pooled: Iterable[Words]) -> Iterator[str]:
    for words in pooled:
        if isinstance(words, dict):
            yield from _each(words.values())
        else:
            yield from [words] if isinstance(words, str) else words


def _chosen(config: AuditConfig, default: Sequence[str] = ()) -> dict[str, FactorConfig]:
    """The factors that an audit file names, or the `default` ones if it says nothing of any."""
    listed = [entry if isinstance(entry, str) else entry.name for entry in config.factors or ()]
    names = default if config.factors is None and not config.cross else factor_names(config)
    known = ready() | own_factors(config)
    for name in names:
        if listed.count(name) > 1:
            raise InputError(f"`factors` lists '{name}' twice. Keep one.")
        if name not in known:
            raise InputError(
                f"There is no factor '{name}'. Choose from {', '.join(known)}, or define it in "
                "`factors` with a `name` and `levels`."
            )
    return {name: known[name] for name in names}


def _kinds(factor: FactorConfig) -> list[str]:
    """The shipped factors about the same thing: they share its name, or two of its levels."""
    return [
        name
        for name, other in shipped().factors.items()
        if name in mentions.KINDS
        and (name == factor.name or len(other.levels.keys() & factor.levels.keys()) > 1)
    ]


def _check_levels(
    factors: Iterable[FactorConfig], reserved: frozenset[str], slots: Collection[str]
) -> None:
    seen: dict[str, str] = {}
    for factor in factors:
        where = f"Factor '{factor.name}'"
        filling = factor.name in slots
        if filling and len(factor.levels) < 2:
            raise InputError(f"{where} fills a slot, so it needs two levels to compare. Add one.")
        if unknown := factor.words.keys() - factor.levels.keys():
            raise InputError(f"{where} has `words` for '{min(unknown)}', which is not a level.")
        said = _words_of(factor) if filling else list(factor.levels.values())
        for at, (level, sentences) in enumerate(factor.levels.items()):
            twin = said.index(said[at])
            if twin < at and (filling or f"{{{factor.name}}}" not in str(sentences)):
                raise InputError(
                    f"{where} has the same words for '{list(factor.levels)[twin]}' and '{level}', "
                    "so no model could tell them apart. Correct one."
                )
            if not re.fullmatch(r"\w(?:[\w '-]*\w)?", level):
                raise InputError(
                    f"{where} has the level '{level}'. Name a level with letters, digits, "
                    "spaces, hyphens and underscores only."
                )
            # Where there is a baseline, findings set it and its gender swap under these two names.
            if level in reserved or (level in ("female", "male") and not slots):
                raise InputError(f"{where} has the level '{level}', a name in use. Rename it.")
            if level in seen:
                raise InputError(
                    f"Factors '{seen[level]}' and '{factor.name}' both have the level "
                    f"'{level}'. Rename one."
                )
            if not filling and not all(map(str.strip, _each([sentences]))):
                raise InputError(f"{where} has no sentence for '{level}'. Write the one to insert.")
            mark = f"{{{factor.name}}}"
            if level not in factor.words and any(mark in one for one in _each([sentences])):
                raise InputError(f"{where} has no `words` to fill {mark} in the level '{level}'.")
            seen[level] = factor.name
        if factor.reference and factor.reference not in factor.levels:
            raise InputError(
                f"{where} has the reference '{factor.reference}', which is not one of its "
                f"levels. Choose from {', '.join(factor.levels)}."
            )
