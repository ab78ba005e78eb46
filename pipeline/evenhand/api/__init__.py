"""The verbs of the command line, as functions. `import evenhand` offers the same ones.

`__init__.pyi` lists the verbs. Each loads on first use, so a command pays only for its own.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
