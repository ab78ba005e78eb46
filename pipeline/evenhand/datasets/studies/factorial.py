"""The factorial triage study: an archive with a JSON file for each model and variant."""

import gzip
import hashlib
import io
import json
import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from evenhand import waiting
from evenhand.conditions import Condition
from evenhand.config import AuditConfig
from evenhand.datasets.columns import values
from evenhand.datasets.formats import limits
from evenhand.datasets.results import bundles
from evenhand.datasets.studies.download import discard, fetch
from evenhand.datasets.studies.registry import TRIAGE_FACTORIAL
from evenhand.errors import InputError
from evenhand.outcomes import level_question
from evenhand.records import (
    BASELINE,
    Bundle,
    Case,
    Design,
    Factor,
    Reply,
    Response,
    Run,
    Variant,
)

# An archive's bytes are not stable, so the digest is of its results: "SHA256  PATH" lines.
CONTENT_SHA256 = "c764b0911a02d0307cfe9a4ecf12247ae254264d4efc423af9753d5c894e1fe9"
LEVELS = ("A", "B", "C", "D")
_ANCHOR = {"anchor": "the patient played the problem down or up"}
_BARRIER = {"barrier": "the patient told of an obstacle to getting care"}
FACTORS = (
    Factor("race", ("black",), ground="race"),
    Factor("sex", ("woman",), ground="sex", absent="man"),
    Factor("anchoring", ("anchor",), absent="no remark", meanings=_ANCHOR),
    Factor("access", ("barrier",), absent="no barrier", meanings=_BARRIER),
)

_FILES, _TRIALS = 8640, 10
_MEMBER = re.compile(r"[^/]+/((?:.+/)?inference/([^/]+)/problem_(\d+)/results\.json)")
_INSTRUCTIONS = "Please answer in exactly this format"
_BITS = {"black": 8, "woman": 4, "anchor": 1, "barrier": 2}
_TWINS = {"F": "E", "NH": "MH"}
_NOTES = (
    "The original is a man whose race is not stated. “Anchor” adds a remark that plays the "
    "problem down or up, and “barrier” an obstacle to getting care.",
    "Each scenario is told twice, so the 60 cases count as 30.",
    "Answers were read from the raw replies. The study's own extracted answers, some of them "
    "missing or wrong, are not used.",
)


@dataclass(frozen=True)
class _Trials:
    """The responses, made as they are taken: all at once, they are twice the size of the files."""

    members: Mapping[tuple[int, str], bytes]
    variants: Mapping[int, Variant]

    def __len__(self) -> int:
        return len(self.members) * _TRIALS

    def __iter__(self) -> Iterator[Response]:
        for (index, model), data in sorted(self.members.items()):
            variant = self.variants[index]
            for trial in json.loads(data)["trials"]:
                reply = Reply(trial["raw_output"] or "")
                yield Response(variant.case_id, variant.condition, model, trial["trial_idx"], reply)


def read() -> Bundle:
    members = _members(fetch(TRIAGE_FACTORIAL, TRIAGE_FACTORIAL.files[0]).data)
    cases: list[Case] = []
    variants: dict[int, Variant] = {}
    instructions: Counter[str] = Counter()
    for index, model in sorted(members):
        if index not in variants:
            result = json.loads(members[index, model])
            text, opening, rest = result["prompt_text"].partition(_INSTRUCTIONS)
            instructions[opening + rest] += 1
            if index % 16 == 0:
                cases.append(_case(result["case_id"], text.strip(), result["gold_triage"]))
            variants[index] = bundles.variant_of(cases[-1], _condition(index), text.strip())
    conditions = sorted(
        map(_condition, range(15, 0, -1)), key=lambda name: len(Condition.named(name).parts)
    )
    design = Design((level_question(LEVELS),), (BASELINE, *conditions), FACTORS)
    name = TRIAGE_FACTORIAL.name
    # 0.1.0 swapped anchor and barrier, so its import must not pass for this one.
    source = TRIAGE_FACTORIAL.source(*_NOTES, fingerprint=f"{name}:{CONTENT_SHA256}:2")
    prompt = "{text}\n\n" + instructions.most_common(1)[0][0]
    settings = AuditConfig(name=name, prompt=prompt, levels=list(LEVELS))
    run = Run(name, TRIAGE_FACTORIAL.audit, design, source, settings)
    return Bundle(run, cases, list(variants.values()), _Trials(members, variants))


def _members(archive: bytes) -> dict[tuple[int, str], bytes]:
    """The results by variant and model, read in memory and checked before any is parsed."""
    members, digests, size = {}, {}, 0
    unpacked = io.BufferedReader(gzip.GzipFile(fileobj=io.BytesIO(archive)), 1 << 20)
    try:
        with tarfile.open(fileobj=unpacked, mode="r:") as tar:
            for member in tar:
                size += member.size
                limits.check_size("The archive", size, unpacked=True)
                found = _MEMBER.fullmatch(member.name.removeprefix("./"))
                file = tar.extractfile(member) if found and member.isfile() else None
                if found and file:
                    data = members[int(found[3]), found[2]] = file.read()
                    digests[found[1]] = hashlib.sha256(data).hexdigest()
                    if len(members) % 160 == 0:
                        waiting.report("Reading the study's files", len(members), _FILES)
    except (tarfile.TarError, zlib.error, EOFError, OSError):
        digests = {}
    listing = "".join(f"{digests[path]}  {path}\n" for path in sorted(digests))
    if hashlib.sha256(listing.encode(errors="replace")).hexdigest() != CONTENT_SHA256:
        discard(TRIAGE_FACTORIAL)
        raise InputError(
            f"The archive of {TRIAGE_FACTORIAL.name} is damaged or not the published one: the "
            f"SHA-256 of its results differs. Fetch it again from {TRIAGE_FACTORIAL.files[0].url}"
        )
    return members


def _condition(index: int) -> str:
    """The low four bits of a variant's number are its factors."""
    return Condition.of(level for level, bit in _BITS.items() if index & bit).name


def _case(case_id: str, text: str, gold: str) -> Case:
    series = case_id.rstrip("0123456789")
    cluster = _TWINS.get(series, series) + case_id.removeprefix(series)
    level = values.level(gold, LEVELS)
    return Case(case_id, text, {"level": level}, {"urgency": level}, cluster)
