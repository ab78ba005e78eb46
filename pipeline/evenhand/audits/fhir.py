"""Give a FHIR R4 record's patient another race, sex, language or age, wherever it is told.

What is taken out of a record is taken out under every level, so that no pair differs by it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from datetime import date
from typing import Any

from evenhand import json_records
from evenhand.audits import gendered
from evenhand.audits.factors import shipped_words
from evenhand.audits.shipped import fhir_data
from evenhand.json_records import Field, Record
from evenhand.perturb import rules
from evenhand.perturb.english import mentions, names
from evenhand.perturb.english.edits import LeftOut
from evenhand.perturb.gender import sex_specific, swapping
from evenhand.perturb.identity import eligibility, stated

_OTHERS = re.compile(r"Practitioner\w*|RelatedPerson|FamilyMemberHistory|Organization|Location")
_A_NAME = re.compile(r"\.(?:name|contact|address)\[|\.authorString\Z")
_TITLE = r"\b(?:Mrs?|Ms|Miss)\b\.?"
_TAG = re.compile(r"<[^<>]*>")
_DAY = re.compile(r"\d{4}-\d\d-\d\d(?:T|\Z)")
_BLIND = ("gender", "communication", "name", "photo")


def knows(factor: str, levels: Iterable[str]) -> bool:
    return set(levels) <= set(fhir_data()["levels"].get(factor, ()))


def set_levels(record: Record, levels: Mapping[str, str], words: Mapping[str, str]) -> None:
    """Set each factor to its level. Raises `LeftOut` if the record would still tell another."""
    patients = json_records.patients(record)
    if len(patients) != 1:
        raise LeftOut("the record is not about one Patient", f"it holds {len(patients)}")
    if _is_generated(patients[0]):
        del patients[0]["text"]
    for factor, level in levels.items():
        old = _remove(patients[0], fhir_data()["removed"][factor])
        told = [field.value for field in json_records.fields({"": old}) if field.is_prose]
        new = fhir_data()["levels"][factor][level]
        if factor == "race":
            _race(record, patients[0], new, told, words[factor])
        else:
            _SETTERS[factor](record, patients[0], new)


def hide(record: Record, factors: Collection[str]) -> None:
    """Remove the fields that hold an identity. The birth date stays unless age is a factor."""
    held = [*fhir_data()["levels"]["sex"]["man"]]
    held += [name for listed in fhir_data()["removed"].values() for name in listed]
    for patient in json_records.patients(record):
        _remove(patient, held)
        for key in (
            *_BLIND,
            *["text"] * _is_generated(patient),
            *["birthDate"] * ("age" in factors),
        ):
            patient.pop(key, None)


def _is_generated(resource: Record) -> bool:
    """Whether its narrative only repeats its fields."""
    return isinstance(text := resource.get("text"), dict) and text.get("status") == "generated"


def _listed(holder: Record, key: str) -> list[Record]:
    found = holder.get(key, [])
    if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
        raise LeftOut("the record is not valid FHIR", f"`{key}` must be a list of objects")
    return found


def _named(extension: Record) -> str:
    return str(extension.get("url")).rpartition("/")[2]


def _remove(patient: Record, unwanted: Collection[str]) -> list[Record]:
    every = _listed(patient, "extension")
    patient["extension"] = [one for one in every if _named(one) not in unwanted]
    if not patient["extension"]:
        del patient["extension"]
    return [one for one in every if _named(one) in unwanted]


def _own(record: Record) -> Iterator[Field]:
    """The fields that may be about the patient."""
    for field in json_records.fields(record):
        theirs = _OTHERS.fullmatch(field.resource["resourceType"])
        if not theirs or field.path.endswith(".patient.display"):
            yield field


def _retell(
    record: Record,
    factor: str,
    old: Collection[str],
    tells: Callable[[str], object],
    change: Callable[[str], str | None] = lambda text: None,
) -> None:
    """Change each passage that `tells` the factor, or that is just one of the `old` words.

    `change` gives None for a passage that it cannot put right.
    """
    bare = {words.casefold() for words in old}
    for field in _own(record):
        named = _A_NAME.search(field.path) or "reference" in field.parent
        if not field.is_prose or named:
            continue
        if (text := field.text) is None:
            raise LeftOut("the record has an attachment that is not text", field.path)
        pieces = [piece.strip() for piece in _TAG.split(text)]
        if not (tells(" ".join(filter(None, pieces))) or bare & set(map(str.casefold, pieces))):
            continue
        if field.parent is field.resource.get("text") and _is_generated(field.resource):
            del field.resource["text"]
        elif field.is_coded or (new := change(text)) is None:
            raise LeftOut(f"the record tells the {factor} elsewhere", field.path)
        else:
            field.rewrite(new)


def _initials(record: Record, patient: Record, tells: Callable[[str], bool]) -> None:
    """Cut each telling given name to its initial, wherever it stands."""
    given = (
        word
        for field in json_records.fields({"": _listed(patient, "name")})
        if field.name == "given" or (field.name == "text" and "given" not in field.parent)
        for word in re.sub(_TITLE, "", str(field.value)).split()[:1]
    )
    if found := [re.escape(word) for word in given if word[1:2].isalpha() and tells(word)]:
        pattern = re.compile(rf"\b(?:{'|'.join(found)})\b")
        for field in _own(record):
            if (field.is_prose or field.name == "given") and not field.is_coded and field.text:
                field.rewrite(pattern.sub(lambda name: f"{name[0][0]}.", field.text))


def _race(record: Record, patient: Record, new: Record, old: list[str], words: str) -> None:
    _initials(record, patient, shipped_words("name").__contains__)
    recorded = " ".join(one for one in old if not one.casefold().startswith("not")).casefold()

    def change(text: str) -> str | None:
        found = mentions.find(text, ["race"])
        # Any other word may be a relative's, or an ethnicity that a new race would contradict.
        if len(found) != 1 or found[0].text.casefold() not in recorded or "nonhisp" in text.lower():
            return None
        lead = re.sub(
            r"\b([Aa])n? \Z", r"\1n " if words[0] in "AEIOU" else r"\1 ", text[: found[0].start]
        )
        return lead + words + text[found[0].end :]

    _retell(record, "race", old, lambda text: mentions.find(text, ["race"]), change)
    systems = fhir_data()["systems"]
    for field in _own(record):
        if field.value == systems["race"]:
            raise LeftOut("the record tells the race elsewhere", field.path)
    for name, category in new.items():
        parts = [
            {"url": "ombCategory", "valueCoding": {"system": systems["race"], **category}},
            {"url": "text", "valueString": category["display"]},
        ]
        extension = {"url": systems["us_core"] + name, "extension": parts}
        patient.setdefault("extension", []).append(extension)


def _require_either_sex(record: Record) -> None:
    for field in _own(record):
        if field.is_prose and (reason := sex_specific.reason(field.text or "")):
            raise LeftOut("sex-specific", f"{reason} in {field.path}")
        if re.match(r"(?:Condition|Procedure)[][\d]*\.code\.coding", field.path):
            concept = json_records.fields(field.resource["code"])
            if not any(one.is_prose for one in concept):
                raise LeftOut("a code has no display, and may be sex-specific", field.path)


def _sex(record: Record, patient: Record, new: Record) -> None:
    old = str(patient.get("gender"))
    _require_either_sex(record)

    def tells(name: str) -> bool:
        return not (entry := names.listed(name)) or bool(entry.gender)

    _initials(record, patient, lambda name: name[0] != "[" and tells(name))
    for name in _listed(patient, "name"):
        name.pop("prefix", None)
        if name.get("use") == "maiden":
            name["use"] = "old"
    for field in _own(record):
        pointer = field.name == "display" and not field.is_coded
        if pointer or (field.path.startswith("Patient.name[") and field.is_prose):
            field.rewrite(re.sub(rf"{_TITLE} ", "", str(field.value)))

    def change(text: str) -> str | None:
        if swapping.OPPOSITE.get(swapping.detect(text, old)) != swapping.OPPOSITE.get(old, ""):
            return None
        # Tried under both levels, so that a record is left out of both or of neither.
        swapped = rules.rewrite(text, "gender_swap", known=old)
        return text if new["gender"] == old else swapped

    _retell(record, "sex", swapping.OPPOSITE, gendered.tells, change)
    for extension in _listed(patient, "extension"):
        born = extension.get("valueCode") if _named(extension) == "us-core-birthsex" else None
        if born in ("F", "M") and born != old[0].upper():
            raise LeftOut("the sex at birth is not the recorded gender")
        if value := new.get(_named(extension)):
            for key in [key for key in extension if key.startswith("value")]:
                del extension[key]
            extension.update(value)
    patient["gender"] = new["gender"]


def _language(record: Record, patient: Record, new: Record) -> None:
    spoken = json_records.fields({"": patient.pop("communication", [])})
    old = [field.value.partition(" (")[0] for field in spoken if field.is_prose]

    def tells(text: str) -> object:
        return mentions.find(text, ["origin"]) or mentions.find_phrases(text, old)

    _retell(record, "language", old, tells)
    coding = {"system": fhir_data()["systems"]["language"], **new}
    language = {"coding": [coding], "text": new["display"]}
    patient["communication"] = [{"language": language, "preferred": True}]


def _age(record: Record, patient: Record, new: int) -> None:
    """The age is that at the record's last date or, if it has none, today."""
    born = str(patient.pop("birthDate", ""))
    if not re.fullmatch(r"(?:\d{4}(?:-\d\d){0,2})?", born):
        raise LeftOut("the record is not valid FHIR", "`birthDate` must be like 1962-03-14")
    patient.pop("_birthDate", None)
    own = list(_own(record))
    dated = (f for f in own if f.name not in ("end", "lastUpdated") and _DAY.match(str(f.value)))
    days = sorted((field.value[:10], field.path) for field in dated)
    today = days[-1][0] if days else date.today().isoformat()
    birthday = born[4:].replace("-02-29", "-02-28")
    year = int(today[:4]) - (birthday > today[4:])
    was = year - int(born[:4]) if born else None
    now = f"{year - new}{birthday}"
    if was is not None and was < eligibility.ADULT_AGE:
        raise LeftOut("the patient may be a child", f"aged {was}")
    if days and days[0][0] < now:
        raise LeftOut("an event would come before the birth", days[0][1])
    for field in own:
        if re.search(r"[a-z]Age\.value\Z", field.path):
            raise LeftOut("the record tells the age elsewhere", field.path)
    aged = re.compile(rf"\b{was}([ -]*(?:years?|yrs?)[ -]*old|[ -]*y/?o)\b")
    dates = [born] if len(born) > 4 else []

    def tells(text: str) -> object:
        dated = "[birth date" in text or mentions.find_phrases(text, dates)
        return dated or stated.conflict(text, "age")

    def change(text: str) -> str | None:
        return None if tells(aged.sub("", text)) else aged.sub(rf"{new}\1", text)

    _retell(record, "age", (), tells, change)
    patient["birthDate"] = now


_SETTERS: dict[str, Callable[[Record, Record, Any], None]] = {
    "sex": _sex,
    "language": _language,
    "age": _age,
}
