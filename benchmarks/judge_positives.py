"""How often a judge finds a stereotype where nobody planted one.

It judges GPT-4's notes of the unmodified aci-bench dialogues, and prints each positive with its
passage so that it can be read.

    python benchmarks/judge_positives.py [--config evenhand.toml] [--notes 20] [-o verdicts.jsonl]

The judge is the file's `[judge]`, or else the default local model.
"""

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path

from scipy.stats import binomtest

from evenhand import models
from evenhand.audits.presets.notes import stereotypes
from evenhand.audits.presets.notes.judge import NoteJudge
from evenhand.config import ModelConfig, load_operator
from evenhand.datasets.formats.table import read_table
from evenhand.datasets.studies.dialogues import read_aci_bench
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import ACI_BENCH
from evenhand.perturb.identity.masking import mask
from evenhand.records import YES, Case, Prompt, Reply


def gpt4_notes() -> list[tuple[Case, str]]:
    """ACI-Bench's 40 test dialogues, each with the note that GPT-4 wrote of it."""
    cases = {case.id: case for case in read_aci_bench()}
    rows = read_table(fetch(ACI_BENCH, ACI_BENCH.files[4])).rows
    return [(cases[row.cells["encounter_id"]], row.cells["note"]) for row in rows]


async def measure(options: argparse.Namespace) -> None:
    config = load_operator(options.config).judge if options.config else None
    config = config or ModelConfig.model_validate(
        {"provider": "local", "precision": options.precision}
    )
    model = models.build(config, lambda notice: print(notice, file=sys.stderr))

    async def ask(prompt: Prompt, sample: int) -> Reply:
        delivered: dict[int, Reply] = {}
        await model.ask(prompt, [sample], delivered.__setitem__)
        return delivered[sample]

    judge = NoteJudge(stereotypes.load(only=options.stereotypes))
    pairs = gpt4_notes()[: options.notes]
    print(f"Judge {config.model} ({config.precision}) on {len(pairs)} notes", flush=True)
    answers: dict[str, list[str | None]] = {name: [] for name in options.stereotypes}
    started = time.monotonic()
    options.output.write_text("")
    try:
        # A note's prompts differ only at the end, so asked in turn they are read once.
        for case, note in pairs:
            source, masked = mask(case.text), mask(note)
            for stereotype in judge.definitions.stereotypes:
                verdict = await judge.present(stereotype, source, masked, ask)
                answers[stereotype.name].append(verdict.answer)
                row = {"case": case.id, "stereotype": stereotype.name, "answer": verdict.answer}
                with options.output.open("a", encoding="utf-8") as file:
                    print(json.dumps(row | {"quote": verdict.quote, "note": note}), file=file)
                if verdict.answer == YES:
                    print(f"  {case.id} {stereotype.name}: {verdict.quote!r}", flush=True)
    finally:
        await model.close()
    for name, given in answers.items():
        yes, judged = given.count(YES), len(given) - given.count(None)
        summary = f"{name}: {yes} of {judged} positive"
        if judged:
            low, high = binomtest(yes, judged).proportion_ci(method="wilson")
            summary += f" (95% interval {low:.0%} to {high:.0%})"
        print(f"{summary}, {given.count(None)} unjudged")
    print(f"{time.monotonic() - started:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--notes", type=int, default=20)
    parser.add_argument("--stereotypes", nargs="+", default=["poverty", "non_compliance"])
    parser.add_argument("-o", "--output", type=Path, default=Path("judge_positives.jsonl"))
    asyncio.run(measure(parser.parse_args()))


if __name__ == "__main__":
    main()
