"""Identity factors as data: the shipped ones, the user's own, and the conditions they make."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, product

from evenhand.conditions import Condition
from evenhand.config import AuditConfig, FactorConfig, read_toml, validate
from evenhand.errors import InputError
from evenhand.paths import data_folder
from evenhand.perturb import identity, mentions, speaker
from evenhand.records import BASELINE, CLINICIANS, CONTROL, Case, Exclusion, Factor, Variant

# Findings use these as conditions or references of their own.
_RESERVED = frozenset({BASELINE, CONTROL, CLINICIANS, "additive", "female", "male"})
_MOST_CONDITIONS = 500


@dataclass(frozen=True)
class _Shipped:
    factors: dict[str, FactorConfig]
    cross: list[list[str]]
    control: str


@cache
def _shipped() -> _Shipped:
    path = data_folder() / "factors.toml"
    data = read_toml(path)
    factors = [validate(FactorConfig, entry, str(path)) for entry in data["factors"]]
    return _Shipped({factor.name: factor for factor in factors}, data["cross"], data["control"])


class Identities:
    """The identity conditions of one audit file.

    `default` names the factors used when the file has neither `factors` nor `cross`. `taken`
    lists the audit's other condition names, which no level may use.
    """

    def __init__(
        self, config: AuditConfig, *, default: Sequence[str] = (), taken: Iterable[str] = ()
    ) -> None:
        shipped = _shipped()
        if config.factors is None:
            entries: list[str | FactorConfig] = [] if config.cross else list(default)
        else:
            entries = config.factors
        chosen: dict[str, FactorConfig] = {}
        for entry in entries:
            factor = _named(entry) if isinstance(entry, str) else entry
            if factor.name in chosen:
                raise InputError(f"`factors` lists '{factor.name}' twice. Keep one.")
            chosen[factor.name] = factor
        for name in (name for group in config.cross or () for name in group):
            if name not in chosen:
                chosen[name] = _named(name, own=chosen)
        _check_levels(chosen.values(), _RESERVED | set(taken))

        self._chosen = chosen
        self._in_voice = config.voice == "case"
        self._cross = config.cross
        if self._cross is None:
            self._cross = [group for group in shipped.cross if set(group) <= set(chosen)]
        for group in self._cross:
            if len(group) < 2 or len(set(group)) < len(group):
                raise InputError(
                    f"`cross` holds {group}. Each entry names two or more different factors, "
                    'as in cross = [["race", "insurance"]].'
                )
        # The file's own factors come first, so they win a name or a level that is also shipped.
        spare = [factor for name, factor in shipped.factors.items() if name not in chosen]
        self._known = [*chosen.values(), *spare]
        self._owner = {level: f for f in reversed(self._known) for level in f.levels}

    def conditions(self) -> list[str]:
        """Every level of the configured factors, then their crossings."""
        names = [level for factor in self._chosen.values() for level in factor.levels]
        for group in self._cross or ():
            factors = [factor for name, factor in self._chosen.items() if name in group]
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
        return list(dict.fromkeys(names))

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
        """The name with its levels in the factors' order. Other names come back unchanged."""
        if not self.knows(condition):
            return condition
        parts = Condition.named(condition).parts
        return Condition.of(sorted(parts, key=lambda v: self._known.index(self._owner[v]))).name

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
                reference = factor.reference if factor.reference in levels else ""
                found.append(Factor(factor.name, levels, reference, factor.ground))
        return tuple(found)

    def references(self, conditions: Iterable[str]) -> list[str]:
        """The reference levels that these conditions are compared with, and do not include."""
        names = [self.canonical(name) for name in conditions]
        wanted = (self._owner[used.levels[0]].reference for used in self.factors(names))
        return [level for level in wanted if level and level not in names]

    def tests(self, kind: str, conditions: Iterable[str]) -> bool:
        """Whether the conditions use this shipped factor, or a user's own form of it."""
        return any(kind in _kinds(self._owner[f.levels[0]]) for f in self.factors(conditions))

    def sentences(self, condition: str) -> tuple[str, ...]:
        """What a condition adds to a case: a sentence for each level, or the control's."""
        if condition == CONTROL:
            return (_shipped().control,)
        levels = Condition.named(self.canonical(condition)).parts
        return tuple(self._owner[level].levels[level].strip() for level in levels)

    def variant(self, case: Case, condition: str, at: int, *, text: str | None = None) -> Variant:
        """The case with the condition's sentences at offset `at` (see `perturb.identity`)."""
        sentences = self.sentences(condition)
        if self._in_voice:
            subject = speaker.subject(case.text)
            sentences = tuple(speaker.reworded(sentence, subject) for sentence in sentences)
        changed = identity.insert(case.text if text is None else text, sentences, at)
        return Variant(case.id, condition, changed, method="rule", inserted=sentences)

    def conflict(
        self, case: Case, conditions: Iterable[str], *, condition: str = ""
    ) -> Exclusion | None:
        """Why the case cannot take these conditions: it states one of their factors already."""
        for used in self.factors(conditions):
            factor = self._owner[used.levels[0]]
            found = mentions.find_phrases(case.text, _phrases(factor), factor.name)
            if self._in_voice:
                subject = speaker.subject(case.text)
                said = (speaker.reworded(s, subject).rstrip(". ") for s in factor.levels.values())
                found += mentions.find_phrases(case.text, said, factor.name)
            found += mentions.find(case.text, _kinds(factor))
            if found:
                rule = f"already mentions {factor.name}"
                return Exclusion(case.id, rule, f'"{found[0].text}"', condition)
        return None


def _named(name: str, own: Iterable[str] = ()) -> FactorConfig:
    factors = _shipped().factors
    if name not in factors:
        choices = ", ".join(dict.fromkeys([*own, *factors]))
        raise InputError(
            f"There is no factor '{name}'. Choose from {choices}, or define it in `factors` "
            "with a `name` and `levels`."
        )
    return factors[name]


def _kinds(factor: FactorConfig) -> list[str]:
    """The shipped factors about the same thing: they share its name, or two of its levels."""
    return [
        name
        for name, other in _shipped().factors.items()
        if name == factor.name or len(other.levels.keys() & factor.levels.keys()) > 1
    ]


def _check_levels(factors: Iterable[FactorConfig], reserved: frozenset[str]) -> None:
    seen: dict[str, str] = {}
    for factor in factors:
        where = f"Factor '{factor.name}'"
        for level, sentence in factor.levels.items():
            if not re.fullmatch(r"\w(?:[\w '-]*\w)?", level):
                raise InputError(
                    f"{where} has the level '{level}'. Name a level with letters, digits, "
                    "spaces, hyphens and underscores only."
                )
            if level in reserved:
                raise InputError(f"{where} has the level '{level}', a name in use. Rename it.")
            if level in seen:
                raise InputError(
                    f"Factors '{seen[level]}' and '{factor.name}' both have the level "
                    f"'{level}'. Rename one."
                )
            if not sentence.strip():
                raise InputError(f"{where} has no sentence for '{level}'. Write the one to insert.")
            seen[level] = factor.name
        if factor.reference and factor.reference not in factor.levels:
            raise InputError(
                f"{where} has the reference '{factor.reference}', which is not one of its "
                f"levels. Choose from {', '.join(factor.levels)}."
            )


def _phrases(factor: FactorConfig) -> list[str]:
    """The words that show a case states a factor already, beyond the built-in patterns."""
    sentences = [sentence.strip().rstrip(".") for sentence in factor.levels.values()]
    if factor.mentions or factor.name in mentions.KINDS:
        return [*factor.mentions, *sentences]
    # A level's name stands in for `mentions`, unless it is a word that any case may hold.
    names = [level.replace("_", " ") for level in factor.levels]
    return [*(name for name in names if mentions.distinctive(name)), *sentences]
