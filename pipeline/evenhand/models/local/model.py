"""A local model as the runner sees it."""

import asyncio
import os
from collections.abc import Sequence
from concurrent.futures import Future
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.config import ModelConfig
from evenhand.models.base import Deliver, Model, all_of
from evenhand.models.local.files import locate, size_in_words
from evenhand.records import Prompt, Reply
from evenhand.waiting import Notify

if TYPE_CHECKING:
    from evenhand.models.local.engine import Engine

_WIDTH = 32


class LocalModel(Model):
    """Scores closed questions from their options' probabilities, and writes the rest in batches."""

    def __init__(self, config: ModelConfig, notify: Notify, folder: Path | None) -> None:
        super().__init__(config, notify, folder)
        self.width = _WIDTH
        self._engine: Engine | None = None
        self._opening = asyncio.Lock()

    async def check(self) -> None:
        await self._open()

    async def ask(self, prompt: Prompt, samples: Sequence[int], deliver: Deliver) -> None:
        async def pass_on(sample: int, reply: Future[Reply]) -> None:
            deliver(sample, await asyncio.wrap_future(reply))

        engine = await self._open()
        await all_of(starmap(pass_on, engine.submit(self.config, prompt, samples).items()))

    async def close(self) -> None:
        self._engine = None

    async def _open(self) -> "Engine":
        async with self._opening:
            if self._engine is None:
                name = self.config.model
                files = await asyncio.to_thread(locate, name)
                if files.missing:
                    size = size_in_words(files.missing)
                    self._notify(f"{name} will be downloaded from Hugging Face, once: {size}.")
                # Read when torch loads. Spinning threads crawl beside any other busy program.
                os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
                from evenhand.models.local.engine import engine_for
                from evenhand.models.local.weights import choose_precision

                self._engine = engine_for(name, files, choose_precision(self.config.precision))
            return self._engine
