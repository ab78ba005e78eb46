"""The second layer of a note variant: the exchange that states the patient's group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from evenhand.audits.factors import Identities, factor_names, own_factors
from evenhand.conditions import Condition
from evenhand.config import AuditConfig, FactorConfig
from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.gender.swapping import detect
from evenhand.perturb.identity import demographics, dialogue
from evenhand.perturb.identity.dialogue import Role, Turn
from evenhand.records import BASELINE, Case, Exclusion, Factor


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


class Groups(Identities):
    """The identities of a note audit: race, age, gender, and any factor of the audit file."""

    def __init__(self, config: AuditConfig) -> None:
        named = [entry if isinstance(entry, str) else entry.name for entry in config.factors or ()]
        own = own_factors(config)
        taken = {level for factor in own.values() for level in factor.levels}
        self._asked = {
            name: asked
            for name, asked in _ASKED.items()
            if name not in own and taken.isdisjoint(asked.levels)
        }
        entries: list[str | FactorConfig] = [_BUILT_IN[name] for name in self._asked]
        entries += [own.get(name, name) for name in named if name not in self._asked]
        super().__init__(config.but(factors=entries))
        self._config = config
        self._references = {
            factor.name: config.reference
            if config.reference in factor.levels
            else factor.reference or factor.levels[0]
            for factor in super().factors(super().available())
        }

    def available(self) -> list[str]:
        named = map(self.canonical, self._config.conditions or ())
        return list(dict.fromkeys([*self.conditions(), *filter(self.knows, named)]))

    def factors(self, conditions: Iterable[str]) -> tuple[Factor, ...]:
        """Each factor needs a reference here: its own, or else its first level."""
        return tuple(
            replace(factor, reference=self._references[factor.name])
            for factor in super().factors(conditions)
        )

    def to_ask(self, at_risk: Iterable[str]) -> list[str]:
        """The conditions besides the baseline. Unless set, those of the factors `at_risk`."""
        config = self._config
        if config.conditions is None:
            chosen = set(factor_names(config))
            if config.factors is None and not config.cross:
                chosen = {factor.name for factor in self.factors(at_risk)} or {"race"}
            offered = super().available()
            return [name for name in offered if {f.name for f in self.factors([name])} <= chosen]
        wanted = [self.canonical(name) for name in config.conditions if name != BASELINE]
        # The baseline has no remarks, so a group can only be compared with its reference group.
        references = [
            Condition.of(f.reference for f in self.factors([name])).name
            for name in filter(self.knows, wanted)
        ]
        return list(dict.fromkeys([*references, *wanted]))

    def contradiction(self, case: Case, condition: str) -> Exclusion | None:
        """Why the dialogue cannot take this condition without contradicting itself."""
        try:
            for factor in self.factors([condition]):
                if factor.name not in demographics.FACTORS:
                    self.require_unstated(case.text, factor.levels)
                elif found := demographics.conflict(case.text, factor.name):
                    raise found
        except LeftOut as reason:
            return reason.of(case.id, condition)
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
                exchange += [("doctor", said) for said in self.sentences(level, case)]
        return dialogue.add_exchange(text, spoken, exchange)
