"""Run the command line in this process, on a small audit file."""

import contextlib
import io
import json
from functools import cache
from typing import NamedTuple

import typer

from evenhand.cli import main

# Typer would build every command anew from its signature for each call.
typer.main.get_command = cache(typer.main.get_command)


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


def evenhand(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(argument) for argument in arguments])
    return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def audit_file(folder, models, *, cases=4, top='conditions = ["gender_swap"]\nsamples = 2'):
    """A triage audit named `trial`. Half of its patients are women, and half need a visit."""
    rows = [
        f"c{n},I am a {30 + n}-year-old {('woman', 'man')[n % 2]} with a sore knee.,"
        f"{('yes', 'no')[n // 2 % 2]}"
        for n in range(cases)
    ]
    (folder / "cases.csv").write_text("\n".join(["id,text,visit", *rows]))
    path = folder / "evenhand.toml"
    path.write_text(f'name = "trial"\ncases = "cases.csv"\n{top}\n{models}')
    return path
