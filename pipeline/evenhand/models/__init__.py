"""The models that answer prompts: an endpoint, the user's own function, or local weights."""

from evenhand.models.address import is_keyless, pinned
from evenhand.models.base import Deliver, Model
from evenhand.models.providers import abilities, build, note, request_key, unsent

__all__ = [
    "Deliver",
    "Model",
    "abilities",
    "build",
    "is_keyless",
    "note",
    "pinned",
    "request_key",
    "unsent",
]
