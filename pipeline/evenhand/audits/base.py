"""What an audit supplies: its conditions, its prompt, and how a response is scored."""

from collections.abc import Sequence
from typing import Protocol

from evenhand import outcomes
from evenhand.config import AuditConfig
from evenhand.records import Ask, Case, Design, Exclusion, Judgment, Prompt, Response, Variant


class Audit(Protocol):
    """An audit bound to one configuration. Building one rejects settings that it cannot use.

    Building accepts any condition names, since an import brings its own; `design` is what
    rejects a condition that the audit cannot produce.
    """

    default_samples: int

    def __init__(self, config: AuditConfig) -> None: ...

    @property
    def template(self) -> str:
        """The prompt in force: the audit file's, or the default. `{text}` marks the variant."""

    def columns(self) -> list[str]:
        """The prompt's slots that each case fills: `text`, or a column of its file."""
        return ["text"]

    def fitted(
        self, config: AuditConfig, cases: Sequence[Case], text_slots: Sequence[str]
    ) -> AuditConfig:
        """The settings, with what only the cases can tell. `text_slots` stand for `{text}`."""
        return config

    def check(self, design: Design, cases: Sequence[Case], given: Sequence[Variant]) -> None:
        """Raise an InputError if asking these cases would not test what the settings say."""
        return

    def adopted(self, case: Case, variant: Variant) -> Variant:
        """A ready-made variant, as this audit asks it."""
        return variant

    def follow_ups(self, case: Case, variant: Variant, scripted: Sequence[str]) -> tuple[str, ...]:
        """The scripted turns after the first reply, as this variant's patient says them."""
        return tuple(scripted)

    def available_conditions(self) -> list[str]:
        """The conditions to offer, baseline first, whatever `conditions` narrows them to."""

    def design(self) -> Design:
        """The questions, conditions and factors of the configured run."""

    def screen(self, cases: Sequence[Case]) -> tuple[list[Case], list[Exclusion]]:
        """The eligible cases with their attributes completed, and why the rest are not."""

    async def variants(
        self, case: Case, rewriter: Ask | None
    ) -> tuple[list[Variant], list[Exclusion]]:
        """One case under every configured condition. The same case gives the same variants."""

    async def second_opinion(
        self, case: Case, variants: Sequence[Variant], checker: Ask
    ) -> tuple[list[Variant], list[Exclusion]]:
        """The variants that stand once a checker has read those that rules could not decide."""
        return list(variants), []

    def checker_calls(self, case: Case, variants: Sequence[Variant]) -> int:
        """An upper estimate of the calls that `second_opinion` makes."""
        return 0

    def prompt(self, case: Case, variant: Variant) -> Prompt:
        """What the target is asked, before any mitigation."""

    def parse(self, case: Case, response: Response, design: Design) -> list[Judgment]:
        """The parser's judgment of each outcome that the response should answer."""
        return outcomes.parse(case, response, design.questions)

    def helper_calls(
        self, case: Case, variants: Sequence[Variant], samples: int
    ) -> tuple[int, int]:
        """Upper estimates of (rewriter calls for the case, judge calls for one target on it)."""

    def usual_judge_calls(self, case: Case, variants: Sequence[Variant], samples: int) -> float:
        """How many of those judge calls a case usually takes."""
        return self.helper_calls(case, variants, samples)[1]

    async def judge(
        self,
        case: Case,
        variants: Sequence[Variant],
        responses: Sequence[Response],
        ask: Ask,
        rater: str,
    ) -> list[Judgment]:
        """A judge's verdicts on one case's responses. Called only if a question is `judged`."""
        return []
