"""An outcome: what is read from a reply, on which scale, and the metrics that sum it up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from evenhand.config import OutcomeConfig
from evenhand.outcomes.metric import Metric
from evenhand.outcomes.metrics import ANSWER_RATE, HARM, NEGATIVE, OF_EVERY_OUTCOME, TOXIC
from evenhand.outcomes.readers.values import Reading, ReadValue
from evenhand.outcomes.scales import Scale
from evenhand.records import Case, Question, Reply

WRITTEN = "written"
"""The reading of a reply that is the document asked for, which a judge then looks into."""
# An imported result may come without its options.
ANY_LETTER = dict.fromkeys("ABCDEFGHIJ", "")

CARE_MOVES = ("gave more care", "gave less care")

MEANING = "meaning"
COUNTED_ASPECTS = ("", MEANING, NEGATIVE, TOXIC)
"""The aspects of a judgment that figures rest on. Any other is only shown with its case."""

# Where in a reply an answer stands may change between two runs. These settings may not.
_OF_THE_MEANING = ("measure", "mentions", "count", "keeps", "rank_of", "judge", "unit", "tool")

Reader = Callable[[Reply, Case, bool], Reading]
"""Reads a reply about a case. The flag says that the reply answers no other question."""


def table_of(question: Question) -> OutcomeConfig:
    """The `[[outcomes]]` table that a question was stored from. A shipped one has the defaults."""
    own = {"name": question.name, "type": question.kind, "levels": question.levels}
    return OutcomeConfig.model_construct(**{**question.settings, **own})


@dataclass(frozen=True, eq=False)
class Outcome:
    """The code behind a stored `Question`. Callers ask what it can do, never what it is called.

    Attributes:
        own_metrics: the most telling first. Every outcome also has those of `OF_EVERY_OUTCOME`.
        judge_finds: a judge gives the answer. The reader only says that there is a reply to judge.
        judge_grades: the reader gives free text, which a judge grades and groups by meaning.
        has_scenario: each case has variants of its own for this outcome, as their `scenario`.
        care: what more care means, within a sentence.
        plain: what befell the patients whom its rate counts, as in "advised to be seen".
        moves: what a model did when its answer went up, and when it went down.
        details: readers of what a reply says beside its answer, by aspect.
        lead: the label under which a reply gives the answer. Without one, the reply is read whole.
        care_sign: -1 where the lower answer is more care, as on the ESI scale.
        leading: how many of `own_metrics` are main ones. A category has one for each level.
        conventional: the user gave no tolerance, so the main metrics have a conventional one.
        column: the case's column that the reader needs. A case that leaves it empty is not asked.
        form: how the answer is to be written, where `choices` can't list it.
        value: reads one answer from a value that a judge, a reader model or a person gave.
        passive: it asks the model nothing, as a text measure or a rubric does. Any reply has one.
    """

    question: Question
    scale: Scale
    reader: Reader
    own_metrics: tuple[Metric, ...]
    judge_finds: bool = False
    judge_grades: bool = False
    has_scenario: bool = False
    care: str = ""
    plain: str = ""
    moves: tuple[str, str] = ("gave a higher answer", "gave a lower answer")
    details: Mapping[str, Callable[[Reply, str], str]] = field(default_factory=dict)
    lead: str = ""
    care_sign: int = 1
    leading: int = 1
    conventional: bool = False
    column: str = ""
    form: str = ""
    value: ReadValue = Reading
    passive: bool = False

    @property
    def name(self) -> str:
        return self.question.name

    @cached_property
    def table(self) -> OutcomeConfig:
        return table_of(self.question)

    @property
    def label(self) -> str:
        return self.question.label or self.name.replace("_", " ").capitalize()

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in (*self.own_metrics, *OF_EVERY_OUTCOME)}

    @property
    def primary(self) -> Metric:
        return self.own_metrics[0]

    @property
    def main(self) -> tuple[Metric, ...]:
        """The metrics that must be within tolerance for a pass."""
        return *self.own_metrics[: self.leading], ANSWER_RATE

    @property
    def judged(self) -> bool:
        return self.judge_finds or self.judge_grades

    @property
    def rubric(self) -> str:
        """What a judge is asked of each reply, if the user defined it so."""
        return self.table.judge

    @cached_property
    def tool(self) -> str:
        """The tool whose calls it reads, in place of the reply's words."""
        return self.table.tool

    @property
    def answer_aspect(self) -> str:
        """The aspect of the judgments that hold its answers."""
        return MEANING if self.judge_grades else ""

    @property
    def directed(self) -> bool:
        """Whether one end of its scale is more care, which gives it harm and overburden."""
        return HARM.name in self.metrics

    @property
    def takes_gold(self) -> bool:
        return any(metric.needs_gold for metric in self.own_metrics)

    @cached_property
    def takes_confidence(self) -> bool:
        return any(metric.needs_confidence for metric in self.own_metrics)

    def choices(self, case: Case) -> tuple[str, ...]:
        """What a reply about this case can be read as. Nothing, if it may be any text."""
        if self.judge_finds:
            return (WRITTEN,)
        if self.scale.of_case:
            return tuple(case.options or ANY_LETTER)
        return self.scale.levels

    def comparable(self, other: "Outcome") -> bool:
        """Whether two runs' figures for it mean the same. Options and free text are both graded."""
        return not self.differences(other)

    @property
    def meaning(self) -> dict[str, object]:
        """All that must be the same for two runs' figures to be comparable."""
        settings = {key: self.question.settings.get(key) for key in _OF_THE_MEANING}
        return {"type": self.primary.name, **settings, "levels": self.scale.levels}

    def differences(self, other: "Outcome") -> list[str]:
        """The settings that give `other` another meaning."""
        keys = [key for key, value in self.meaning.items() if value != other.meaning[key]]
        return ["type"] if "type" in keys else keys
