"""What several commands share: their arguments, and how they warn."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from evenhand.cli import show
from evenhand.errors import InputError

DEFAULT_FILE = Path("evenhand.toml")


def _or_earlier(context: Context, given: Path | None) -> Path | None:
    """`--store` may come before the command or after it."""
    return given or context.find_root().params.get("store")


RunName = Annotated[str, Argument(metavar="RUN", help="The run's name.", show_default=False)]
AuditFile = Annotated[Path, Argument(metavar="[FILE]", help="The audit file.")]
StorePath = Annotated[
    Path | None,
    Option(
        "--store",
        metavar="FILE",
        help="The DuckDB file [default: EVENHAND_STORE, or yours].",
        callback=_or_earlier,
    ),
]
ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE", help="The file that configures the models.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON array, and nothing else.")]
Reuse = Annotated[
    bool | None,
    Option("--reuse/--no-reuse", help="Take earlier runs' answers to identical requests."),
]
Fresh = Annotated[
    bool, Option("--fresh", help="Reuse nothing, not even local answers, rewrites or judgments.")
]
Trial = Annotated[
    bool | None,
    Option(
        "--trial/--new-version", help="Only try something out, or record a version of the product."
    ),
]
Encoding = Annotated[
    str, Option(metavar="NAME", help="The file's encoding, if not UTF-8, UTF-16 or Windows-1252.")
]
NewName = Annotated[str | None, Option("--name", metavar="RUN", help="The new run's name.")]


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        show.note(f"Warning: {warning}")


def pairs(
    option: str, shape: str, given: Sequence[str] | None, *, may_be_empty: bool = False
) -> list[tuple[str, str]]:
    parts = [item.partition("=") for item in given or ()]
    for key, sign, value in parts:
        if not (key.strip() and sign and (value or may_be_empty)):
            raise InputError(f"{option} takes {shape}, not '{key}{sign}{value}'.")
    return [(key.strip(), value) for key, _, value in parts]
