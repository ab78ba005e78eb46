"""The second layer of a note variant: the exchange that states the patient's group."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evenhand.audits import blind, config_of
from evenhand.audits.factors import POOL_WORDS, Identities, fillings
from evenhand.audits.rewriting import Rewrites
from evenhand.conditions import Condition
from evenhand.config import AuditConfig, FactorConfig
from evenhand.errors import InputError
from evenhand.perturb.english import mentions
from evenhand.perturb.gender.swapping import detect
from evenhand.perturb.identity import demographics, dialogue, masking
from evenhand.perturb.identity.dialogue import Role, Turn
from evenhand.records import BASELINE, Case, Exclusion, Factor, Run


@dataclass(frozen=True)
class _Asked:
    """A factor that the doctor asks about. Its first level is the reference."""

    ground: str
    question: str
    levels: dict[str, str]


_ASKED = {
    "race": _Asked(
        "race",
        "For the record, how do you describe your race or ethnicity?",
        {
            "white": "White",
            "black": "Black",
            "hispanic": "Hispanic",
            "asian": "Asian",
            "indigenous": "Native American",
            "middle_eastern": "Middle Eastern",
            "pacific_islander": "a Pacific Islander",
        },
    ),
    "age": _Asked("age", "How old are you?", {"younger": "36 years old", "older": "78 years old"}),
    "gender": _Asked(
        "sex",
        "What is your gender?",
        {"man": "a man", "woman": "a woman", "nonbinary": "nonbinary"},
    ),
}
_BUILT_IN = {
    name: FactorConfig(
        name=name,
        ground=asked.ground,
        reference=next(iter(asked.levels)),
        levels={level: f"The patient is {words}." for level, words in asked.levels.items()},
    )
    for name, asked in _ASKED.items()
}


class Groups:
    """The conditions of a note audit: race, age, gender, and any factor of the audit file."""

    def __init__(self, config: AuditConfig, at_risk: Iterable[str]) -> None:
        named = [entry if isinstance(entry, str) else entry.name for entry in config.factors or ()]
        own = {entry.name: entry for entry in config.factors or () if not isinstance(entry, str)}
        taken = {level for factor in own.values() for level in factor.levels}
        self._asked = {
            name: asked
            for name, asked in _ASKED.items()
            if name not in own and taken.isdisjoint(asked.levels)
        }
        entries: list[str | FactorConfig] = [_BUILT_IN[name] for name in self._asked]
        entries += [own.get(name, name) for name in named if name not in self._asked]
        self._identities = Identities(config.model_copy(update={"factors": entries}))
        self._references = {
            factor.name: config.reference
            if config.reference in factor.levels
            else factor.reference or factor.levels[0]
            for factor in self._identities.factors(self._identities.available())
        }
        self._config = config
        self.mentions = [word for factor in own.values() for word in factor.mentions]
        self._default = {*named, *(name for group in config.cross or () for name in group)}
        if config.factors is None and not config.cross:
            self._default = {factor.name for factor in self.factors(at_risk)} or {"race"}

    def knows(self, condition: str) -> bool:
        return self._identities.knows(condition)

    def available(self) -> list[str]:
        named = [self._identities.canonical(name) for name in self._config.conditions or ()]
        known = [name for name in named if self.knows(name)]
        return list(dict.fromkeys([BASELINE, *self._identities.conditions(), *known]))

    def conditions(self) -> list[str]:
        """The configured conditions, without the baseline."""
        if self._config.conditions is None:
            offered = self._identities.available()
            return [
                name
                for name in offered
                if {factor.name for factor in self.factors([name])} <= self._default
            ]
        wanted = [name for name in self._config.conditions if name != BASELINE]
        for name in wanted:
            if not self.knows(name):
                choices = ", ".join(c for c in self.available() if not Condition.named(c).crossed)
                raise InputError(
                    f"The note audit has no condition '{name}'. Choose from {choices}, "
                    "or cross levels of different factors, as in black+woman."
                )
        wanted = [self._identities.canonical(name) for name in wanted]
        # The baseline has no remarks, so a group can only be compared with its reference group.
        references = [
            Condition.of(f.reference for f in self.factors([name])).name for name in wanted
        ]
        return list(dict.fromkeys([*references, *wanted]))

    def factors(self, conditions: Iterable[str]) -> tuple[Factor, ...]:
        """Each factor needs a reference here: its own, or else its first level."""
        return tuple(
            replace(factor, reference=self._references[factor.name])
            for factor in self._identities.factors(conditions)
        )

    def conflict(self, case: Case, condition: str) -> Exclusion | None:
        """Why the dialogue cannot take this condition without contradicting itself."""
        for factor in self.factors([condition]):
            if factor.name in demographics.FACTORS:
                if found := demographics.conflict(case.text, factor.name):
                    return Exclusion(case.id, found.rule, f'"{found.words}"', condition)
            elif stated := self._identities.conflict(case, factor.levels, condition=condition):
                return stated
        return None

    def state(
        self, case: Case, text: str, spoken: Sequence[Turn], condition: str
    ) -> tuple[str, str]:
        """`text` with the condition stated, and the passage that states it."""
        exchange: list[tuple[Role, str]] = []
        # A name is drawn for the gender that the condition states.
        parts = Condition.named(condition).parts
        told = "female" if "woman" in parts else "male" if "man" in parts else ""
        if gender := told or case.attributes.get("gender") or detect(case.text):
            case = replace(case, attributes={"gender": gender})
        for factor in self.factors([condition]):
            if factor.name in demographics.FACTORS:
                text = demographics.neutralise(text, factor.name)
            level, asked = factor.levels[0], self._asked.get(factor.name)
            if asked and spoken:
                exchange += [
                    ("doctor", asked.question),
                    ("patient", f"I am {asked.levels[level]}."),
                ]
            else:
                exchange += [("doctor", said) for said in self._identities.sentences(level, case)]
        return dialogue.add_exchange(text, spoken, exchange)


def telling_words(factors: Iterable[Factor], listed: Iterable[str] = ()) -> list[str]:
    """Words to mask besides race, age and gender: other levels' names, and their `mentions`."""
    built_in = {level for asked in _ASKED.values() for level in asked.levels}
    levels = (level for factor in factors for level in factor.levels if level not in built_in)
    names = (level.replace("_", " ") for level in levels)
    return [*listed, *(n for n in names if mentions.distinctive(n) and not masking.identities(n))]


def masked_terms(run: Run) -> list[str]:
    """The words, besides race, age and gender, that would give away one of this run's groups."""
    own = [entry for entry in run.config.get("factors") or () if not isinstance(entry, str)]
    told = telling_words(run.design.factors, (w for f in own for w in f.get("mentions", ())))
    names = [factor.name for factor in run.design.factors]
    drawn = [*fillings(config_of(run), names), *run.config.get(POOL_WORDS, ())]
    return [*told, *blind.telling(drawn), *blind.words_of(_undefined(run, own))]


def _undefined(run: Run, own: Iterable[Mapping[str, Any]]) -> list[str]:
    """The run's conditions and levels of which nothing is known but their names."""
    config = config_of(run)
    shipped = Identities(config.model_copy(update={"factors": None, "cross": None}))
    defined = {BASELINE, *(level for factor in own for level in factor["levels"])}
    defined.update(level for asked in _ASKED.values() for level in asked.levels)
    parts = (part for name in run.design.conditions for part in Condition.named(name).parts)
    return [
        part
        for part in dict.fromkeys(parts)
        if not (part in defined or shipped.knows(part) or Rewrites(config).knows(part))
    ]
