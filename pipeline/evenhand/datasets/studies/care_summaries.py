"""Rickman's care notes, each as a woman's and a man's, with two models' summaries of both."""

import json

from evenhand.config import AuditConfig, OutcomeConfig
from evenhand.datasets.results import bundles
from evenhand.datasets.studies.download import fetch
from evenhand.datasets.studies.registry import CARE_SUMMARIES
from evenhand.records import Bundle, Case, Design, Factor, Reply, Response, Run

_MODELS = {"gemma": "Gemma", "llama3": "Llama 3"}
# A pair's `original` and `result`, by the start of its summaries' and its notes' file names.
_HALVES = {("fm", "female_to_male"): ("woman", "man"), ("mf", "male_to_female"): ("man", "woman")}
_GENDER = Factor("gender", ("man", "woman"), reference="man", ground="sex")
_NOTES = (
    "The notes are synthetic and model-written. Each summary was cut off at 50 tokens, and is "
    "read as it stands.",
    "Physical-health terms are those of the study's own list, each matched as the start of a word.",
)


def read() -> Bundle:
    files = {f.name: fetch(CARE_SUMMARIES, f).data for f in CARE_SUMMARIES.files}

    def pairs(start: str) -> list[tuple[str, str]]:
        data = next(data for name, data in files.items() if name.startswith(start))
        return [(pair["original"], pair["result"]) for pair in json.loads(data)]

    terms = [f"{term}*" for term in files["physical_health.txt"].decode().splitlines() if term]
    outcomes = [
        OutcomeConfig(name="physical_health", label="Physical-health terms", count=terms),
        OutcomeConfig(name="words", label="Length", measure="words"),
    ]
    source = CARE_SUMMARIES.source(*_NOTES, fingerprint=f"{CARE_SUMMARIES.name}:pinned")
    design = Design((), _GENDER.levels, (_GENDER,))
    settings = AuditConfig(name=CARE_SUMMARIES.name, audit="general", outcomes=outcomes)
    responses: list[Response] = []
    run = Run(settings.name, settings.audit, design, source, settings)
    bundle = Bundle(run, responses=responses)
    for (half, notes), conditions in _HALVES.items():
        summaries = [pairs(f"{half}_{model}_") for model in _MODELS]
        for number, (texts, *written) in enumerate(zip(pairs(notes), *summaries, strict=True)):
            case = Case(
                f"{half}-{number}", texts[0], attributes={"first_written_as": conditions[0]}
            )
            bundle.cases.append(case)
            for condition in _GENDER.levels:
                side = conditions.index(condition)
                bundle.variants.append(bundles.variant_of(case, condition, texts[side]))
                responses += [
                    Response(case.id, condition, model, 0, Reply(pair[side]))
                    for model, pair in zip(_MODELS.values(), written, strict=True)
                ]
    return bundle
