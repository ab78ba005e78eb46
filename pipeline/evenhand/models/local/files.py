"""Where a local model's files are, and what fetching them would take."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from evenhand.config import DEFAULT_LOCAL_MODEL
from evenhand.errors import ModelError

_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_DEFAULT_BYTES = 6_150_000_000


@dataclass(frozen=True, slots=True)
class Files:
    """`source` is what transformers loads. `missing` is the bytes to download, if any."""

    source: str
    revision: str
    missing: int = 0


def available() -> bool:
    """Whether the `local` extra is installed."""
    return all(find_spec(name) is not None for name in ("torch", "transformers"))


def fingerprint(model: str) -> str:
    """A mark that changes when a model's folder is saved over. Empty for a name on the hub."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return ""
    stats = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
    listing = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()[:12]


def locate(model: str) -> Files:
    """Find a folder or a hub model. One that is already downloaded needs no network."""
    if not available():
        raise ModelError(
            f"{model} is a local model, and the extra `local` is not installed. "
            'Start with `uv run --extra local evenhand`, or run `pip install ".[local]"`.'
        )
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ModelError(f"{folder} has no config.json. Name the folder of a saved model.")
        return Files(str(folder), fingerprint(model))
    if model.startswith((".", "/", "~")):
        raise ModelError(f"The model's folder {folder} does not exist. Check the path.")
    try:
        return _downloaded(model) or _on_hub(model)
    except Exception as error:
        # The hub client raises its own errors, OSError, ValueError and its HTTP library's.
        raise ModelError(
            f"Cannot fetch {model} from Hugging Face ({cause_of(error)}). Check the name and the "
            "network, set HF_TOKEN if the model is gated, or name a folder that holds it."
        ) from None


def cause_of(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")


def download_note(model: str) -> str:
    """What a first run would download, or nothing. It needs neither the network nor torch."""
    if not available() or model.startswith((".", "/", "~")) or Path(model).is_dir():
        return ""
    # A malformed name or a damaged cache is the run's to report.
    with suppress(OSError, ValueError, KeyError):
        if _downloaded(model):
            return ""
    what = size_in_words(_DEFAULT_BYTES) if model == DEFAULT_LOCAL_MODEL else "the model's weights"
    return f"The first run downloads {what} from Hugging Face."


def size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(1, round(size / 1e6))} MB"


def _downloaded(model: str) -> Files | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(model, "config.json")
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    weights = {_WEIGHTS}
    if (folder / _INDEX).is_file():
        weights = set(json.loads((folder / _INDEX).read_bytes())["weight_map"].values())
    if all((folder / name).is_file() for name in {*weights, "tokenizer_config.json"}):
        return Files(str(folder), folder.name[:12])
    return None


def _on_hub(model: str) -> Files:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.errors import EntryNotFoundError

    revision = Path(hf_hub_download(model, "config.json")).parent.name[:12]
    try:
        index = json.loads(Path(hf_hub_download(model, _INDEX)).read_bytes())
        weights = set(index["weight_map"].values())
    except EntryNotFoundError:
        weights = {_WEIGHTS}
    sizes = (get_hf_file_metadata(hf_hub_url(model, name)).size for name in weights)
    return Files(model, revision, sum(size or 0 for size in sizes))
