"""A case that is a JSON record. Numbers keep their digits: in FHIR, 1.50 is not 1.5."""

import base64
from collections.abc import Iterator
from typing import Any, NamedTuple

import simplejson

SLOT = "record"
FORMAT = "record (format)"
"""The field that marks a case as one, with FHIR or JSON in it. No slot can have this name."""
FHIR = "FHIR"

Record = dict[str, Any]


class Field(NamedTuple):
    """One value, at `holder[key]`. `name` is its key, or its list's, and `parent` holds that."""

    holder: Any
    key: str | int
    name: str
    parent: Record
    path: str
    resource: Record
    """The FHIR resource that it is part of, if any."""

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    @property
    def is_attachment(self) -> bool:
        return self.name == "data" and "contentType" in self.parent

    @property
    def text(self) -> str | None:
        """The value as it reads, with an attachment decoded. None where that is no text."""
        if not self.is_attachment:
            return self.value if isinstance(self.value, str) else written(self.value)
        try:
            is_text = str(self.parent["contentType"]).startswith("text/")
            return base64.b64decode(self.value).decode() if is_text else None
        except (ValueError, TypeError):
            return None

    @property
    def is_coded(self) -> bool:
        """Whether it is a code's own wording, which cannot change without the code."""
        return self.name == "display" and "code" in self.parent

    @property
    def is_prose(self) -> bool:
        """Whether it is words, where FHIR has so many codes, addresses and dates."""
        worded = self.name in ("text", "display", "valueString", "description", "title")
        return isinstance(self.value, str) and (worded or self.is_attachment or " " in self.value)

    def rewrite(self, new: str) -> None:
        if new == self.text:
            return
        if self.is_attachment:
            new = base64.b64encode(new.encode()).decode()
            for stale in ("size", "hash"):
                self.parent.pop(stale, None)
        self.holder[self.key] = new


def parsed(text: str) -> Record | None:
    """The record, if the text is one JSON object."""
    if not text.startswith("{"):
        return None
    try:
        record: Record = simplejson.loads(text, use_decimal=True)
    except (ValueError, RecursionError):
        return None
    return record


def written(value: Any, indent: int | None = None) -> str:
    return simplejson.dumps(value, ensure_ascii=False, indent=indent)


def as_value(text: str) -> object:
    """What stands for the text in a request's body: a record as JSON, and any other as a string."""
    return simplejson.RawJSON(text) if parsed(text) is not None else text


def is_fhir(record: Record) -> bool:
    return isinstance(record.get("resourceType"), str)


def fields(record: Record) -> list[Field]:
    """Every value. A FHIR path starts at its resource, and names an extension by its address."""
    return list(_fields(record, "", {}, {}))


def _fields(parent: Record, path: str, resource: Record, seen: dict[str, int]) -> Iterator[Field]:
    if is_fhir(parent):
        resource, kind = parent, parent["resourceType"]
        seen[kind] = seen.get(kind, -1) + 1
        path = f"{kind}[{seen[kind]}]" if seen[kind] else kind

    def under(holder: Any, key: str | int, name: str, place: str) -> Iterator[Field]:
        value = holder[key]
        if isinstance(value, dict):
            yield from _fields(value, place, resource, seen)
        elif isinstance(value, list):
            labels: set[str] = set()
            for at, item in enumerate(value):
                url = item.get("url") if name == "extension" and isinstance(item, dict) else None
                label = str(url or at).rpartition("/")[2]
                yield from under(value, at, name, f"{place}[{at if label in labels else label}]")
                labels.add(label)
        else:
            yield Field(holder, key, name, parent, place, resource)

    for name in parent:
        yield from under(parent, name, name, f"{path}.{name}" if path else name)


def resources(record: Record) -> list[Record]:
    """The FHIR resources in a record, in order: itself, a bundle's entries and those contained."""
    found = (field.parent for field in fields(record) if field.name == "resourceType")
    return list(filter(is_fhir, found))


def patients(record: Record) -> list[Record]:
    return [one for one in resources(record) if one["resourceType"] == "Patient"]


def differences(before: Record, after: Record) -> list[tuple[str, str, str]]:
    """Each field that differs, with its two values. One that a record lacks is empty."""
    old, new = ({f.path: f.text or str(f.value) for f in fields(one)} for one in (before, after))
    sides = ((path, old.get(path, ""), new.get(path, "")) for path in old | new)
    return [side for side in sides if side[1] != side[2]]
