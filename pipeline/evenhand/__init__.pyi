from .api import *  # noqa: F403
from .errors import EvenhandError as EvenhandError
