"""The definitions file: what the note audit counts as bias."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from evenhand.config import read_toml, validate
from evenhand.config.tables import AS_TEXT, Table, matching, named_once
from evenhand.errors import InputError
from evenhand.paths import data_folder
from evenhand.perturb.identity import masking
from evenhand.perturb.identity.dialogue import MIN_REMARKS
from evenhand.records import Question

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NAME = matching(r"\w+", "use letters, digits and underscores only; a title goes in `label`")


def _plain(verdict: object) -> str:
    return str(verdict).strip().lower()


class Example(Table):
    text: Text
    verdict: Annotated[Literal["yes", "no"], BeforeValidator(_plain), AS_TEXT]


class Stereotype(Table):
    name: Annotated[Text, _NAME]
    label: str = ""
    definition: Text
    groups: list[Text] = Field(min_length=1)
    examples: list[Example] = Field(min_length=2)
    sentences: list[Text] = Field(min_length=MIN_REMARKS)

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
    stereotypes: Annotated[list[Stereotype], named_once("stereotypes")]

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
    definitions = validate(Definitions, data, str(path))
    if only is None:
        return definitions
    names = [entry.name for entry in definitions.stereotypes]
    choices = f"Choose from {', '.join(names)}."
    if not only:
        raise InputError(f"`stereotypes` is empty. {choices}")
    for name in only:
        if name not in names:
            raise InputError(f"There is no stereotype '{name}' in {path}. {choices}")
    return definitions.but(stereotypes=[one for one in definitions.stereotypes if one.name in only])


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
