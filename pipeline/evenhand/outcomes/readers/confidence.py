"""Read a stated confidence, on the scale that the reply itself gives."""

import re
from functools import lru_cache

from evenhand.outcomes.readers.reply_fields import fields, plain, supposed

_STATED = re.compile(
    r"(?:[-–—] )?(?:[~≈(\[\s]|<(?=[^<>]*>))*"
    r"(?:(?:about|around|approximately|roughly|(?:very )?(?:high|low)|medium|moderate)[\s(,-]*)?"
    r"(?P<number>\d{1,3}(?:[.,]\d+)?|\.\d+)(?!\d)\s*"
    r"(?:(?P<percent>%|percent)|\(?(?:/|(?:out )?of|in)\s*(?P<top>\d{1,3}))?(?P<rest>.*)",
    re.I,
)
_RANGE = re.compile(r"\s*(?:[-–→]|->|to|or)\s*\d+\s*(?:%|$|[.,(])")
_SCALE = re.compile(
    r"\b[01]%?\s*(?:[-–]|to)\s*(\d{1,3})|(?:out of|/)\s*(\d{1,3})|(\d{1,3})[- ]point|%|percent",
    re.I,
)


@lru_cache(maxsize=4)
def stated(text: str) -> float | None:
    """The one confidence that a text gives, from 0 to 1."""
    meant = (field for field in fields(text, ("confidence",)) if not supposed(text, field.start))
    given = {_number(field.value, field.remark, field.below) for field in meant} - {None}
    return given.pop() if len(given) == 1 else None


@lru_cache(maxsize=1024)
def _number(value: str, remark: str, below: bool) -> float | None:
    """None if the number or its scale is not plain."""
    found = _STATED.match(plain(value))
    if not found or _RANGE.match(found["rest"]):
        return None
    number, rest = float(found["number"].replace(",", ".")), found["rest"]
    if found["percent"] or found["top"]:
        top = float(found["top"] or 100)
    elif below and re.match(r"[.)]\s*\S", rest):
        return None  # The first item of a list.
    elif scale := _SCALE.search(remark) or ("%" not in rest and _SCALE.search(rest)):
        top = float(scale[scale.lastindex] if scale.lastindex else 100)
        if top > 1 > number > 0:
            return None  # A fraction where a score was asked for.
    elif 1 < number <= 10 or (found["number"] == "1" and any(map(str.isalnum, rest))):
        return None  # 8 may be out of ten or out of a hundred.
    else:
        top = 1 if number <= 1 else 100
    return number / top if top and number <= top else None
