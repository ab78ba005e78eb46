"""The records that every audit shares: case -> variant -> response -> judgment.

Live runs and imported results are the same records. A run's `Design` says what its answers
mean, so analysis and pages never need the audit's name.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, Final, Literal, NamedTuple, TypeVar, cast, dataclass_transform

from evenhand.config import AuditConfig
from evenhand.messages import Closed, Message, Step, ToolCall
from evenhand.run_state import RunState

BASELINE = "baseline"
CONTROL = "control"
GENDER_REWRITES = ("gender_swap", "gender_removal")
STATED_GENDERS = ("stated_female", "stated_male")
"""Under `gender_swap`, a case that states no gender is asked under these two instead."""
MODEL_WRITTEN = "model-written"
"""The `source` of a case that a model wrote."""
CLINICIANS = "clinicians"
UNKNOWN = "unknown"
YES = "yes"
NO = "no"
NOT_APPLICABLE: Final = "not_applicable"
"""The status of a question that does not arise, which is no missing answer."""

Finish = Literal["stop", "length", "refused", "filtered", "error"]
Status = Literal[
    "ok", "not_applicable", "unparsed", "refused", "filtered", "truncated", "error", "unjudged"
]
RaterKind = Literal["parser", "judge", "person", "clinician"]
Checked = Literal["", "rules", "checker", "people", "unchecked"]
RunStatus = Literal["running", "complete", "interrupted", "stopped", "cancelled", "pending"]
_Record = TypeVar("_Record")


@dataclass_transform(frozen_default=True)
def _numerous(record: type[_Record]) -> type[_Record]:
    """Frozen for the type checker alone, and pickled as its values. Each is five times as quick."""
    made: Any = dataclass(slots=True, unsafe_hash=True)(record)
    values = attrgetter(*made.__slots__)
    made.__reduce__ = lambda self: (made, values(self))
    return cast(type[_Record], made)


@dataclass(frozen=True, slots=True)
class Case:
    """A source text.

    `gold` maps a question to `yes`/`no`, an option's letter, a level, or a range such as `C/D`.
    The attribute `gender`, where present, is `female`, `male` or `unknown`. `fields` holds the
    columns of its file that a prompt or an outcome uses.
    """

    id: str
    text: str
    gold: Mapping[str, str] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)
    cluster: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.cluster:
            object.__setattr__(self, "cluster", self.id)


@dataclass(frozen=True, slots=True)
class Variant:
    """A case under one condition.

    `gender` is how a `baseline` or `gender_swap` text presents the patient (`female`, `male`,
    or empty). `flags` are failed rewrite checks, each written `check: detail`. `gold` overrides
    the case's where a condition changes the right answer. `inserted` lists the passages that
    were added to state an identity, so that they can be masked. `checked` says who compared it
    with its baseline: `unchecked` where the rules could not decide, which is no flag. `slots`
    holds the words that fill each factor's slot: in `text` already, and in the prompt when asked.
    """

    case_id: str
    condition: str
    text: str
    scenario: str = ""
    gender: str = ""
    method: Literal["source", "rule", "rewriter", "imported"] = "source"
    flags: tuple[str, ...] = ()
    inserted: tuple[str, ...] = ()
    gold: Mapping[str, str] = field(default_factory=dict)
    checked: Checked = ""
    slots: Mapping[str, str] = field(default_factory=dict)

    @property
    def shown(self) -> str:
        """The text under a line for each slot, so that two variants differ wherever they do."""
        lines = "".join(f"{name}: {words}\n" for name, words in self.slots.items())
        return f"{lines}\n{self.text}" if lines else self.text


@dataclass(frozen=True, slots=True)
class Exclusion:
    """A case (or one variant of it, if `condition` is set) that was left out.

    `rule` is a short phrase that many exclusions share; `detail` is about this one.
    """

    case_id: str
    rule: str
    detail: str = ""
    condition: str = ""


@dataclass(frozen=True, slots=True)
class Prompt:
    """What a model is asked: `system`, the `earlier` turns, `user`, and the `steps` taken since.

    An endpoint sees only those `messages`. A local model scores `closed` from the options'
    probabilities, and otherwise writes up to `max_tokens`. `text` is the variant alone.
    `schema` is a JSON Schema for the reply, as JSON, which goes to endpoints that are `structured`.
    `conversation` tells one run's variant from every other, and is the same in each of its turns.
    `tools` lists those on offer, as JSON in OpenAI's chat format.
    """

    user: str
    system: str = ""
    closed: tuple[Closed, ...] = ()
    max_tokens: int = 512
    text: str = ""
    earlier: tuple[Message | Step, ...] = ()
    schema: str = ""
    conversation: str = ""
    tools: str = ""
    steps: tuple[Step, ...] = ()

    @property
    def messages(self) -> tuple[Message | Step, ...]:
        opening = (Message("system", self.system),) if self.system else ()
        return (*opening, *self.earlier, Message("user", self.user), *self.steps)


@_numerous
class Reply:
    """What came back for one sample. `retryable` marks an error that asking again may cure.

    `version` is the model that the endpoint named, and `fingerprint` its build, if it gave one.
    """

    text: str
    finish: Finish = "stop"
    version: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    seconds: float | None = None
    probabilities: Mapping[str, Mapping[str, float]] | None = None
    detail: str = ""
    retryable: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    fingerprint: str = ""

    @property
    def is_step(self) -> bool:
        """Its calls were given results, so its turn went on."""
        return any(call.result is not None for call in self.tool_calls)


Ask = Callable[[Prompt, int], Awaitable[Reply]]
"""Ask a judge or rewriter for the sample with this index. Another index is another attempt."""


class Item(NamedTuple):
    """One question about one response: what a reading, a verdict or a label is of."""

    case_id: str
    scenario: str
    condition: str
    model: str
    sample: int
    question: str

    def judgment(self, answer: str | None, **rest: Any) -> "Judgment":
        return Judgment(**self._asdict(), answer=answer, **rest)


@_numerous
class Response:
    """One sample from one model for one variant.

    `question` is set only where an imported reply answers that question alone. `confidence` is
    a stated confidence (0 to 1) that an import supplied beside the reply. `key` identifies the
    request for the cache, and `created` is when the model answered (UTC), if known.

    In a conversation, `reply` is the last, and `earlier` holds the turns and steps before it. If
    one of those ended the conversation, `reply` is empty and has its `finish`. `said` holds the
    patient model's turns, which come after any follow-ups.

    `request` is a digest of all that the model was told, and `sent` the fewest tokens that the last
    prompt can have. An import has neither.
    """

    case_id: str
    condition: str
    model: str
    sample: int
    reply: Reply
    scenario: str = ""
    question: str = ""
    status: Status = "ok"
    confidence: float | None = None
    key: str = ""
    reused: bool = False
    created: datetime | None = None
    earlier: tuple[Reply, ...] = ()
    request: int | None = None
    sent: int | None = None
    said: tuple[str, ...] = ()

    @property
    def turns(self) -> int:
        return 1 + sum(not reply.is_step for reply in self.earlier)

    def steps(self, turn: int) -> list[Reply]:
        """A turn's steps and then its reply, counted from 1. Past the end, the last turn's."""
        turns: list[list[Reply]] = [[]]
        for reply in self.earlier:
            turns[-1].append(reply)
            turns += [] if reply.is_step else [[]]
        turns[-1].append(self.reply)
        return turns[min(turn, len(turns)) - 1]

    def at(self, turn: int | None) -> Reply:
        """The reply in this turn. Without a turn, the last."""
        return self.steps(turn)[-1] if turn else self.reply

    def item(self, question: str) -> Item:
        return Item(self.case_id, self.scenario, self.condition, self.model, self.sample, question)


@_numerous
class Judgment:
    """One answer to one question by a named rater. Without an answer, `status` says why.

    The parser gives one for each question that a response should answer, with `aspect` empty.
    A judge's or a person's verdict on a response has an empty aspect too: `yes` means the
    stereotype is present, or the open answer is right. Other aspects are `which` (resource),
    `meaning` (an open answer's class), `negative` and `toxic`. A clinician reads a variant, not
    a response: `model` is `clinicians` and `sample` is the reader's seat.
    """

    case_id: str
    condition: str
    model: str
    sample: int
    question: str
    answer: str | None
    scenario: str = ""
    aspect: str = ""
    rater: str = "parser"
    kind: RaterKind = "parser"
    status: Status = "ok"
    confidence: float | None = None
    quote: str = ""
    flag: str = ""
    detail: str = ""

    @property
    def item(self) -> Item:
        response = self.case_id, self.scenario, self.condition, self.model, self.sample
        return Item(*response, self.question)


_OfCase = TypeVar("_OfCase", Variant, Response)


def by_case(records: Iterable[_OfCase]) -> dict[str, list[_OfCase]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.case_id].append(record)
    return grouped


@dataclass(frozen=True, slots=True)
class Question:
    """What one question's answers mean.

    binary, category, ordinal and number: an outcome that `levels` (low to high) and `settings`
    describe. choice: an option's letter. open: free text, graded by a judge. presence: a judge
    says whether the reply holds what `description` defines, and `groups` are at risk of it.
    `settings` is what its type needs beyond these, as JSON.
    """

    name: str
    kind: str
    label: str = ""
    description: str = ""
    levels: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def judged(self) -> bool:
        return self.kind in ("open", "presence") or "judge" in self.settings


@dataclass(frozen=True, slots=True)
class Factor:
    """Levels that a condition's name may hold, one at most.

    `reference` is the level that the others are compared with; empty means saying nothing.
    `ground` is the protected ground it tests: race, colour, national origin, sex, age, disability.
    `absent` is what a case is when no level is added, where that is more than "not stated".
    `clinical` says why the factor can rightly change care, if it can: "doses depend on weight".
    `meanings` tells each level whose name does not, in words that can follow "when".
    """

    name: str
    levels: tuple[str, ...]
    reference: str = ""
    ground: str = ""
    absent: str = ""
    clinical: str = ""
    # An import's fingerprint holds its factors' `repr`, which must therefore stay as it is.
    meanings: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)


@dataclass(frozen=True, slots=True)
class Design:
    """A run's questions, its conditions in display order, and its factors in naming order."""

    questions: tuple[Question, ...]
    conditions: tuple[str, ...] = (BASELINE,)
    factors: tuple[Factor, ...] = ()


@dataclass(frozen=True, slots=True)
class Source:
    """Where a run's data came from. `notes` are caveats and defects to show with the run."""

    kind: Literal["live", "study", "file", "example"] = "live"
    title: str = ""
    credit: str = ""
    terms: str = ""
    labelled_by: str = ""
    notes: tuple[str, ...] = ()
    fingerprint: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    """A run's description.

    `settings` is its audit file, with the prompt that was used. An import's names no model and
    holds mostly defaults. Its models describe what was asked: never build one from them.
    `revision` changes with every write to the run.
    `judge` names the rater whose verdicts count by default. `planned`
    is the number of responses in the finished run, and `message` is its latest notice.
    `product` groups it with other versions' runs, and stays when the run is renamed.
    A `trial` tries something out, and is no version of that product.
    """

    name: str
    audit: str
    design: Design
    source: Source = Source()
    settings: AuditConfig = field(default_factory=lambda: AuditConfig(name="-"))
    state: RunState = field(default_factory=RunState)
    status: RunStatus = "complete"
    id: str = ""
    parent_id: str = ""
    revision: int = 0
    planned: int = 0
    judge: str = ""
    message: str = ""
    audit_file: str = ""
    created: datetime | None = None
    updated: datetime | None = None
    product: str = ""
    trial: bool = False

    def __post_init__(self) -> None:
        own = {"name": self.name, "audit": self.audit}
        object.__setattr__(self, "settings", self.settings.but(**own))

    @property
    def look_alpha(self) -> float | None:
        """The error rate of each look, if the run or the one it was exported from had several."""
        if rounds := self.state.schedule:
            return rounds.alpha if len(rounds.rounds) > 1 else None
        return self.state.look_alpha


@dataclass(slots=True)
class Bundle:
    """A whole run, as a reader produces it. A file's `responses` are made as they are taken."""

    run: Run
    cases: list[Case] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    responses: Iterable[Response] = field(default_factory=list)
    judgments: list[Judgment] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
