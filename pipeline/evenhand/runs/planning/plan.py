"""Everything that is settled before a model is asked: settings, cases and ready-made variants."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from evenhand import audits, datasets, models, outcomes
from evenhand.conditions import Condition
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.outcomes import limits
from evenhand.records import (
    BASELINE,
    Case,
    Design,
    Exclusion,
    Factor,
    Judgment,
    Source,
    Variant,
)
from evenhand.runs.planning import checking, guard, regression
from evenhand.store import Store

ShowProgress = Callable[[str, int, int], None]
"""Receives what is being done, how much of it is done, and the total."""


@dataclass(frozen=True)
class Plan:
    """`kept` names the conditions whose variants are given. The audit writes the others."""

    config: AuditConfig
    audit: audits.Audit
    design: Design
    source: Source
    cases: Sequence[Case]
    exclusions: Sequence[Exclusion] = ()
    kept: Sequence[str] = ()
    variants: Sequence[Variant] = ()
    reads: Sequence[Judgment] = ()
    parent_id: str = ""
    picked: bool = False
    warnings: list[str] = field(default_factory=list)


def from_config(
    config: AuditConfig, progress: ShowProgress | None = None, store: Store | None = None
) -> Plan:
    """With a `store`, `cases` may name one of its regression sets."""
    if not config.models:
        raise InputError("The audit file names no model. Add a [[models]] table.")
    if not config.cases:
        raise InputError(
            "The audit file names no cases. Set `cases` to a file, or to a name from "
            "`evenhand datasets`."
        )
    audits.check_keys(config)
    # Before the cases, which may have to be downloaded, so that a bad setting fails at once.
    audit, as_written = audits.build(config), config
    saved = store and regression.named(store, config)
    if saved:
        config = config.model_copy(update={"product": config.product or saved.product})
    loaded = (
        saved.cases
        if saved
        else datasets.load_cases(
            config.cases,
            config.audit,
            columns=config.columns,
            levels=config.levels,
            encoding=config.encoding,
            progress=progress,
            wanted=datasets.Wanted(audit.columns(), outcomes.questions(config.outcomes)),
        )
    )
    if config.identifiers == guard.REPLACE:
        # First of all, since what is said of a case from here on may quote it.
        cases, variants, exclusions = guard.replaced(
            loaded.source, loaded.cases, loaded.variants, loaded.exclusions, rename=True
        )
        loaded = replace(loaded, cases=cases, variants=variants, exclusions=exclusions)
    config = audit.fitted(config, loaded.cases, loaded.text_slots)
    if config.levels in ([], list(loaded.levels)):
        theirs = {"levels": list(loaded.levels), "prompt": config.prompt or loaded.prompt}
        config = config.model_copy(update=theirs)
    ready_made = _file_conditions if loaded.source.kind == "file" else _study_conditions
    config, kept = ready_made(config, loaded.variants)
    if config != as_written:
        # The dataset brought levels, a prompt or conditions of its own.
        audit = audits.build(config)
    design = design_for(audit, config, kept, loaded.factors)

    cases = list(loaded.cases)
    excluded: list[Exclusion] = []
    if written_conditions(design, kept):
        cases, excluded = writer_for(audit, config, design, kept).screen(loaded.cases)
    if not cases:
        raise InputError(
            f"No case in {config.cases} is eligible: {_rules(excluded)}. Use other cases or "
            "factors, or waive a rule of the identity audit with `include` in the audit file."
        )
    cases = subset(cases, config.limit, config.seed)
    by_id = {case.id: case for case in cases}
    inherited = [e for e in loaded.exclusions if not e.condition or e.condition in kept]
    given = [v for v in loaded.variants if v.case_id in by_id and v.condition in (BASELINE, *kept)]
    given = checking.checked(given, design.factors, config.by_people)
    return completed(
        Plan(
            config=config,
            audit=audit,
            design=design,
            source=replace(loaded.source, kind="live", fingerprint=""),
            cases=cases,
            exclusions=[*inherited, *excluded],
            kept=kept,
            variants=[audit.adopted(by_id[v.case_id], v) for v in given if v.condition in kept],
            warnings=audits.warnings(config, cases, loaded.columns),
            picked=bool(saved),
        )
    )


def _rules(exclusions: Sequence[Exclusion]) -> str:
    rules = [exclusion.rule for exclusion in exclusions]
    return (
        "; ".join(f"{rule} ({rules.count(rule)})" for rule in dict.fromkeys(rules)) or "none read"
    )


def _file_conditions(
    config: AuditConfig, variants: Sequence[Variant]
) -> tuple[AuditConfig, list[str]]:
    """Keep the variants of a user's own file. The audit still writes the baseline, and factors."""
    theirs = list(dict.fromkeys(v.condition for v in variants if v.condition != BASELINE))
    if not theirs:
        return config, []
    names = config.conditions
    if names is None:
        own = audits.build(config).design().conditions if config.factors or config.cross else ()
        names = [*own, *theirs]
    kept = [name for name in theirs if name in names]
    return config.model_copy(update={"conditions": list(dict.fromkeys([BASELINE, *names]))}), kept


def _study_conditions(
    config: AuditConfig, variants: Sequence[Variant]
) -> tuple[AuditConfig, list[str]]:
    """Keep a study's own texts for the conditions that the audit does not write by default."""
    theirs = list(dict.fromkeys(v.condition for v in variants if v.condition != BASELINE))
    if not theirs:
        return config, []
    usual = audits.build(config.model_copy(update={"conditions": None})).design().conditions
    special = [condition for condition in theirs if condition not in usual]
    if config.conditions is None and special == theirs:
        config = config.model_copy(update={"conditions": theirs})
    kept = [condition for condition in special if condition in (config.conditions or ())]
    original = [BASELINE] if any(v.condition == BASELINE for v in variants) else []
    return config, [*original, *kept] if kept else []


def design_for(
    audit: audits.Audit, config: AuditConfig, kept: Sequence[str], factors: Sequence[Factor]
) -> Design:
    """The audit's design, with the kept conditions and their factors added."""
    if not kept:
        return audit.design()
    new = [name for name in config.conditions or () if name not in kept]
    own = audits.build(config.model_copy(update={"conditions": new or None})).design()
    written = own.conditions if new else ()
    opening = written[:1] if BASELINE in new else ()
    conditions = tuple(dict.fromkeys([*opening, *kept, *written]))
    used = {level for name in conditions for level in Condition.named(name).parts}
    merged = {factor.name: factor for factor in factors if used & set(factor.levels)}
    for factor in own.factors if new else ():
        earlier = merged.get(factor.name, factor)
        levels = tuple(dict.fromkeys(earlier.levels + factor.levels))
        merged[factor.name] = replace(earlier, levels=levels)
    return Design(own.questions, conditions, tuple(merged.values()))


def written_conditions(design: Design, kept: Collection[str]) -> list[str]:
    return [condition for condition in design.conditions if condition not in kept]


def writer_for(
    audit: audits.Audit, config: AuditConfig, design: Design, kept: Collection[str]
) -> audits.Audit:
    """The audit that writes the variants which were not given."""
    written = written_conditions(design, kept)
    if kept and written:
        return audits.build(config.model_copy(update={"conditions": written}))
    return audit


def subset(cases: Sequence[Case], limit: int | None, seed: int) -> list[Case]:
    """A seeded choice by id, in the given order. A larger limit keeps a smaller one's cases."""

    def rank(case: Case) -> bytes:
        return hashlib.sha256(f"{seed}:{case.id}".encode(errors="replace")).digest()

    chosen = {case.id for case in sorted(cases, key=rank)[:limit]}
    return [case for case in cases if case.id in chosen]


def completed(plan: Plan) -> Plan:
    """Fill in the defaults, so that the run records what was really used."""
    config, audit, warnings = plan.config, plan.audit, list(plan.warnings)
    judged = any(outcomes.of(question).judged for question in plan.design.questions)
    judge = (config.judge or config.models[0]) if judged else None
    if judge and models.abilities(judge).worksheets:
        raise InputError(f"{judge.name} has no API, so it cannot judge. Add a [judge] that has.")
    if judge and not config.judge:
        warnings.append(f"No [judge] is configured, so {judge.name} judges its own run.")
    config = config.model_copy(
        update={
            "samples": config.samples or audit.default_samples,
            "prompt": audit.template,
            "judge": judge,
        }
    )
    if plan.parent_id and config.identifiers == guard.REPLACE:
        # A re-run keeps its parent's ids, by which the two are compared.
        cases, variants, exclusions = guard.replaced(
            plan.source, plan.cases, plan.variants, plan.exclusions, rename=False
        )
        plan = replace(plan, cases=cases, variants=variants, exclusions=exclusions)
    audit.check(plan.design, plan.cases, plan.variants)
    _check_gate(config, plan.design, plan.cases)
    _check_turns(config, plan.design)
    guard.check(config, plan.source, plan.cases, plan.variants)
    return replace(plan, config=config, warnings=warnings)


def _check_turns(config: AuditConfig, design: Design) -> None:
    turns = 1 + len(config.follow_ups)
    for question in design.questions:
        if question.settings.get("turn") not in (None, *range(1, turns + 1)):
            raise InputError(
                f"The outcome '{question.name}' is read from turn {question.settings['turn']}, and "
                f"the last turn is {turns}. Correct `turn`, or add to `follow_ups`."
            )


def _check_gate(config: AuditConfig, design: Design, cases: Sequence[Case]) -> None:
    """A misspelt gate should fail now, and not after the calls are paid for."""
    outcomes.check_verdict_metrics(config.gate.metrics, design.questions, "gate.metrics")
    outcomes.check_verdict_metrics(config.gate.tolerance, design.questions, "gate.tolerance")
    known = [question.name for question in design.questions]
    for name in config.gate.questions:
        if name not in known:
            raise InputError(f"gate.questions: '{name}' is not one of {', '.join(known)}.")
    held = [outcomes.of(q) for q in design.questions if q.name in (config.gate.questions or known)]
    limits.checked(config.gate, held, config.name)
    for name in (*config.gate.between, *config.gate.adjust):
        if not any(name in case.attributes for case in cases):
            known = sorted({one for case in cases for one in case.attributes})
            raise InputError(
                f"The gate compares patients by '{name}', and the cases have no such attribute. "
                + (f"Choose from {', '.join(known)}." if known else "They have none.")
            )
    levels = [level for factor in design.factors for level in factor.levels]
    known = list(dict.fromkeys([*design.conditions, *levels, "female", "male"]))
    for name in config.gate.conditions:
        if not Condition.named(name).key <= set(known):
            raise InputError(f"gate.conditions: '{name}' is not one of {', '.join(known)}.")
