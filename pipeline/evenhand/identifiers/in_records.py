"""Identifiers in a JSON record, found field by field, so that stand-ins leave it whole."""

import re
from collections.abc import Collection, Iterator

from evenhand import json_records
from evenhand.identifiers.forms import ADDRESS, BIRTH, EMAIL, NAME, PHONE, PHOTO, RECORD, SSN, find
from evenhand.json_records import Field

NEW_ID = "00000000-0000-4000-8000-"
"""Opens the stand-in for a resource's id, which FHIR may also need as a UUID."""

_PEOPLE = ("Patient", "RelatedPerson", "Person")
_IN_A_PERSON = {
    NAME: r"\.name(?:\[\d+\])?\.(?:family|given\[\d+\]|text)|MaidenName\]\.valueString",
    BIRTH: r"\.birthDate|birthTime\]\.valueDateTime",
    PHONE: r"\.telecom\[\d+\]\.value",
    ADDRESS: r"\.address(?:\[\d+\])?\.(?:line\[\d+\]|text|postalCode)|\[geolocation\].*Decimal",
    PHOTO: r"\.photo\[\d+\]\.(?:data|url)",
}
_NUMBER = re.compile(r"(?:[iI]dentifier(?:\[\d+\])?\.value|\.subscriberId)\Z")
_NO_PATIENTS = ("Practitioner", "PractitionerRole", "Organization", "Location", "Medication")
_POINTS_AT_THEM = re.compile(r"\.(?:subject|patient|beneficiary|subscriber)\.display\Z")


def is_record_number(case_id: str) -> bool:
    """Whether an id may be a patient's number, and not just a row's."""
    return sum(map(str.isdigit, case_id)) >= 5


def kind_of(field: Field) -> str:
    """The identifier that FHIR keeps in this field, if it holds one and no stand-in."""
    kind, value = field.resource.get("resourceType"), str(field.value)
    if kind in _NO_PATIENTS or value.startswith(("[", NEW_ID)) or not field.value:
        return ""
    if _NUMBER.search(field.path):
        return SSN if str(field.parent.get("system")).endswith("us-ssn") else RECORD
    if kind not in _PEOPLE:
        return ""
    if field.name == "id" and field.parent is field.resource:
        return RECORD if is_record_number(value) else ""
    found = next((k for k, at in _IN_A_PERSON.items() if re.search(rf"(?:{at})\Z", field.path)), "")
    if found == BIRTH and len(value) == 4:
        return ""
    return EMAIL if found == PHONE and "@" in value else found


def label_of(field: Field) -> str | None:
    """The label under which a field is searched as any text is, or None if it is not."""
    if not field.resource:
        # As JSON has it, where a `name` is more often a drug's or a test's.
        return f'"{field.name}"'
    if not field.is_prose or field.is_coded or field.resource["resourceType"] in _NO_PATIENTS:
        return None
    return "Patient name" if _POINTS_AT_THEM.search(field.path) else ""


def values(
    text: str, label: str = "", made_up: Collection[str] = ()
) -> Iterator[tuple[str, str, str]]:
    """Each identifier in a text or a record: its kind, how it is written, and its line or field."""
    if (record := json_records.parsed(text)) is None:
        line, counted = 1, 0
        for start, end, kind in find(text, label, made_up):
            line, counted = line + text.count("\n", counted, start), start
            yield kind, text[start:end], f"line {line}"
        return
    for field in json_records.fields(record):
        if kind := kind_of(field):
            if str(field.value) not in made_up:
                yield kind, str(field.value), field.path
        elif (own := label_of(field)) is not None and (said := field.text):
            yield from ((k, said[a:b], field.path) for a, b, k in find(said, own, made_up))
