"""Identifiers that have a plain form, and stand-ins for them. This is no de-identification."""

from evenhand.identifiers.forms import RECORD, find
from evenhand.identifiers.in_records import is_record_number, values
from evenhand.identifiers.stand_ins import StandIns, alike, scrubbed

__all__ = ["RECORD", "StandIns", "alike", "find", "is_record_number", "scrubbed", "values"]
