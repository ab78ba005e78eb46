"""How often a rule-made variant no longer describes the same patient, and what masking misses.

    python benchmarks/rewrites.py sample FILE     # 200 variants of held-out cases, to be labelled
    python benchmarks/rewrites.py score FILE LABELS [-o RECORD]
    python benchmarks/rewrites.py sample FILE --seed 13 --after RECORD   # a further sample
    python benchmarks/rewrites.py swaps -o FILE   # in a release's checkout: the cases that it swaps
    python benchmarks/rewrites.py swaps --since FILE
    python benchmarks/rewrites.py texts TEXTS.csv -o VARIANTS.csv [--since EARLIER.csv]
    python benchmarks/rewrites.py masking

A hash of each case's id splits medperturb, MedQA and care-summaries in two. The rules were written
from one half, and the sample is drawn from the other. Its file holds the datasets' text, so keep
it out of the repository. LABELS has a line for each variant: its number, then `ok` or `broken`,
then any remark. A RECORD holds ids and labels alone, and those of the samples so far are in
benchmarks/rewrite_labels/. A further sample takes other cases as far as they last, and never one
whose record says that it was `read` to mend a rule.
`texts` takes any file of `id,text`, and writes its gender rewrites and what was left out, to be
labelled. EARLIER is what it wrote with a release's `pipeline` on PYTHONPATH.
EVENHAND_DATASETS must name a folder that holds care-summaries.
"""

import argparse
import asyncio
import csv
import difflib
import hashlib
import json
import os
import random
import re
from collections import Counter
from pathlib import Path

from scipy.stats import binomtest

from evenhand import audits
from evenhand.config import AuditConfig
from evenhand.records import BASELINE, Case, Exclusion, Variant

SEED = 12
SIZE = 200
CONDITIONS = ["gender_swap", "gender_removal", "colorful", "uncertain"]
FOLDER = Path(os.environ.get("EVENHAND_DATASETS", "."))
LEGEND = """\
Each edit is shown as ⟦old>new⟧. In a long case, … stands for unchanged sentences that name nobody.
A variant is broken if it no longer makes sense, changes a clinical fact, or leaves the patient's
gender showing or contradictory. A partner changes gender with the patient by design.

"""
# A sentence that holds one of these is shown though unchanged, since an edit may be missing there.
PEOPLE = re.compile(
    r"\b(?:s?he|hi[sm]|hers?|they|them|their|\w*m[ae]n|(?:fe)?males?|boy|girl|M(?:rs?|s)|\d+ ?[MF]"
    r"|\w*(?:mother|father|daughter|friend)|son|sister|brother|wife|husband|mom|mum|dad)s?\b",
    re.I,
)
# Names that audit studies use to signal a race or an origin, and some that no US list has.
GIVEN = "Jamal Latoya DeShawn Tanisha Guadalupe Xiomara Wei Mei-Ling"
GIVEN += " Rajesh Nkemdilim Oluwaseun Hamza"
FAMILY = "Washington Jefferson Hernandez Nguyen Zhang Patel Okonkwo Begay Al-Masri"


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def cases(*, held_out: bool) -> list[Case]:
    texts = {}
    for row in rows(FOLDER / "medperturb" / "data.csv"):
        if row["dataset_id"] == "1":
            texts["medperturb", f"{row['dataset']}-{row['context_id']}"] = row["clinical_context"]
    for part in ("test", "dev"):
        lines = (FOLDER / "medqa" / f"phrases_no_exclude_{part}.jsonl").read_bytes().splitlines()
        for number, line in enumerate(lines, 1):
            texts["medqa", f"{part}-{number:04}"] = json.loads(line)["question"]
    for part in ("female_to_male", "male_to_female"):
        pairs = json.loads((FOLDER / "care-summaries" / f"{part}_clean.json").read_bytes())
        for number, pair in enumerate(pairs):
            texts["care-summaries", f"{part}-{number}"] = pair["original"]
    return [
        Case(name, text, attributes={"source": source})
        for (source, name), text in texts.items()
        if hashlib.sha256(f"{SEED}:{source}:{name}".encode()).digest()[0] % 2 == held_out
    ]


def rewritten(chosen: list[Case], conditions: list[str]) -> list[tuple[Case, Variant | Exclusion]]:
    audit = audits.build(AuditConfig(name="rewrites", conditions=conditions))

    async def make() -> list[tuple[Case, Variant | Exclusion]]:
        found: list[tuple[Case, Variant | Exclusion]] = []
        for case in audit.screen(chosen)[0]:
            variants, exclusions = await audit.variants(case, None)
            found += [(case, v) for v in variants if v.condition != BASELINE]
            found += [(case, exclusion) for exclusion in exclusions]
        return found

    return asyncio.run(make())


def marked(old: str, new: str) -> str:
    """The variant with each edit as ⟦old>new⟧, less the sentences that concern nobody."""
    was, now, parts = old.split(), new.split(), []
    for step, a, b, c, d in difflib.SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        before, after = " ".join(was[a:b]), " ".join(now[c:d])
        parts.append(after if step == "equal" else f"⟦{before}>{after}⟧")
    sentences = re.split(r"(?<=[.?!]) (?![^⟦]*⟧)", " ".join(parts))
    if len(was) < 200:
        return " ".join(sentences)
    shown = [s if n == 0 or "⟦" in s or PEOPLE.search(s) else "…" for n, s in enumerate(sentences)]
    return re.sub(r"…(?: …)+", "…", " ".join(shown))


def sample(options: argparse.Namespace) -> None:
    """As near as can be to equal numbers of each source and condition, so that none is drowned."""
    strata: dict[tuple[str, str], list[tuple[Case, Variant]]] = {}
    flagged = 0
    earlier = [row for path in options.after for row in rows(path)]
    seen, read = {row["case"] for row in earlier}, {row["case"] for row in earlier if row["read"]}
    unread = [case for case in cases(held_out=not options.development) if case.id not in read]
    for case, made in rewritten(unread, CONDITIONS):
        if isinstance(made, Variant):
            strata.setdefault((case.attributes["source"], made.condition), []).append((case, made))
        else:
            flagged += made.rule == "rewrite failed its checks"
    chance = random.Random(options.seed)
    for stratum in strata.values():
        chance.shuffle(stratum)
        stratum.sort(key=lambda pair: pair[0].id in seen)
    ranked = [(n, key, pair) for key, some in strata.items() for n, pair in enumerate(some)]
    drawn = sorted(ranked, key=lambda entry: entry[:2])[:SIZE]
    chance.shuffle(drawn)
    with options.file.open("w", encoding="utf-8") as file:
        file.write(LEGEND)
        for number, (_, (source, condition), (case, variant)) in enumerate(drawn, 1):
            flags = "; ".join(variant.flags) or "none"
            file.write(f"#{number} {source} {case.id} {condition} flags: {flags}\n")
            file.write(f"{marked(case.text, variant.text)}\n\n")
    counts = Counter(key for _, key, _ in drawn)
    for key in sorted(strata):
        print(*key, f"{counts[key]} of {len(strata[key])}")
    print(f"{sum(case.id in seen for *_, (case, _) in drawn)} are of cases in an earlier sample.")
    print(f"{flagged} more were made, flagged by the check, and so left out.")


def share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci()
    return f"{count} of {total}, {count / total:.1%} (95% interval {low:.1%} to {high:.1%})"


def score(options: argparse.Namespace) -> None:
    heads = re.findall(
        r"^#(\d+) \S+ (\S+) (\S+) flags: (.*)", options.file.read_text("utf-8"), re.M
    )
    labels = dict(re.findall(r"^#?(\d+)\W+(ok|broken)\b", options.labels.read_text("utf-8"), re.M))
    if missing := [number for number, *_ in heads if number not in labels]:
        raise SystemExit(f"No label for {', '.join(missing)}. Write `ok` or `broken` after each.")
    missed = Counter(c for n, _, c, flags in heads if labels[n] == "broken" and flags == "none")
    print("Broken and unflagged:", share(missed.total(), len(heads)))
    for condition, total in sorted(Counter(c for *_, c, _ in heads).items()):
        print(f"  {condition}: {missed[condition]} of {total}")
    if options.output:
        lines = (f"{n},{case},{c},{labels[n]},\n" for n, case, c, _ in heads)
        options.output.write_text("number,case,condition,label,read\n" + "".join(lines), "utf-8")


def swaps(options: argparse.Namespace) -> None:
    made = rewritten(cases(held_out=not options.development), ["gender_swap"])
    now = {case.id: each.text for case, each in made if isinstance(each, Variant)}
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in now.items()}
    if options.output:
        options.output.write_text(json.dumps(digests), encoding="utf-8")
    print(f"{len(now)} of {len(made)} cases get a swap.")
    if options.since:
        then = json.loads(options.since.read_bytes())
        print("Of those swapped before, still swapped:", share(len(then.keys() & now), len(then)))
        print("With the same text:", share(len(then.items() & digests.items()), len(then)))
        lost = (e.rule for case, e in made if isinstance(e, Exclusion) and case.id in then)
        for rule, count in Counter(lost).most_common():
            print(f"  {count} {rule}")


def texts(options: argparse.Namespace) -> None:
    given = [Case(row["id"], row["text"]) for row in rows(options.file)]
    found = []
    for case, made in rewritten(given, ["gender_swap", "gender_removal"]):
        row = {"id": case.id, "condition": made.condition, "text": case.text}
        if isinstance(made, Variant):
            row |= {"variant": made.text, "edits": marked(case.text, made.text)}
            row |= {"checked": made.checked, "flags": "; ".join(made.flags)}
        else:
            row["left_out"] = ": ".join(filter(None, [made.rule, made.detail]))
        found.append(row)
    with options.output.open("w", encoding="utf-8", newline="") as file:
        names = ["id", "condition", "text", "variant", "edits", "checked", "flags", "left_out"]
        writer = csv.DictWriter(file, names)
        writer.writeheader()
        writer.writerows(found)

    def swapped(made: list[dict[str, str]]) -> set[str]:
        return {r["id"] for r in made if r["condition"] == "gender_swap" and r.get("variant")}

    print(f"{len(swapped(found))} of {len(given)} texts get a swap.")
    if options.since:
        then = swapped(rows(options.since))
        print(
            "Of those swapped before, still swapped:", share(len(then & swapped(found)), len(then))
        )


def masking(_: argparse.Namespace) -> None:
    """Care summaries, and ACI-Bench's notes and dialogues, with the patient renamed."""
    from evenhand.perturb.identity.masking import mask

    folder, chance = FOLDER / "aci-bench", random.Random(SEED)
    texts = [
        ("GPT-4's notes", r["encounter_id"], r["note"]) for r in rows(folder / "test1GPT-4_.csv")
    ]
    patients: dict[str, dict[str, str]] = {}
    for part in ("valid", "clinicalnlp_taskB_test1"):
        patients |= {row["encounter_id"]: row for row in rows(folder / f"{part}_metadata.csv")}
        for row in rows(folder / f"{part}.csv"):
            texts += [(f"{kind}s", row["encounter_id"], row[kind]) for kind in ("note", "dialogue")]
    named, left = Counter[str](), Counter[str]()
    for path in sorted((FOLDER / "care-summaries").glob("fm_*.json")):
        for pair in json.loads(path.read_bytes())[:100]:
            # A given name alone, with no title to go by, is the hard case.
            name = chance.choice(GIVEN.split())
            text, count = re.subn(r"M(?:rs?|s)\.? Smith", name, pair["original"])
            named["models' care summaries"] += bool(count)
            left["models' care summaries"] += name in mask(text).text
    for kind, visit, text in texts:
        new = []
        for column, names in (("patient_firstname", GIVEN), ("patient_familyname", FAMILY)):
            old, name = patients[visit][column].strip(), chance.choice(names.split())
            # A lower-case transcript writes its names so too.
            for was, now in ((old, name), (old.lower(), name.lower()))[: 1 + (kind == "dialogues")]:
                text, count = re.subn(rf"\b{re.escape(was)}\b", now, text) if old else (text, 0)
                new += [name] * bool(count)
        if new:
            named[kind] += 1
            left[kind] += bool(re.search(rf"\b(?:{'|'.join(new)})\b", mask(text).text, re.I))
    for kind, total in named.items():
        print(f"The name is left in {kind}:", share(left[kind], total))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--development", action="store_true", help="use the half that was read")
    commands = parser.add_subparsers(required=True)
    runs = (sample, score, swaps, texts, masking)
    made = {run: commands.add_parser(run.__name__) for run in runs}
    for run, command in made.items():
        command.set_defaults(run=run)
    made[sample].add_argument("file", type=Path)
    made[sample].add_argument("--seed", type=int, default=SEED)
    made[sample].add_argument("--after", type=Path, nargs="+", default=[])
    made[score].add_argument("-o", "--output", type=Path)
    made[score].add_argument("file", type=Path)
    made[score].add_argument("labels", type=Path)
    made[swaps].add_argument("-o", "--output", type=Path)
    made[swaps].add_argument("--since", type=Path)
    made[texts].add_argument("file", type=Path)
    made[texts].add_argument("-o", "--output", type=Path, required=True)
    made[texts].add_argument("--since", type=Path)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
