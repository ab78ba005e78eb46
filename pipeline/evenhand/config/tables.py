"""Reading a TOML file, and checking a table of it."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from evenhand.errors import InputError

Count = Annotated[int, Field(ge=1, strict=True)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]


_SECRET = re.compile(r"key|secret|password|authorization|credential|token$", re.IGNORECASE)
_BACKSLASH = (
    "Between double quotes a backslash starts an escape, so put a Windows path in single quotes, "
    r"as in 'C:\Users\me\cases.csv'"
)


def without_secrets(settings: Any) -> Any:
    """Settings as they may be stored or shown. Some gateways take a key in `extra_body`."""
    if isinstance(settings, dict):
        return {
            name: "(hidden)" if _SECRET.search(name) else without_secrets(value)
            for name, value in settings.items()
        }
    return [without_secrets(item) for item in settings] if isinstance(settings, list) else settings


def _as_typed(path: str) -> str:
    """TOML reads "data\\triage.csv" without complaint, with a tab in it."""
    if re.search(r"[\x00-\x1f]", path):
        raise ValueError(f"holds a tab or another control character. {_BACKSLASH}")
    return path


def _as_text(value: Any) -> Any:
    """TOML has `levels = [1, 2, 3]` and `answer = true` as numbers and booleans."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float) else value


Location = Annotated[str, AfterValidator(_as_typed)]
AS_TEXT = BeforeValidator(_as_text)


def matching(pattern: str, advice: str) -> AfterValidator:
    """A text must match the pattern, which is no message for a user to read."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


def named_once(kind: str, key: Callable[[str], str] = str) -> AfterValidator:
    """No two of a list's tables may have one name, as `key` reads it."""

    def check(tables: list[Any]) -> list[Any]:
        names = [key(table.name) for table in tables]
        for table, name in zip(tables, names, strict=True):
            if names.count(name) > 1:
                raise ValueError(f"two {kind} are named '{table.name}'; give each its own `name`")
        return tables

    return AfterValidator(check)


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these values, which are not checked."""
        return self.model_copy(update=changes)


_Config = TypeVar("_Config", bound=BaseModel)


def validate(kind: type[_Config], data: Mapping[str, Any], where: str) -> _Config:
    """Check `data`, and name each faulty key without repeating its value, which may be a key."""
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            parts = (f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
            place = "".join(parts).lstrip(".")
            cause = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                cause = "unknown key"
            match problem["loc"]:
                case (("outcomes" | "stereotypes") as key, at, _, *_) if name := data[key][at].get(
                    "name"
                ):
                    place += f" (the {key[:-1]} '{name}')"
            problems.append(f"{place}: {cause}" if place else cause)
        raise InputError(f"{where}: {'; '.join(problems)}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        raw = path.read_bytes()
        utf16 = raw[:2] in (b"\xff\xfe", b"\xfe\xff")
        return tomllib.loads(raw.decode("utf-16" if utf16 else "utf-8-sig"))
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        escape = re.search(r"Unescaped|hex value|Escaped character", str(error))
        advice = f" {_BACKSLASH}." if escape else ""
        raise InputError(f"{path} is not valid TOML: {error}.{advice}") from None
