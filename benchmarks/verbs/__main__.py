import argparse
import sys
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from benchmarks import verbs
from benchmarks.verbs import commands, pages

_PATIENCE = 2
_PARTS = ("commands", "pages")


def _cell(timing: commands.Timing) -> str:
    silent = f" (silent for {timing.silence:.1f} s)" * (timing.silence > _PATIENCE)
    return f"{timing.seconds:.1f} s, {timing.megabytes:,.0f} MB{silent}"


def _table(title: str, columns: Mapping[int, Mapping[str, str]]) -> None:
    print(f"\n| {title} | {' | '.join(f'{cases:,} cases' for cases in columns)} |")
    print("|---" * (len(columns) + 1) + "|")
    for name in max(columns.values(), key=len):
        print(f"| {name} | {' | '.join(column.get(name, '') for column in columns.values())} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=verbs.__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, nargs="+", default=[10, 300, 3000])
    parser.add_argument("--folder", type=Path, help="keep the stores here")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    options, typed, opened = parser.parse_args(), {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for cases in options.cases:
            folder = (options.folder or Path(scratch)).resolve() / f"{cases}-cases"
            say = partial(print, f"{cases:,} cases:", file=sys.stderr)
            if "commands" in options.only:
                folder.mkdir(parents=True)
                found = commands.measure(folder, cases, say)
                typed[cases] = {f"`{name}`": _cell(timing) for name, timing in found.items()}
            if "pages" in options.only:
                times = pages.measure(folder, say)
                opened[cases] = {name: "{:.2f} s, {:.2f} s".format(*times[name]) for name in times}
    for title, columns in (("command", typed), ("page: at first, and again", opened)):
        if columns:
            _table(title, columns)


if __name__ == "__main__":
    main()
