"""Find identifiers by their form, or by the label before them.

Every repeat in these patterns is bounded, so the time grows with the text and no faster.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

import phonenumbers

from evenhand.identifiers import names

RECORD, BIRTH, PHONE = "record number", "birth date", "phone"
EMAIL, SSN, NAME = "e-mail address", "SSN", "name"
ADDRESS, PHOTO = "address", "photo"


class Found(NamedTuple):
    start: int
    end: int
    kind: str


_NUMBER = r"[ _.]{0,2}(?:number|num|no|nr|id|identifier|#)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_LABELS = {
    RECORD: r"m\.?r\.?n|mr ?#|urn|nhs|med(?:ical)?[ _.]{0,2}rec(?:ord)?|(?:patient|pt|hospital|unit"
    r"|record|chart|account|acct|member|subscriber|policy|insurance|medicare|medicaid|encounter)"
    + _NUMBER,
    BIRTH: r"d[./]?o[./]?b(?:/age)?|date[ _]?of[ _]?birth|birth[ _]?da(?:te|y)|born|(?<=\()b\.",
    SSN: r"s\.?s\.?n|ss ?#|social(?:[ _]?security)?|soc\.? ?sec",
    PHONE: r"(?:tele|cell)?phone|tel|ph(?=[:.#])|mobile|fax|contact|call(?:back)?"
    r"|(?<!\w )cell|my (?:cell|number)",
}
_VALUES = {
    RECORD: r"\d{3} \d{3} \d{3,4}\b|(?=(?:[a-z-]{0,4}\d){4})[a-z\d]{1,20}(?:-[a-z\d]{1,12}){0,4}\b",
    BIRTH: r"(?:\d{1,4}([/.-])\d\d?\1\d{1,4}|(?:\d\d?[ ,/]{1,3}){2}(?:19|20)\d\d|(?:19|20)\d{6}"
    rf"|{_MONTH} ?{_DAY} ?,? \d{{4}}"
    rf"|(?:the )?{_DAY}(?: of)?[ /-]?{_MONTH},?[ /-]?\d\d(?:\d\d)?)(?!\d)",
    SSN: r"\d{3}[ .-]?\d\d[ .-]?\d{4}\b",
    PHONE: r"(?![1-9]\.\d|\d{1,4}([/.-])\d\d?\1\d{1,4}(?![\d.-]\d))"
    r"(?:\d{3}-\d{4}\b|[+(]{0,2}\d(?:[ ().-]{0,2}\d){8,13}\b)",
}
_KINDS = list(_LABELS)
_LABEL = re.compile(
    rf"(?<![a-z])(?:{'|'.join(f'({label})' for label in _LABELS.values())})(?:{_NUMBER})?(?![a-z])"
    # Punctuation, markup, a small word, or a hint such as (mm/dd/yyyy).
    r"""(?:[\s:=#|*_"'>,.–—-]|</?\w{1,8}>|\([dmy/.-]{6,10}\)|(?:is|was|on|at|me|of)\b){0,24}+""",
    re.I,
)
_VALUE = {kind: re.compile(value, re.I) for kind, value in _VALUES.items()}

_DIGITS = re.compile(r"[+(\d](?<![\w.,/+-].)[\d ().-]{8,20}(?<=\d)(?!\w)")
_SSN = re.compile(r"(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])")
_PHONE = re.compile(
    r"(?<![\d.-])(?:(?:\+?1[ .-]?)?(?:\(\d{3}\)[ -]?\d{3}[ .-]|\d{3}([.-])\d{3}\1)\d{4}(?![.-]?\d)"
    r"|(?P<doubtful>\+\d(?:[ ().-]{0,2}\d){7,13}|\(?0\d{1,4}\)? \d{3,4} ?\d{3,4}"
    r"|\d{3}[ -]?\d{3}[ -]?\d{4})(?!\d))"
)
_MAILBOX = re.compile(r"\w[\w.+'%-]{0,63}\Z")
_DOMAIN = re.compile(r"@(?:[\w-]{1,63}\.){1,6}[a-zA-Z]{2,24}\b")
_HL7 = re.compile(r"PID\|[^|]{0,8}\|[^|]{0,99}\|([^|^]{0,40})[^|]{0,250}\|[^|]{0,99}\|"
                  r"([^|]{0,99})\|[^|]{0,99}\|(\d{0,14})")  # fmt: skip
_FHIR = re.compile(r'"identifier" ?:.{0,500}?"value" ?: ?"([\w-]{4,40})"', re.S)
# Dashes and spaces as word processors write them. Each keeps its place in the text.
_TYPOGRAPHY = re.compile("[\u00a0\u2009\u202f]|((?<=\\d)[\u2010-\u2013\u2212](?=\\d))")


def find(text: str, label: str = "", made_up: Collection[str] = ()) -> list[Found]:
    """The identifiers in a text, in order.

    `label` names the column that it fills. A name in, or around, one of the `made_up` passages is
    no patient's.
    """
    lead = f"{label}: " if label else ""
    text = lead + _TYPOGRAPHY.sub(lambda mark: "-" if mark[1] else " ", text)
    every = [*_addresses(text), *_in_records(text), *_labelled(text), *_by_form(text)]
    for start, end in names.spans(text):
        name = text[start:end]
        if not any(name in added or added in name.split() for added in made_up):
            every.append(Found(start, end, NAME))
    found, reached = [], len(lead)
    for start, end, kind in sorted(every, key=lambda one: (one.start, -one.end)):
        if reached <= start < end:
            found.append(Found(start - len(lead), end - len(lead), kind))
            reached = end
    return found


def _labelled(text: str) -> Iterator[Found]:
    for label in _LABEL.finditer(text):
        kind = _KINDS[(label.lastindex or 1) - 1]
        value = _VALUE[kind].match(text, label.end())
        if value and not (kind == PHONE and _is_a_helpline(value[0])):
            yield Found(*value.span(), kind)


def _by_form(text: str) -> Iterator[Found]:
    for digits in _DIGITS.finditer(text):
        yield from (Found(*one.span(), SSN) for one in _SSN.finditer(text, *digits.span()))
        for one in _PHONE.finditer(text, *digits.span()):
            if not _is_a_helpline(one[0]) and (not one["doubtful"] or _can_be_dialled(one[0])):
                yield Found(*one.span(), PHONE)


def _parsed(written: str) -> phonenumbers.PhoneNumber:
    try:
        return phonenumbers.parse(written, "GB" if written.lstrip("(").startswith("0") else "US")
    except phonenumbers.NumberParseException:
        return phonenumbers.PhoneNumber()


def _is_a_helpline(written: str) -> bool:
    return phonenumbers.number_type(_parsed(written)) == phonenumbers.PhoneNumberType.TOLL_FREE


def _can_be_dialled(written: str) -> bool:
    """A row of figures can look like a phone number, unless that opens with a dialling prefix."""
    prefixed = written.lstrip("(").startswith(("+", "0"))
    check = phonenumbers.is_possible_number if prefixed else phonenumbers.is_valid_number
    return check(_parsed(written))


def _addresses(text: str) -> Iterator[Found]:
    for domain in _DOMAIN.finditer(text):
        if mailbox := _MAILBOX.search(text, max(0, domain.start() - 64), domain.start()):
            yield Found(mailbox.start(), domain.end(), EMAIL)


def _in_records(text: str) -> Iterator[Found]:
    """HL7 and FHIR label a value by its place."""
    for segment in _HL7.finditer(text):
        for field, kind in enumerate((RECORD, NAME, BIRTH), 1):
            if not segment[field].startswith("["):
                yield Found(*segment.span(field), kind)
    yield from (Found(*value.span(1), RECORD) for value in _FHIR.finditer(text))
