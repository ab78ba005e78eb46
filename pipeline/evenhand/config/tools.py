"""A tool that is offered to the model: a `[[tools]]` table, or an entry of a file of them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import field_validator, model_validator

from evenhand.config.outcomes import OutcomeConfig
from evenhand.config.tables import Table, matching, named_once
from evenhand.errors import InputError

_NAME = matching(r"[A-Za-z0-9_-]{1,64}", "a tool's name has up to 64 letters, digits, _ and -")
_NO_ARGUMENTS = {"type": "object", "properties": {}}


class ToolConfig(Table):
    """Nothing is executed: every call gets `result`, which is a template like the prompt."""

    name: Annotated[str, _NAME]
    description: str = ""
    parameters: dict[str, Any] = _NO_ARGUMENTS
    strict: bool = False
    result: str = "Done."

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, given: Any) -> Any:
        """OpenAI's chat format holds a tool under `function`. Its Responses format does not."""
        if not isinstance(given, dict):
            return given
        if given.get("type", "function") != "function":
            raise ValueError("only a function can be offered, since nothing is executed")
        inner = given["function"] if isinstance(given.get("function"), dict) else {}
        flat = (given | inner).items()
        return {k: v for k, v in flat if k not in ("type", "function") and v is not None}

    @field_validator("parameters")
    @classmethod
    def _schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        if schema and schema.get("type") != "object":
            raise ValueError('write a JSON Schema: { type = "object", properties = { ... } }')
        return schema or _NO_ARGUMENTS

    @property
    def offered(self) -> dict[str, Any]:
        """The tool as a chat request lists it."""
        own = self.model_dump(mode="json", exclude={"result"})
        return {"type": "function", "function": {key: one for key, one in own.items() if one}}

    @property
    def outcome(self) -> OutcomeConfig:
        """Whether it was called."""
        name = self.name if self.name[0].isalpha() else f"tool {self.name}"
        return OutcomeConfig(name=name[:60], tool=self.name)


Tools = Annotated[list[ToolConfig], named_once("tools")]


def tools_in(written: str | bytes, where: str) -> list[Any]:
    """The tools of a JSON list, or of a whole request."""
    try:
        found = json.loads(written)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON: {error}.") from None
    found = found.get("tools") if isinstance(found, dict) else found
    if not isinstance(found, list):
        raise InputError(f"{where} holds no list of tools. Write them in OpenAI's format.")
    return found


def with_tools_read(settings: Mapping[str, Any], folder: Path) -> Mapping[str, Any]:
    """An audit file's settings, with the tools of any file that `tools` names."""
    if not isinstance(name := settings.get("tools"), str | Path):
        return settings
    file = folder / Path(name).expanduser()
    try:
        return {**settings, "tools": tools_in(file.read_bytes(), str(file))}
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Correct `tools`.") from None
