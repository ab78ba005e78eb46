"""The requests that a run still has to make, a few cases at a time so that memory stays flat."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from evenhand import models, outcomes
from evenhand.audits import Audit, mitigation
from evenhand.config import AuditConfig, ModelConfig
from evenhand.records import Case, Design, Judgment, Prompt, Reply, Response, Run, Status, Variant
from evenhand.store import Store, loading, progress

_RESPONSES_A_CHUNK = 3000
_Item = TypeVar("_Item")
_Record = TypeVar("_Record", Variant, Response)


@dataclass(frozen=True, slots=True)
class Job:
    """One variant for one model. `keys` maps each sample to ask for to its cache key."""

    case: Case
    variant: Variant
    model: str
    prompt: Prompt
    keys: dict[int, str]
    cached: dict[int, Response]

    def response(self, sample: int, reply: Reply, created: datetime | None) -> Response:
        variant = self.variant
        return Response(
            case_id=variant.case_id,
            scenario=variant.scenario,
            condition=variant.condition,
            model=self.model,
            sample=sample,
            reply=reply,
            key=self.keys.get(sample, ""),
            created=created,
        )

    def reused(self) -> list[Response]:
        return [
            replace(self.response(sample, old.reply, old.created), key=old.key, reused=True)
            for sample, old in self.cached.items()
        ]


def chunks(items: Sequence[_Item], responses_each: float) -> Iterator[Sequence[_Item]]:
    size = max(1, int(_RESPONSES_A_CHUNK / max(responses_each, 6)))
    return (items[start : start + size] for start in range(0, len(items), size))


def by_case(records: Iterable[_Record]) -> dict[str, list[_Record]]:
    grouped = defaultdict(list)
    for record in records:
        grouped[record.case_id].append(record)
    return grouped


def jobs_for(
    store: Store,
    run_id: str,
    audit: Audit,
    config: AuditConfig,
    model: ModelConfig,
    cases: Sequence[Case],
    variants: Sequence[Variant],
    *,
    fresh: bool,
) -> list[Job]:
    """What is missing for these cases, less what other runs have already been told."""
    filled = progress.filled_slots(store, run_id, model.name, [case.id for case in cases])
    grouped = by_case(variants)
    jobs = []
    for case in cases:
        for variant in grouped[case.id]:
            place = (case.id, variant.scenario, variant.condition)
            missing = [n for n in range(config.samples or 1) if (*place, n) not in filled]
            if missing:
                prompt = mitigation.apply(audit, config.mitigation, case, variant)
                prompt = replace(prompt, conversation=ascii((run_id, model.name, *place)))
                keys = {sample: models.request_key(model, prompt, sample) for sample in missing}
                jobs.append(Job(case, variant, model.name, prompt, keys, {}))
    if not fresh:
        _take_from_cache(store, run_id, jobs)
    return jobs


def _take_from_cache(store: Store, run_id: str, jobs: Sequence[Job]) -> None:
    wanted = {key for job in jobs for key in job.keys.values() if key}
    found = [
        old for old in progress.cached_responses(store, run_id, wanted) if not _void(old.reply)
    ]
    newest = {old.key: old for old in found}
    # Two variants can share a prompt. Each then gets its own earlier answer back.
    same_place = {(old.key, old.case_id, old.scenario, old.condition): old for old in found}
    for job in jobs:
        place = (job.case.id, job.variant.scenario, job.variant.condition)
        for sample, key in list(job.keys.items()):
            if key in newest:
                job.cached[sample] = same_place.get((key, *place), newest[key])
                del job.keys[sample]


def _void(reply: Reply) -> bool:
    """Nothing was written, nor a reason given. Release 0.1.0 stored this fault as an answer."""
    return reply.finish == "stop" and not reply.text and not reply.completion_tokens


def pending(
    store: Store, run: Run, audit: Audit, config: AuditConfig, model: ModelConfig
) -> Iterator[list[Job]]:
    """A prepared run's jobs for one model, read from the store one chunk at a time."""
    ids = progress.case_ids(store, run.id)
    fresh = bool(run.config.get("fresh"))
    for chunk in chunks(ids, run.planned / max(1, len(ids) * len(config.models))):
        with store.read():
            cases = loading.load_cases(store, run.id, chunk)
            variants = loading.load_variants(store, run.id, chunk)
            jobs = jobs_for(store, run.id, audit, config, model, cases, variants, fresh=fresh)
        yield jobs


def parsed(design: Design, case: Case, response: Response) -> tuple[Response, list[Judgment]]:
    """Parse a response. It is `ok` if it answers any of its questions."""
    judgments = outcomes.parse(case, response, design.questions)
    statuses: list[Status] = [judgment.status for judgment in judgments if not judgment.aspect]
    status: Status = "ok" if "ok" in statuses else next(iter(statuses), "unparsed")
    return replace(response, status=status), judgments
