"""The garbage collector's settings in Evenhand's own processes. Importing it changes none."""

import atexit
import gc


def spare() -> None:
    """Most objects are the libraries' and last to the end, so seldom search them for garbage.

    That search would take a quarter of a command's start, and most of its exit.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
