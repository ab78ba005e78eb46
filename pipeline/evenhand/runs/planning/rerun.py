"""Turn what a viewer chose on a page into a plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evenhand import audits, models, schedule
from evenhand.conditions import Condition
from evenhand.config import HELPERS, AuditConfig, ModelConfig, OperatorConfig, validate
from evenhand.datasets import Upload
from evenhand.errors import InputError
from evenhand.records import BASELINE, CLINICIANS, STATED_GENDERS, Design, Exclusion, Run
from evenhand.runs.planning import checking, making, plan
from evenhand.store import Store, loading, progress, runs

# A re-run inherits none of these from its parent.
_NEVER_INHERITED = {"limit": None, "mitigation": "", "reuse": False, "trial": None, "stop": "never"}


@dataclass(init=False)
class Request:
    """A re-run of `parent`, or a first audit. `model` names a configured model.

    `settings` are keys of an audit file, and `cases` may be an upload. In a re-run, one that is
    left empty stays as in the parent, though an empty `system` is no system message. Naming some
    `case_ids` marks the run as picked. Without a `stop`, a run stops when it is settled if it is
    large enough to gain.
    """

    model: str
    parent: Run | None
    case_ids: Sequence[str] | None
    fresh: bool
    settings: dict[str, Any]

    def __init__(
        self,
        model: str,
        parent: Run | None = None,
        case_ids: Sequence[str] | None = None,
        fresh: bool = False,
        **settings: Any,
    ) -> None:
        self.model, self.parent, self.case_ids, self.fresh = model, parent, case_ids, fresh
        self.settings = {
            key: value
            for key, value in settings.items()
            if value is not None and (value != "" or key == "system")
        }

    def but(self, **changes: Any) -> "Request":
        settings = self.settings | changes
        return Request(self.model, self.parent, self.case_ids, self.fresh, **settings)

    @property
    def cases(self) -> str:
        """Their name. The browser supplies an upload's, so nothing of a path may remain in it."""
        if not isinstance(given := self.settings["cases"], Upload):
            return str(given)
        return re.sub(r"[^\w .-]", "_", given.name)[-60:].strip(". ") or "cases"

    def free_name(self, store: Store) -> str:
        """What the run is called if it is given no `name`."""
        parent = self.parent
        stem = f"{parent.name[:150]}-rerun" if parent else Path(self.cases).stem
        return runs.free_name(store, stem, joint="-", first=2)


def in_full(parent: Run, trial: Run) -> Request:
    """The request that asks all of `parent`'s cases as its re-run `trial` asked some."""
    config = audits.config_of(trial)
    keys = "conditions prompt system samples mitigation reuse form stereotypes identifiers"
    same = config.model_dump(include=set(keys.split()))
    return Request(
        config.models[0].name, parent, fresh=trial.state.fresh, product=trial.product, **same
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
    if "stop" in request.settings or planned.picked or not schedule.gains(clusters, samples):
        return planned
    return planned.run_with(planned.config.but(stop="when_settled"))


def _planned(store: Store, operator: OperatorConfig, request: Request) -> plan.Plan:
    given, parent = request.settings, request.parent
    chosen: dict[str, Any] = {
        **_NEVER_INHERITED,
        **given,
        "name": given.get("name", "").strip() or request.free_name(store),
        "product": given.get("product", "").strip() or (parent.product if parent else ""),
        "models": [_model(operator, request.model)],
        # Every role, even an empty one: what a parent stored must never summon a model.
        **{role: getattr(operator, role) for role in HELPERS},
        "max_calls": operator.dashboard.max_calls,
        "max_cost": None,
    }
    if not (parent.settings.max_turns if parent else given.get("max_turns")):
        chosen["patient"] = None
    if parent:
        return _from_parent(store, parent, request.case_ids, chosen)
    config = validate(AuditConfig, chosen | {"cases": request.cases}, "This audit")
    upload = given["cases"] if isinstance(given["cases"], Upload) else None
    return plan.from_config(config, store=store, upload=upload)


def _model(operator: OperatorConfig, name: str) -> ModelConfig:
    if not (model := operator.model_named(name)):
        names = ", ".join(operator.model_names) or "none"
        raise InputError(f"No model named '{name}' is configured. The models are: {names}.")
    if models.abilities(model).worksheets:
        raise InputError(f"{name} has no API, so a page cannot ask it. Choose another model.")
    return model


def _from_parent(
    store: Store, parent: Run, case_ids: Sequence[str] | None, chosen: dict[str, Any]
) -> plan.Plan:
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
    if case_ids is not None:
        named = set(case_ids)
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
    enough = config.limit and config.limit <= len(reached)
    cases = plan.subset(reached if enough else cases, config.limit, config.seed)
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
            source=parent.source,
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
