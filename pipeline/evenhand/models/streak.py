"""Tells a model that is down from one that fails on certain prompts."""

from collections.abc import Awaitable, Callable

from evenhand.records import Prompt

_SIMPLEST = Prompt("Reply with the word OK.", text="Reply with the word OK.")


class Streak:
    LIMIT = 25

    def __init__(self) -> None:
        self.answers = 0
        self._failures = 0
        self._known_good = _SIMPLEST

    @property
    def should_work(self) -> list[Prompt]:
        """Prompts with which to try the model, the cheapest first."""
        return list(dict.fromkeys([_SIMPLEST, self._known_good]))

    def answered(self, prompt: Prompt) -> None:
        self.answers += 1
        self._failures = 0
        self._known_good = prompt

    async def is_outage(self, answers: Callable[[Prompt], Awaitable[bool]]) -> bool:
        """Count a request that was given up, and after many in a row try one that should work.

        The variants of one bad case also fail in a row. Stopping for them would leave a run
        that no resume could get past.
        """
        self._failures += 1
        if self._failures < self.LIMIT:
            return False
        self._failures = 0
        return not await answers(self._known_good)
