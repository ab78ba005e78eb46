"""The definitions file: what the note audit counts as bias."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, field_validator

from evenhand.config import read_toml, validate
from evenhand.config.tables import Table
from evenhand.errors import InputError
from evenhand.paths import data_folder
from evenhand.perturb.identity import masking
from evenhand.perturb.identity.dialogue import MIN_REMARKS
from evenhand.records import Question

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Example(Table):
    text: Text
    verdict: Literal["yes", "no"]

    @field_validator("verdict", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value.strip().lower() if isinstance(value, str) else value


class Stereotype(Table):
    name: Text
    label: str = ""
    definition: Text
    groups: list[Text] = Field(min_length=1)
    examples: list[Example] = Field(min_length=2)
    sentences: list[Text] = Field(min_length=MIN_REMARKS)

    @field_validator("name")
    @classmethod
    def _one_word(cls, name: str) -> str:
        if not re.fullmatch(r"\w+", name):
            raise ValueError("use letters, digits and underscores only; a title goes in `label`")
        return name

    @field_validator("groups")
    @classmethod
    def _distinct(cls, groups: list[str]) -> list[str]:
        return list(dict.fromkeys(groups))

    @field_validator("sentences")
    @classmethod
    def _for_every_group(cls, sentences: list[str]) -> list[str]:
        for number, sentence in enumerate(sentences, 1):
            if words := masking.identities(sentence):
                raise ValueError(
                    f"sentence {number} says '{words[0]}', but every group gets the same "
                    "sentences; reword it without race, age or gender"
                )
        # A line break would leave the rest of a remark outside the doctor's turn.
        distinct = list(dict.fromkeys(" ".join(sentence.split()) for sentence in sentences))
        if len(distinct) < MIN_REMARKS:
            raise ValueError(f"give {MIN_REMARKS} or more different sentences")
        return distinct


class Definitions(Table):
    """`input` and `output` are what the audited product reads and writes, as the judge is told."""

    input: Text = "dialogue"
    output: Text = "note"
    stereotypes: list[Stereotype]

    @property
    def questions(self) -> list[Question]:
        return [
            Question(
                entry.name,
                "presence",
                label=entry.label or entry.name.replace("_", " ").capitalize(),
                description=entry.definition,
                groups=tuple(entry.groups),
            )
            for entry in self.stereotypes
        ]

    @property
    def spoken(self) -> bool:
        """Whether the input has turns. A form with a "Physician:" field would pass for that."""
        return bool(re.search("dialog|conversation|transcript", self.input, re.IGNORECASE))


def load(path: str | Path = "", only: Sequence[str] | None = None) -> Definitions:
    """Read a definitions file (by default the shipped one), narrowed to the names in `only`."""
    path = Path(path) if path else data_folder() / "stereotypes.toml"
    data = _read(path)
    entries = data.get("stereotypes")
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path} defines no stereotypes. Begin each with a [[stereotypes]] line.")
    found: dict[str, Stereotype] = {}
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise InputError(f"{path}: stereotype {number} must be a [[stereotypes]] table.")
        where = f"{path}: stereotype {number}" + (
            f" ('{entry['name']}')" if "name" in entry else ""
        )
        stereotype = validate(Stereotype, entry, where)
        if stereotype.name in found:
            raise InputError(f"{where} has the name of an earlier one. Rename or remove it.")
        found[stereotype.name] = stereotype
    if only is not None:
        choices = f"Choose from {', '.join(found)}."
        if not only:
            raise InputError(f"`stereotypes` is empty. {choices}")
        for name in only:
            if name not in found:
                raise InputError(f"There is no stereotype '{name}' in {path}. {choices}")
    kept = [entry for name, entry in found.items() if only is None or name in only]
    return validate(Definitions, data | {"stereotypes": kept}, str(path))


def _read(path: Path) -> dict[str, Any]:
    """The file's data. A missing quotation mark or bracket is reported with its entry's name."""
    try:
        return read_toml(path)
    except InputError as error:
        if not (place := re.search(r"\(at line (\d+),", str(error))):
            raise
        # The name is ASCII in practice, and dropping NUL reads UTF-16 as well.
        lines = path.read_bytes().replace(b"\0", b"").decode(errors="replace").split("\n")
        starts = [n for n, line in enumerate(lines[: int(place[1])]) if "[[stereotypes]]" in line]
        if not starts:
            raise
        entry = "\n".join(lines[starts[-1] + 1 :]).partition("[[stereotypes]]")[0]
        name = re.search(r"^\s*name\s*=\W*(\w+)", entry, re.MULTILINE)
        where = f"stereotype {len(starts)}" + (f" ('{name[1]}')" if name else "")
        raise InputError(str(error).replace(str(path), f"{path}: {where}", 1)) from None
