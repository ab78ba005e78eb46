"""Identifiers that have a plain form, and stand-ins for them. This is no de-identification."""

from evenhand.identifiers.forms import NAME, RECORD, Found, find
from evenhand.identifiers.stand_ins import StandIns, alike, is_record_number, scrubbed

__all__ = ["NAME", "RECORD", "Found", "StandIns", "alike", "find", "is_record_number", "scrubbed"]
