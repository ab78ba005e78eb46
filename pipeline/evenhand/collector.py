"""How Evenhand's own processes give memory back. Importing it changes no setting."""

import atexit
import gc
import os


def spare() -> None:
    """Call it before Arrow is loaded.

    Most objects are the libraries' and last to the end, so they are seldom searched for garbage.
    That search would take a quarter of a command's start, and most of its exit.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Arrow's own allocator keeps what it has freed: 200 MB while a large Parquet file is read.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
