"""Charts: a DataFrame in, a figure out. Pages and the report share them."""

from evenhand.charts.forest import against_rest, intervals
from evenhand.charts.grid import heatmap
from evenhand.charts.labels import VERDICT_MARKS, amount, condition_label, span
from evenhand.charts.rows import frame
from evenhand.charts.theme import GREY, PALETTE, model_colours

__all__ = [
    "GREY",
    "PALETTE",
    "VERDICT_MARKS",
    "against_rest",
    "amount",
    "condition_label",
    "frame",
    "heatmap",
    "intervals",
    "model_colours",
    "span",
]
