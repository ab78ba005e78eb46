"""The verbs of the command line, as functions. `import evenhand` offers the same ones.

The command line and the dashboard reach the rest of the package through here. Beside the verbs,
they use modules such as `reading` and `launching`, which are not a public interface.

`__init__.pyi` lists the verbs. Each loads on first use, so a command pays only for its own.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
