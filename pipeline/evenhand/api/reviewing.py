"""People's labels, item by item, and how well a judge agrees with them."""

from evenhand.review import judge_quality as quality
from evenhand.review import sampling, saved, sheets
from evenhand.store.labels import Item

__all__ = ["Item", "quality", "sampling", "saved", "sheets"]
