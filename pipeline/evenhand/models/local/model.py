"""A local model as the runner sees it."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from evenhand.config import ModelConfig
from evenhand.errors import ModelError
from evenhand.models.base import Deliver, Model, Notify
from evenhand.models.local.files import locate, size_in_words
from evenhand.records import Prompt, Reply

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
        if not samples:
            return
        engine = await self._open()
        from evenhand.models.local.engine import Job

        loop = asyncio.get_running_loop()
        results: asyncio.Queue[tuple[int, Reply] | ModelError] = asyncio.Queue()

        def post(result: tuple[int, Reply] | ModelError) -> None:
            # A cancelled run's loop may close while its last pass is still running.
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(results.put_nowait, result)

        job = Job(self._config, prompt, samples, post)
        engine.submit(job)
        try:
            for _ in samples:
                result = await results.get()
                if isinstance(result, ModelError):
                    raise result
                deliver(*result)
        finally:
            job.wanted = False

    async def close(self) -> None:
        self._engine = None

    async def _open(self) -> "Engine":
        async with self._opening:
            if self._engine is None:
                name = self._config.model
                files = await asyncio.to_thread(locate, name)
                if files.missing:
                    size = size_in_words(files.missing)
                    self._notify(f"{name} will be downloaded from Hugging Face, once: {size}.")
                # Read when torch loads. Spinning threads crawl beside any other busy program.
                os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
                from evenhand.models.local.engine import engine_for
                from evenhand.models.local.weights import choose_precision

                self._engine = engine_for(name, files, choose_precision(self._config.precision))
            return self._engine
