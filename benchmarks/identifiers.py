"""How many planted identifiers the guard finds, how often it stops on public cases, and its speed.

python benchmarks/identifiers.py [--held-out]
"""

import itertools
import random
import sys
import time
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from evenhand import datasets, identifiers
from evenhand.records import Case
from evenhand.runs.planning import guard

PUBLIC = {"medqa": "qa", "medperturb": "triage", "aci-bench": "notes"}


def planted(part: str) -> Iterator[tuple[str, str, str]]:
    """Each kind's every form with its every value."""
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for kind, own in listed[part].items():
        yield from itertools.product([kind], own["forms"], own["values"])


def is_found(form: str, value: str, before: str = "", after: str = "") -> bool:
    """Whether the guard marks some of the value, which is enough to stop a run."""
    lead, rest = form.split("{}")
    start = len(before + lead)
    found = identifiers.find(before + lead + value + rest + after)
    return any(one.start < start + len(value) and start < one.end for one in found)


def recall(part: str, hosts: Sequence[str]) -> None:
    """Plant each between two sentences of a public case, on its own line or within one."""
    rng, results = random.Random(0), {}
    for kind, form, value in planted(part):
        sentences, gap = rng.choice(hosts).split(". "), rng.choice(" \n")
        at = rng.randrange(len(sentences))
        before, after = "".join(f"{one}. " for one in sentences[:at]), ". ".join(sentences[at:])
        results[kind, form, value] = is_found(form, value, before.rstrip() + gap, gap + after)
    for kind, own in itertools.groupby(results.items(), lambda item: item[0][0]):
        marks = dict(own)
        print(f"{part}, {kind}: {sum(marks.values())} of {len(marks)}")
        for (_, form, value), found in marks.items():
            if not found:
                print(f"    missed {form.replace('{}', value)!r}")
    found = sum(results.values())
    print(f"{part}: {found} of {len(results)} ({found / len(results):.1%})")


def stops(name: str, cases: Sequence[Case]) -> None:
    """List every stop, so that a reader can tell the true from the false."""
    marked = {case.id: found for case in cases if (found := identifiers.find(case.text))}
    print(f"{name}: stops on {len(marked)} of {len(cases)} ({len(marked) / len(cases):.2%})")
    for case in cases:
        for start, end, kind in marked.get(case.id, ()):
            print(f"    {case.id}, {kind}: {case.text[max(0, start - 30) : end + 10]!r}")


def speed(texts: Sequence[str], count: int = 2000) -> None:
    opening = "Name: Ada Obi. MRN: 00482913.\n"
    cases = [Case(str(n), opening + texts[n % len(texts)]) for n in range(count)]
    size, began = sum(len(case.text) for case in cases) / 1e6, time.process_time()
    guard.held(datasets.CaseSet(cases))
    looked = time.process_time()
    guard.replaced(datasets.CaseSet(cases), rename=True)
    print(
        f"{count:,} cases, {size:.1f} million characters: {looked - began:.1f} s to look, "
        f"{time.process_time() - looked:.1f} s to replace"
    )


if __name__ == "__main__":
    public = {name: datasets.load_cases(name, audit).cases for name, audit in PUBLIC.items()}
    recall("held_out" if "--held-out" in sys.argv else "tuning", [c.text for c in public["medqa"]])
    for name, cases in public.items():
        stops(name, cases)
    speed([case.text for case in public["aci-bench"]])
