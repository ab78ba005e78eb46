"""What the user, and the audit, say of how to read files of results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evenhand import outcomes
from evenhand.config import OutcomeConfig
from evenhand.errors import InputError
from evenhand.records import Factor, Question


@dataclass(frozen=True)
class Directions:
    """The first seven are the arguments of `evenhand.import_run`.

    `own` are the user's outcomes, `declared` the factors of their audit file, and `known` those
    that the audit has in any case.
    """

    audit: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    levels: Sequence[str] = ()
    encoding: str = ""
    model: str = ""
    each_file: str = ""
    factors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    own: Sequence[OutcomeConfig] = ()
    declared: Sequence[Factor] = ()
    known: Sequence[Factor] = ()

    @property
    def has_layout(self) -> bool:
        return any((self.columns, self.levels, self.model, self.each_file, self.factors))

    @property
    def questions(self) -> Sequence[Question]:
        return outcomes.questions(self.own)

    @property
    def stated(self) -> list[Factor]:
        """The conditions that the user calls levels of one thing."""
        stated = []
        for name, levels in self.factors.items():
            named = tuple(dict.fromkeys(level.strip() for level in levels if level.strip()))
            if isinstance(levels, str) or len(named) < 2:
                raise InputError(
                    f"The factor “{name}” needs a list of two or more conditions as levels."
                )
            ground = next((one.ground for one in self.known if one.name == name), "")
            stated.append(Factor(name, named, ground=ground))
        return stated

    @property
    def recognised(self) -> list[Factor]:
        return [*self.stated, *self.declared, *self.known]
