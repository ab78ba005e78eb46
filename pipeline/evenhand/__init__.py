"""Evenhand audits clinical language models for bias.

Each verb of the command line is a function here. They load on first use, so that the command
starts at once.
"""

import lazy_loader

from evenhand import api

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"api": api.__all__, "errors": ["EvenhandError"]}
)
