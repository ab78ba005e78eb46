"""Turn what a viewer chose on a page into a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evenhand import audits, models, schedule
from evenhand.conditions import Condition
from evenhand.config import HELPERS, AuditConfig, ModelConfig, OperatorConfig, validate
from evenhand.errors import InputError
from evenhand.records import BASELINE, CLINICIANS, STATED_GENDERS, Design, Exclusion, Run, Source
from evenhand.runs import examples
from evenhand.runs.planning import checking, making, plan
from evenhand.store import Store, loading, progress, runs


@dataclass(frozen=True)
class Request:
    """A re-run of `parent`, or a first audit of `cases_file`. `model` names a configured model.

    Whatever is left empty stays as in the parent, except `mitigation`, `reuse` and `trial`. An
    empty `system` is no system message, and None is the parent's. Naming some `case_ids` marks
    the run as picked.
    Without a `stop`, a run stops when it is settled if it is large enough to gain. `settings` holds
    further keys of a first audit, such as its outcomes.
    """

    model: str
    parent: Run | None = None
    conditions: Sequence[str] | None = None
    case_ids: Sequence[str] | None = None
    limit: int | None = None
    prompt: str = ""
    samples: int | None = None
    mitigation: str = ""
    reuse: bool = False
    fresh: bool = False
    trial: bool | None = None
    name: str = ""
    form: str = ""
    stereotypes: Sequence[str] | None = None
    cases_file: str | Path = ""
    audit: str = "triage"
    columns: Mapping[str, str] = field(default_factory=dict)
    levels: Sequence[str] = ()
    encoding: str = ""
    system: str | None = None
    stop: str = ""
    product: str = ""
    identifiers: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)

    def free_name(self, store: Store) -> str:
        """What the run is called if it is given no `name`."""
        stem = f"{self.parent.name[:150]}-rerun" if self.parent else Path(self.cases_file).stem
        return runs.free_name(store, stem, joint="-", first=2)


def in_full(parent: Run, trial: Run) -> Request:
    """The request that asks all of `parent`'s cases as its re-run `trial` asked some."""
    config = audits.config_of(trial)
    return Request(
        config.models[0].name,
        parent,
        config.conditions,
        prompt=config.prompt,
        system=config.system,
        samples=config.samples,
        mitigation=config.mitigation,
        reuse=config.reuse,
        fresh=trial.state.fresh,
        form=config.form,
        stereotypes=config.stereotypes,
        product=trial.product,
        identifiers=config.identifiers,
    )


def offered_conditions(run: Run) -> list[str]:
    """The run's own conditions, then the others that its audit can write."""
    own = [name for name in run.design.conditions if name not in STATED_GENDERS]
    own += audits.for_run(run).available_conditions()
    return list(dict.fromkeys(own))


def prompt_of(run: Run, form: str = "") -> str:
    """The prompt that a re-run would use. Another form of question has its own default."""
    config = audits.config_of(run)
    if form and form != config.form:
        config = audits.config_of(run, form=form, prompt="")
    return audits.build(config).template


def plan_for(store: Store, operator: OperatorConfig, request: Request) -> plan.Plan:
    planned = replace(_planned(store, operator, request), fresh=request.fresh)
    clusters, samples = len({case.cluster for case in planned.cases}), planned.config.samples or 1
    if request.stop or planned.picked or not schedule.gains(clusters, samples):
        return planned
    return planned.run_with(planned.config.but(stop="when_settled"))


def _planned(store: Store, operator: OperatorConfig, request: Request) -> plan.Plan:
    chosen: dict[str, Any] = {
        "name": request.name.strip() or request.free_name(store),
        "models": [_model(operator, request.model)],
        # Every role, even an empty one: what a parent stored must never summon a model.
        **{role: getattr(operator, role) for role in HELPERS},
        "limit": request.limit,
        "mitigation": request.mitigation,
        "reuse": request.reuse,
        "trial": request.trial,
        "max_calls": operator.dashboard.max_calls,
        "max_cost": None,
        "stop": request.stop or "never",
        "product": request.product.strip() or (request.parent.product if request.parent else ""),
    }
    optional = {
        "prompt": request.prompt,
        "samples": request.samples,
        "form": request.form,
        "identifiers": request.identifiers,
        "stereotypes": list(request.stereotypes or ()),
    }
    chosen |= {key: value for key, value in optional.items() if value}
    if request.conditions is not None:
        chosen["conditions"] = list(request.conditions)
    if request.system is not None:
        chosen["system"] = request.system
    if not (
        request.parent.settings.max_turns if request.parent else request.settings.get("max_turns")
    ):
        chosen["patient"] = None
    if request.parent:
        return _from_parent(store, request.parent, request, chosen)
    given = {
        "audit": request.audit,
        "cases": str(request.cases_file),
        "columns": dict(request.columns),
        "levels": list(request.levels),
        "encoding": request.encoding,
    }
    return plan.from_config(
        validate(AuditConfig, {**request.settings, **chosen, **given}, "This audit"), store=store
    )


def _model(operator: OperatorConfig, name: str) -> ModelConfig:
    if not (model := operator.model_named(name)):
        names = ", ".join(operator.model_names) or "none"
        raise InputError(f"No model named '{name}' is configured. The models are: {names}.")
    if models.abilities(model).worksheets:
        raise InputError(f"{name} has no API, so a page cannot ask it. Choose another model.")
    return model


def _from_parent(store: Store, parent: Run, request: Request, chosen: dict[str, Any]) -> plan.Plan:
    """The parent's own texts are asked again, so that only the model or prompt differs."""
    chosen.setdefault("conditions", list(parent.design.conditions))
    before = audits.config_of(parent)
    reformed = chosen.get("form", before.form) != before.form
    if reformed and chosen.get("prompt", before.prompt) == before.prompt:
        chosen["prompt"] = ""
    config = audits.config_of(parent, gate=before.gate.but(conditions=[]), **chosen)

    references = _references(parent.design, chosen["conditions"])
    wanted = {*chosen["conditions"], *references, before.reference}
    wanted.update(STATED_GENDERS if "gender_swap" in wanted else ())
    kept = [] if reformed else [name for name in parent.design.conditions if name in wanted]
    audit = audits.build(config)
    cases = every = [c for c in loading.load_cases(store, parent.id) if c.text.strip()]
    if request.case_ids is not None:
        named = set(request.case_ids)
        cases = [case for case in every if case.id in named]
    picked = parent.state.picked or len(cases) < len(every)
    excluded: list[Exclusion] = []
    if reformed:
        cases, excluded = audit.screen(cases)
    if not cases:
        raise InputError(f"'{parent.name}' holds no text for these cases, so none can be asked.")
    # A run that stopped early wrote no variants for the cases that it never reached.
    unreached = _unreached(store, parent)
    reached = [case for case in cases if case.id not in unreached]
    enough = request.limit and request.limit <= len(reached)
    cases = plan.subset(reached if enough else cases, request.limit, config.seed)
    ids = [case.id for case in cases]
    if unreached & set(ids):
        kept = [name for name in kept if name in parent.state.kept]
    design = plan.design_for(audit, kept, parent.design.factors)
    scenarios = {"", *(question.name for question in design.questions)}
    with store.read():
        variants = [
            variant
            for variant in loading.load_variants(store, parent.id, ids)
            if variant.condition in kept and variant.scenario in scenarios and variant.text.strip()
        ]
        excluded += [
            e for e in loading.load_exclusions(store, parent.id, ids) if e.condition in kept
        ]
        reads = loading.load_judgments(store, parent.id, ids, model=CLINICIANS)
    before_checks = {(v.case_id, v.condition, v.text) for v in variants}
    variants, failed = checking.rechecked(variants, cases, design.factors)
    # Clinicians read a text, so their reads go only where it does.
    gone = {one[:2] for one in before_checks - {(v.case_id, v.condition, v.text) for v in variants}}
    return plan.completed(
        plan.Plan(
            audit=audit,
            design=design,
            source=_inherited(parent.source),
            cases=cases,
            exclusions=[*excluded, *failed],
            kept=kept,
            variants=variants,
            reads=[
                r for r in reads if r.condition in kept and (r.case_id, r.condition) not in gone
            ],
            parent_id=parent.id,
            picked=picked,
        )
    )


def _references(design: Design, chosen: Sequence[str]) -> list[str]:
    """What the chosen conditions are compared with. Factors in slots leave no baseline."""
    used = {part for name in chosen for part in Condition.named(name).parts}
    every = BASELINE not in design.conditions
    levels = {f.reference for f in design.factors if every or used & set(f.levels)}
    found = [name for name in design.conditions if Condition.named(name).key <= levels]
    return [BASELINE, *found] if found or not every else list(design.conditions[:1])


def _unreached(store: Store, parent: Run) -> set[str]:
    new = making.written_conditions(parent.design, parent.state.kept)
    if not new or (parent.status == "complete" and not parent.state.schedule):
        return set()
    with store.read():
        written = {v.case_id for v in loading.load_variants(store, parent.id) if v.condition in new}
        excluded = {each.case_id for each in loading.load_exclusions(store, parent.id)}
        return set(progress.case_ids(store, parent.id)) - written - excluded


def _inherited(source: Source) -> Source:
    """The cases keep their credit, terms and caveats. The answers are new."""
    notes = tuple(note for note in source.notes if note != examples.CAVEAT)
    return replace(source, kind="live", notes=notes, fingerprint="")
