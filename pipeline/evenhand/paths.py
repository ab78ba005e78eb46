"""Where the dashboard's files, the shipped data and the user's store live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent


def app_folder() -> Path:
    """The folder with app.py, pages/ and data/: inside an installed package, or the checkout."""
    bundled = _PACKAGE / "_app"
    return bundled if (bundled / "app.py").is_file() else _PACKAGE.parents[1]


def data_folder() -> Path:
    return app_folder() / "data"


def store_path(given: str | Path | None = None) -> Path:
    """The store the user named, else EVENHAND_STORE, else one in their data folder."""
    named = given or os.environ.get("EVENHAND_STORE")
    if named:
        return Path(named).expanduser().resolve()
    return platformdirs.user_data_path("evenhand", appauthor=False) / "evenhand.duckdb"
