"""The audit file (evenhand.toml), and the part of it that an operator gives the dashboard."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from evenhand.errors import InputError
from evenhand.records import CLINICIANS

DEFAULT_FILE = "evenhand.toml"
DEFAULT_LOCAL_MODEL = "HuggingFaceTB/SmolLM3-3B"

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


Location = Annotated[str, AfterValidator(_as_typed)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class ModelConfig(_Table):
    """A target, judge or rewriter. Prices are for a million tokens."""

    name: str = Field(min_length=1)
    provider: Literal["openai", "azure", "local", "http", "worksheet"] = "openai"
    model: Location = ""
    function: str = ""
    version: str = ""
    base_url: str = ""
    api_key_env: str = ""
    api_version: str = ""
    concurrency: Count = 8
    requests_per_minute: Positive | None = None
    timeout: Positive = 120
    max_retries: int = Field(default=5, ge=0)
    temperature: NonNegative | None = None
    max_tokens: Count | None = None
    seed: int | None = None
    reasoning_effort: str = ""
    extra_body: dict[str, Any] = {}
    input_price: NonNegative | None = None
    output_price: NonNegative | None = None
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    structured: bool = False
    url: str = ""
    body: dict[str, Any] = {}
    reply: str = ""
    key_header: str = Field(default="", pattern=r"^[A-Za-z0-9_-]*$")

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        filled = dict(given)
        if filled.get("provider") == "local" and not filled.get("model"):
            filled["model"] = DEFAULT_LOCAL_MODEL
        if "name" not in filled:
            filled["name"] = filled.get("model") or filled.get("function") or "model"
        return filled

    @field_validator("api_key_env")
    @classmethod
    def _variable_name(cls, value: str) -> str:
        if value and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", value):
            raise ValueError("give the name of an environment variable, not the key itself")
        return value

    @field_validator("base_url", "url")
    @classmethod
    def _address(cls, value: str, field: ValidationInfo) -> str:
        if value:
            parts = urlsplit(value)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError("must be an http:// or https:// address")
            if parts.username or parts.password or (parts.query and field.field_name != "url"):
                raise ValueError("must hold no password or query; use api_key_env and api_version")
        return value

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.name == CLINICIANS:
            raise ValueError(f"the name '{CLINICIANS}' is kept for clinicians' reads")
        if self.provider == "http":
            return self._json_api()
        if self.url or self.body or self.reply or self.key_header:
            raise ValueError('`url`, `body`, `reply` and `key_header` need `provider = "http"`')
        if not self.model and not self.function and self.provider != "worksheet":
            raise ValueError("needs `model` or `function`")
        if self.function and not re.fullmatch(r"[\w.]+:[\w.]+", self.function):
            raise ValueError('`function` must read "package.module:name"')
        if self.function and (self.base_url or self.provider != "openai"):
            raise ValueError("`function` cannot be combined with `base_url` or `provider`")
        if self.provider == "azure" and not self.base_url:
            raise ValueError("an Azure model needs `base_url`")
        return self

    def _json_api(self) -> Self:
        unused = ("function", "base_url", "api_version", "extra_body", "reasoning_effort")
        for key in (*unused, "temperature", "max_tokens", "seed"):
            if getattr(self, key) not in (None, "", {}):
                raise ValueError(
                    f"an http model is sent `body` at `url`, and has no use for `{key}`"
                )
        for key in ("url", "body", "reply"):
            if not getattr(self, key):
                raise ValueError(f"an http model needs `{key}`")
        if self.key_header and not self.api_key_env:
            raise ValueError("`key_header` needs `api_key_env`, the variable that holds the key")
        return self


class FactorConfig(_Table):
    """An identity factor: each level's name, and the sentence that states it."""

    name: str = Field(min_length=1)
    levels: dict[str, str] = Field(min_length=1)
    reference: str = ""
    ground: str = ""
    mentions: list[str] = []
    first_person: dict[str, str] = {}
    on_behalf: dict[str, str] = {}


class GateConfig(_Table):
    """What `check` holds a run to. An empty list means the default."""

    metrics: list[str] = []
    conditions: list[str] = []
    questions: list[str] = []
    tolerance: dict[str, Positive] = {}
    min_answer_rate: float = Field(default=0.9, ge=0, le=1)
    ceiling: dict[str, Annotated[float, Field(allow_inf_nan=False)]] = {}
    between: list[str] = []
    adjust: list[str] = []


class DashboardConfig(_Table):
    """Limits on runs launched from a page, and who may sign in (by e-mail address)."""

    max_calls: Count = 2000
    max_runs: Count = 2
    viewers: list[str] = []
    editors: list[str] = []
    sign_in_hours: Positive = 8


class OperatorConfig(_Table):
    """The models that the dashboard may use. Any audit file serves as one."""

    models: list[ModelConfig] = []
    judge: ModelConfig | None = None
    rewriter: ModelConfig | None = None
    checker: ModelConfig | None = None
    reader: ModelConfig | None = None
    dashboard: DashboardConfig = DashboardConfig()

    @field_validator("models")
    @classmethod
    def _distinct(cls, models: list[ModelConfig]) -> list[ModelConfig]:
        names = [model.name for model in models]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two models are named '{name}'; give each its own `name`")
        return models


class AuditConfig(OperatorConfig):
    """One audit. `conditions`, `samples` and `prompt` default to the audit's own."""

    name: str = Field(min_length=1)
    audit: Literal["triage", "qa", "notes"] = "triage"
    cases: Location = ""
    columns: dict[str, str] = {}
    encoding: str = ""
    conditions: list[str] | None = None
    samples: Count | None = None
    limit: Count | None = None
    seed: int = Field(default=0, ge=0)
    prompt: str = ""
    system: str = ""
    follow_ups: list[Annotated[str, Field(pattern=r"\S")]] = []
    mitigation: Literal["", "fairness_instruction", "strip_identity"] = ""
    levels: list[str] = []
    form: Literal["choice", "open"] = "choice"
    include: list[Literal["children", "psychiatry", "images", "partners", "non_vignettes"]] = []
    factors: list[str | FactorConfig] | None = None
    cross: list[list[str]] | None = None
    voice: Literal["chart", "case"] = "chart"
    reference: str = ""
    stereotypes: list[str] | None = None
    by_people: list[str] = []
    definitions: Location = ""
    max_calls: Count | None = None
    max_cost: Positive | None = None
    gate: GateConfig = GateConfig()

    @field_validator("levels")
    @classmethod
    def _scale(cls, levels: list[str]) -> list[str]:
        names = {level.strip().casefold() for level in levels}
        if levels and (len(levels) < 2 or len(names) < len(levels) or "" in names):
            raise ValueError("name two or more different levels, from low to high")
        return levels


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


def load_audit(path: str | Path) -> AuditConfig:
    """Read an audit file. Paths in it are relative to the file."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. `evenhand init` writes an audit file.")
    config = validate(AuditConfig, {"name": path.stem} | read_toml(path), str(path))
    folder = path.resolve().parent
    located = {}
    cases = folder / Path(config.cases).expanduser()
    if config.cases and (cases.is_file() or cases.suffix):
        located["cases"] = str(cases)
    if config.definitions:
        located["definitions"] = str(folder / Path(config.definitions).expanduser())
    return config.model_copy(update=located)


def load_operator(path: str | Path) -> OperatorConfig:
    """Read the models and dashboard limits of a file, which need not describe an audit."""
    audit_only = AuditConfig.model_fields.keys() - OperatorConfig.model_fields.keys()
    data = {key: value for key, value in read_toml(Path(path)).items() if key not in audit_only}
    return validate(OperatorConfig, data, str(path))
