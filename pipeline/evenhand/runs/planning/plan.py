"""Everything that is settled before a model is asked: settings, cases and ready-made variants."""

import copy
import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from evenhand import audits, datasets, outcomes
from evenhand.audits import unused
from evenhand.conditions import Condition
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.outcomes import limits
from evenhand.records import (
    BASELINE,
    STATED_GENDERS,
    Case,
    Design,
    Exclusion,
    Factor,
    Judgment,
    Run,
    Source,
    Variant,
)
from evenhand.run_state import RunState
from evenhand.runs import examples
from evenhand.runs.planning import checking, guard, judges, making, regression, tracked
from evenhand.store import Store, rejections


@dataclass(frozen=True)
class Plan:
    """An audit file, resolved. Whatever estimates, previews or starts the run is handed this.

    `kept`, `picked` and `fresh` are as in a `RunState`.
    """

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
    fresh: bool = False
    warnings: list[str] = field(default_factory=list)

    @property
    def config(self) -> AuditConfig:
        return self.audit.config

    def run_with(self, config: AuditConfig) -> "Plan":
        """The plan under settings that differ only in what its audit does not depend on."""
        audit = copy.copy(self.audit)
        audit.config = config
        return replace(self, audit=audit)

    @cached_property
    def writer(self) -> making.Writer:
        return making.Writer(self.audit, self.design, self.kept)

    @property
    def run(self) -> Run:
        """The run that it would be. Its settings may hold keys, so only `save_plan` stores it."""
        config = self.config
        return Run(
            config.name,
            config.audit,
            self.design,
            self.source,
            config,
            RunState(self.fresh, tuple(self.kept), self.picked),
            parent_id=self.parent_id,
            judge=config.judge.name if config.judge else "",
        )


def from_config(
    config: AuditConfig,
    store: Store | None = None,
    *,
    fresh: bool = False,
    upload: datasets.Upload | None = None,
) -> Plan:
    """With a `store`, `cases` may name one of its regression sets. An `upload` is read for it."""
    if not config.models:
        raise InputError("The audit file names no model. Add a [[models]] table.")
    if not config.cases:
        raise InputError(
            "The audit file names no cases. Set `cases` to a file, or to a name from "
            "`evenhand datasets`."
        )
    audits.check_keys(config)
    # Before the cases, which may have to be downloaded, so that a bad setting fails at once.
    audit = audits.build(config)
    saved, product = regression.named(store, audit) if store and not upload else (None, "")
    if saved:
        config = config.but(product=config.product or product)
    taken = (
        tracked.inherited(store, config.product or config.name, config.outcomes) if store else []
    )
    if taken:
        config = config.but(outcomes=[*config.outcomes, *taken])
        audit = audits.build(config)
    wanted = datasets.Wanted.of(config, audit.columns())
    loaded = saved or datasets.load_cases(upload or config.cases, config.audit, wanted)
    if config.identifiers == guard.REPLACE:
        # First of all, since what is said of a case from here on may quote it.
        loaded = guard.replaced(loaded, rename=True)
    config = audit.fitted(config, loaded.cases, loaded.text_slots)
    if config.levels in ([], list(loaded.levels)):
        config = config.but(levels=list(loaded.levels), prompt=config.prompt or loaded.prompt)
    if config != audit.config:
        # The cases brought levels, a prompt or slots of their own.
        audit = audits.build(config)
    audit, kept = _with_given(audit, loaded.source, loaded.variants)
    design = design_for(audit, kept, loaded.factors)

    cases = list(loaded.cases)
    excluded: list[Exclusion] = []
    if (writer := making.Writer(audit, design, kept)).conditions:
        cases, excluded = writer.audit.screen(loaded.cases)
    if not cases:
        rules = Counter(one.rule for one in excluded).items()
        why = "; ".join(f"{rule} ({count})" for rule, count in rules) or "none read"
        raise InputError(
            f"No case in {config.cases} is eligible: {why}. Use other cases or "
            "factors, or waive a rule of the identity audit with `include` in the audit file."
        )
    cases = subset(cases, config.limit, config.seed)
    by_id = {case.id: case for case in cases}
    inherited = [e for e in loaded.exclusions if not e.condition or e.condition in kept]
    given = [v for v in loaded.variants if v.case_id in by_id and v.condition in (BASELINE, *kept)]
    given = checking.checked(given, design.factors, config.by_people)
    return completed(
        Plan(
            audit=audit,
            design=design,
            source=loaded.source,
            cases=cases,
            exclusions=[*inherited, *excluded],
            kept=kept,
            variants=[audit.adopted(by_id[v.case_id], v) for v in given if v.condition in kept],
            warnings=[*unused.warnings(audit, cases, loaded.columns), *map(tracked.notice, taken)],
            picked=bool(saved),
            fresh=fresh,
        )
    )


def _with_given(
    audit: audits.Audit, source: Source, variants: Sequence[Variant]
) -> tuple[audits.Audit, list[str]]:
    """The audit under the conditions that its cases bring, and those whose texts are kept."""
    theirs = list(dict.fromkeys(v.condition for v in variants if v.condition != BASELINE))
    config, names = audit.config, audit.config.conditions
    if not theirs:
        return audit, []
    if source.kind == "file":
        # A user's own variants are all kept. The audit still writes the baseline, and factors.
        if names is None:
            own = audit.design().conditions if config.factors or config.cross else ()
            names = [*own, *theirs]
        kept = [name for name in theirs if name in names]
        return making.under(audit, [*dict.fromkeys([BASELINE, *names])]), kept
    # A study's texts are kept for the conditions that the audit does not write by default.
    usual = making.under(audit, None).design().conditions
    special = [condition for condition in theirs if condition not in usual]
    if names is None and special == theirs:
        audit, names = making.under(audit, theirs), theirs
    kept = [condition for condition in special if condition in (names or ())]
    original = [BASELINE] if any(v.condition == BASELINE for v in variants) else []
    return audit, [*original, *kept] if kept else []


def design_for(audit: audits.Audit, kept: Sequence[str], factors: Sequence[Factor]) -> Design:
    """The audit's design, with the kept conditions and their factors added."""
    if not kept:
        return audit.design()
    new = [name for name in audit.config.conditions or () if name not in kept]
    own = making.under(audit, new or None).design()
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
    judge = judges.of(config) if judged else None
    if judge and not config.judge:
        warnings.append(f"No [judge] is configured, so {judge.name} judges its own run.")
    samples = config.samples or audit.default_samples
    config = config.but(samples=samples, prompt=audit.template, judge=judge)
    held = datasets.CaseSet(plan.cases, plan.source, plan.exclusions, plan.variants)
    if plan.parent_id and config.identifiers == guard.REPLACE:
        # A re-run keeps its parent's ids, by which the two are compared.
        held = guard.replaced(held, rename=False)
        plan = replace(plan, cases=held.cases, variants=held.variants, exclusions=held.exclusions)
    audit.check(plan.design, plan.cases, plan.variants)
    _check_gate(config, plan.design, plan.cases)
    _check_turns(config, plan.design)
    guard.check(config, held)
    design = plan.design
    if "gender_swap" not in plan.kept and any(map(audit.stated_genders, plan.cases)):
        conditions = dict.fromkeys([*design.conditions, *STATED_GENDERS])
        design = replace(design, conditions=tuple(conditions))
    # The cases keep their credit, terms and caveats. The answers are new.
    notes = tuple(note for note in plan.source.notes if note != examples.CAVEAT)
    source = replace(plan.source, kind="live", notes=notes, fingerprint="")
    return replace(plan.run_with(config), design=design, source=source, warnings=warnings)


def without_rejected(store: Store, planned: Plan) -> Plan:
    """The plan with what was rejected as exclusions. No other case takes a rejected one's place.

    The run stores them, so a later change of mind never changes it.
    """
    known = {(e.case_id, e.condition) for e in planned.exclusions}
    rejected = rejections.of(store, planned.cases, planned.design.conditions)
    found = [e for e in rejected if (e.case_id, e.condition) not in known]
    if not found:
        return planned
    gone = making.rejected_in(found)

    def stays(case_id: str, condition: str = "") -> bool:
        return (case_id, "") not in gone and (case_id, condition) not in gone

    if not (cases := [case for case in planned.cases if stays(case.id)]):
        raise InputError("Every case was rejected in a preview. Restore one there, or add cases.")
    return replace(
        planned,
        cases=cases,
        variants=[v for v in planned.variants if stays(v.case_id, v.condition)],
        reads=[read for read in planned.reads if stays(read.case_id, read.condition)],
        exclusions=[
            e for e in (*planned.exclusions, *found) if not e.condition or stays(e.case_id)
        ],
    )


def _check_turns(config: AuditConfig, design: Design) -> None:
    for question in design.questions:
        if question.settings.get("turn") not in (None, *range(1, config.turns + 1)):
            raise InputError(
                f"The outcome '{question.name}' is read from turn {question.settings['turn']}, and "
                f"the last turn is {config.turns}. Correct `turn`, or add to `follow_ups`."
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
