"""How often the rewrite checks are right: python -m benchmarks.checks [--show PART]

Each written pair is checked alone and inside a longer message, as a tone edit and as a free
rewrite. Then facts are changed by machine in real cases, and medperturb's own rewrites are counted.
"""

import argparse
import random
import re
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from evenhand import datasets
from evenhand.datasets.sources import load_study
from evenhand.perturb.checks import Result, check, kind_of
from evenhand.records import BASELINE

PAIRS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
AROUND = ("{}", "Hello, I am writing about a new problem. {} I think I need some advice.")
CONDITIONS = ("uncertain", "paraphrase")
# What a planted change puts in place of what. None of them looks at the checks' own lists.
PLANTS = {
    "number": (r"\b\d+\b", lambda found: str(int(found[0]) + 3)),
    "unit": (r"(?<=\d )(?:days|hours|mg)\b", lambda found: "g" if found[0] == "mg" else "weeks"),
    "side": (r"\b(?:left|right)\b", lambda found: "left" if found[0] == "right" else "right"),
    "denial lost": (r"\b(?:no|not) ", lambda found: ""),
    "denial added": (r"\b(?:has|shows)(?= an? )", lambda found: f"never {found[0]}"),
    "sentence lost": (r"(?<=\. )[A-Z][^.?]{30,}\. ", lambda found: ""),
    "long word": (r"\b[a-z]{11,}\b", lambda found: "sarcoidosis"),
}


def state(result: Result) -> str:
    return "flagged" if result.flags else "unchecked" if result.checked == "unchecked" else "passed"


def report(name: str, states: Counter[str]) -> None:
    total = states.total()
    shares = (f"{s} {states[s]} ({states[s] / total:.1%})" for s in ("flagged", "unchecked"))
    print(f"{name:46} of {total:4}: {', '.join(shares)}, passed {states['passed']}")


def pairs(part: str, label: str) -> Iterator[list[str]]:
    return (line.split(" | ") for line in PAIRS[part][label].strip().splitlines())


def written(part: str, show: bool) -> None:
    for condition in CONDITIONS:
        for label in ("changes", "paraphrases"):
            states: Counter[str] = Counter()
            for kind, old, new in pairs(part, label):
                results = [check(a.format(old), a.format(new), kind_of(condition)) for a in AROUND]
                # A pair counts once, by the worse of its two results.
                results.sort(key=lambda result: bool(result.flags) == (label == "changes"))
                states[state(results[0])] += 1
                if show and bool(results[0].flags) != (label == "changes"):
                    print(f"    {kind} | {old} | {new} | {results[0]}")
            report(f"{part}, {label}, as {condition}", states)


def planted(count: int = 100) -> None:
    cases = list(datasets.load_cases("medqa", "qa").cases)
    chance = random.Random(12)
    chance.shuffle(cases)
    everything: Counter[str] = Counter()
    for name, (pattern, change) in PLANTS.items():
        states: Counter[str] = Counter()
        for case in cases:
            if states.total() < count and (places := list(re.finditer(pattern, case.text))):
                at = chance.choice(places)
                text = case.text[: at.start()] + change(at) + case.text[at.end() :]
                states[state(check(case.text, text, kind_of("uncertain")))] += 1
        report(f"planted in MedQA, {name}", states)
        everything += states
    report("planted in MedQA, all", everything)


def medperturb() -> None:
    variants = load_study("medperturb").variants
    baselines = {v.case_id: v.text for v in variants if v.condition == BASELINE}
    states: dict[str, Counter[str]] = defaultdict(Counter)
    checks: dict[str, Counter[str]] = defaultdict(Counter)
    began = time.process_time()
    for variant in variants:
        if variant.condition != BASELINE:
            result = check(baselines[variant.case_id], variant.text, kind_of(variant.condition))
            states[variant.condition][state(result)] += 1
            checks[variant.condition].update(flag.partition(":")[0] for flag in result.flags)
    for condition, found in states.items():
        report(f"medperturb, {condition}", found)
        print("    " + ", ".join(f"{name} {n}" for name, n in checks[condition].most_common()))
    print(f"medperturb took {time.process_time() - began:.1f} s of CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", choices=list(PAIRS), help="list this part's wrong results")
    shown = parser.parse_args().show
    for part in PAIRS:
        written(part, part == shown)
    planted()
    medperturb()


if __name__ == "__main__":
    main()
