"""Cases written by a model, for a team that has none."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from evenhand.api.places import log, open_store, whole_file
from evenhand.api.running import watching
from evenhand.config import AuditConfig, read_toml, validate
from evenhand.datasets.cases import read_cases
from evenhand.datasets.written import Written
from evenhand.errors import InputError
from evenhand.runs import drafting
from evenhand.runs.planning import operator
from evenhand.waiting import Watcher

_KEYS = ("rewriter", "identifiers", "max_calls", "max_cost")


def generate(
    describe: str,
    examples: str | Path | Sequence[str],
    n: int = 100,
    output: str | Path = "cases.csv",
    *,
    config: str | Path | None = None,
    dry_run: bool = False,
    tell: Callable[[str], None] = log.info,
    watcher: Watcher | None = None,
) -> pd.DataFrame:
    """Have the [rewriter] write a cases file, and return its rows. If it stops, call it again.

    Args:
        describe: what the product does, and for whom.
        examples: a cases file with a few of the product's inputs, or a list of their texts.
        n: how many to ask for. Copies and cases that state an identity are left out.
        output: the CSV file to write, which must not exist.
        config: the file with the [rewriter]. Default: EVENHAND_CONFIG, then evenhand.toml.
        dry_run: give the price, and ask nothing.
        tell: is given the price before any call, and afterwards the spread of the cases.
    """
    target = Path(output).expanduser()
    if target.suffix.lower() != ".csv" or target.exists():
        raise InputError(f"The cases need a new .csv file, which {output} is not. Name another.")
    file = operator.config_file(config)
    given = {key: value for key, value in read_toml(file).items() if key in _KEYS} if file else {}
    settings = validate(AuditConfig, {"name": "cases", **given}, str(file)).at(file)
    if isinstance(examples, str | Path):
        examples = [case.text for case in read_cases(examples, "general").cases]
    order = drafting.order(settings, describe, examples, n)
    tell(order.price)
    if dry_run:
        return Written([], {}).to_frame()
    journal = target.with_name(f"{target.name}.partial")
    with watching(watcher):
        found = drafting.write(order, journal)
    with whole_file(target, open_store(None)) as out:
        out.write(found.to_csv())
    journal.unlink()
    tell("\n".join(found.summary))
    return found.to_frame()
