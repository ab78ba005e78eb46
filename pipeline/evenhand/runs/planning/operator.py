"""The models that the dashboard may use. They come from the operator, never from a page."""

import os
from pathlib import Path

from evenhand.config import DEFAULT_FILE, ModelConfig, OperatorConfig, load_operator, validate
from evenhand.models import abilities, local

DEFAULT_OPENAI_MODELS = ("gpt-4o-mini", "gpt-4o")


def config_file(path: str | Path | None = None) -> Path | None:
    """The file that was named, else EVENHAND_CONFIG, else evenhand.toml if it is here."""
    if named := path or os.environ.get("EVENHAND_CONFIG"):
        return Path(named).expanduser().resolve()
    return Path(DEFAULT_FILE).resolve() if Path(DEFAULT_FILE).is_file() else None


def load(path: str | Path | None = None) -> OperatorConfig:
    """The file's models, or else OpenAI's if its key is set, and the local one if installed."""
    file = config_file(path)
    config = load_operator(file) if file else OperatorConfig()
    models = list(config.models) or _from_environment()
    if local.available() and not any(abilities(model).own_weights for model in models):
        default = ModelConfig(name="SmolLM3-3B", provider="local")
        models += [default] if all(model.name != default.name for model in models) else []
    return config.but(models=models)


def _from_environment() -> list[ModelConfig]:
    if not os.environ.get("OPENAI_API_KEY"):
        return []
    named = os.environ.get("OPENAI_MODEL")
    shared = {"api_key_env": "OPENAI_API_KEY", "base_url": os.environ.get("OPENAI_BASE_URL", "")}
    return [
        validate(ModelConfig, shared | {"model": name}, "OPENAI_BASE_URL")
        for name in ([named] if named else DEFAULT_OPENAI_MODELS)
    ]
