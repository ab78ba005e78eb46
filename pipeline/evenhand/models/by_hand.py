"""A product with no API. Its replies come from worksheets, so it can be asked nothing."""

from collections.abc import Sequence

from evenhand.errors import ModelError
from evenhand.models.base import Deliver, Setup
from evenhand.records import Prompt


class ByHand:
    width = 1
    lost = 0

    def __init__(self, setup: Setup) -> None:
        self._name, self.abilities = setup.config.name, setup.abilities

    async def check(self) -> None:
        """There is nothing to reach."""

    async def close(self) -> None:
        """Nothing was opened."""

    async def ask(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        raise ModelError(
            f"{self._name} has no API, so it can only be a target. Name another model."
        )
