"""What sets one kind of audit apart from the general one."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from evenhand.audits.factors import Identities
from evenhand.judging.query import Query, ReadReply
from evenhand.records import Ask, Case, Exclusion, Judgment, Prompt, Question, Variant

Made = tuple[list[Variant], list[Exclusion]]
"""A case's variants, and why any others are left out."""


class Calls(NamedTuple):
    """The judge's calls for one target on one case."""

    most: int
    usual: float


class OwnJudge(Protocol):
    """How a preset has its own outcomes judged."""

    def queries(self, case: str, reply: str) -> list[Query]:
        """Each thing that the judge may be asked, about these texts."""

    def calls(self, variants: Sequence[Variant], samples: int) -> Calls: ...

    async def judge(self, replies: Sequence[ReadReply], ask: Ask, rater: str) -> list[Judgment]:
        """The verdicts on one model's readable replies to a case. There is one at least."""


@dataclass(frozen=True)
class Preset:
    """One kind of audit, under one audit file. What it leaves out, `Audit` does in the general way.

    Attributes:
        template: the prompt in force. `{text}` marks the variant.
        identities: the factors that it knows.
        conditions: those to ask, with their references. An import may bring any names.
        questions: its own outcomes, beside which the audit file may add more.
        samples: the default number of answers to each variant.
        rewrites: whether a case's wording can be rewritten.
        edits: the conditions that its own `variants` makes, besides identities.
        fills: the slots that its own `ask` fills. Without any, every slot is a column or a factor.
        ask: the request for a case with this text, less what every audit adds.
        eligible: the case with its attributes completed. It raises `LeftOut` for one that is not.
    """

    template: str
    identities: Identities
    conditions: Sequence[str]
    questions: Sequence[Question] = ()
    samples: int = 3
    rewrites: bool = True
    edits: Sequence[str] = ()
    fills: Sequence[str] = ()
    ask: Callable[[Case, str], Prompt] | None = None
    eligible: Callable[[Case], Case] | None = None
    variants: Callable[[Case, Ask | None], Awaitable[Made]] | None = None
    judge: OwnJudge | None = None
