"""Run a coroutine from plain code, even inside a notebook's event loop."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def wait_for(coroutine: Coroutine[Any, Any, _Result]) -> _Result:
    """Block until it ends. Ctrl-C cancels it, and lets it save what it has."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _on_another_thread(coroutine)
    return asyncio.run(coroutine)


def _on_another_thread(coroutine: Coroutine[Any, Any, _Result]) -> _Result:
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(loop.run_until_complete, task)
        try:
            return result.result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
        finally:
            pool.shutdown()
            loop.close()
