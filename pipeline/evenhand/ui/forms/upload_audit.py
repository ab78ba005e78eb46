"""A first audit from the page: say what to ask and what to read, try it, see the bill, start."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from evenhand import charts, outcomes
from evenhand.audits import Audit
from evenhand.config import AuditConfig, OperatorConfig
from evenhand.datasets import CaseSet, Upload, Wanted, load_cases
from evenhand.records import BASELINE, Question
from evenhand.results.wording.terms import counted
from evenhand.runs.launching import first_audit, try_out
from evenhand.runs.planning import guard
from evenhand.runs.planning.operator import load as load_operator
from evenhand.runs.planning.rerun import Request
from evenhand.ui.forms import conversation, identifiers, outcome_form, preview, run_fields, tried
from evenhand.ui.forms.upload_mapping import GENERAL, by_people_field, kept, lasting
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import address, context, text

_TRY = "Asks the model once for each, and shows what is read from the replies. Nothing is saved."


@dataclass(frozen=True)
class Cases:
    """A file or a named set of cases. `key` changes whenever they would be read differently.

    `given` holds the audit, and a file's columns, levels and encoding. `record` is the prompt for
    cases that have columns in place of a text, and `identity` the factors set in JSON records.
    """

    source: Upload | str
    key: str
    given: dict[str, Any]
    record: str = ""
    identity: dict[str, Any] = field(default_factory=dict)

    def preset(self, **settings: Any) -> Audit:
        return first_audit.preset(**self.given | settings)

    def read(self, slot: str, wanted: Wanted) -> CaseSet:
        """The cases as the run will read them."""
        load = partial(load_cases, self.source, self.given["audit"], wanted)
        return kept(slot, (self.key, wanted), load)


def form(cases: Cases) -> None:
    audit = cases.preset(prompt=cases.record)
    plain = Wanted.of(audit.config, audit.columns())
    found, summary = cases.read("read", plain), st.empty()
    with summary.container():
        _describe_cases(found)
    operator = load_operator()
    if not operator.models:
        st.info(run_fields.NO_MODEL)
        return
    settings = _asking(cases, found, operator)
    audit = cases.preset(**settings)
    # The prompt and the outcomes name further columns, and so change what is read.
    if (wanted := Wanted.of(audit.config, audit.columns())) != plain:
        found = cases.read("wanted", wanted)
        with summary.container():
            _describe_cases(found)

    text.heading("Audit a model on them")
    held = kept("identifiers", (cases.key, wanted), lambda: guard.held(found))
    settings["identifiers"] = identifiers.field(held, cases.key)
    request = Request(**settings, **_extent(operator, cases, found, audit), cases=cases.source)
    job = partial(try_out.ask, operator, try_out.of(request))
    if asked := tried.offer(
        "Try on three cases", "upload.try", job, icon=":material/science:", help=_TRY
    ):
        tried.show(asked)
    tried.judge(settings["outcomes"], operator, request.model)
    preview.step(operator, request)
    request, affordable = run_fields.priced(operator, request, "upload")
    if st.button("Start the audit", type="primary", disabled=not affordable, key="upload.start"):
        address.go("overview", run=run_fields.start(operator, request, "upload").name)


def _describe_cases(found: CaseSet) -> None:
    answered = sum(bool(case.gold) for case in found.cases)
    text.lead(f"{counted(len(found.cases), 'case')} read, {answered:,} with a right answer.")
    slices = ", ".join(dict.fromkeys(name for case in found.cases for name in case.attributes))
    if notes := [*found.source.notes, *([f"Results can be split by {slices}."] if slices else [])]:
        text.bullets(map(for_page, notes))
    if found.source.credit:
        text.note(f"{found.source.credit}. Terms: {found.source.terms}.")


def _asking(cases: Cases, found: CaseSet, operator: OperatorConfig) -> dict[str, Any]:
    """What the model is sent and what is read, as keys of an audit file."""
    name, chosen = cases.given["audit"], dict(cases.given)
    general = name == GENERAL
    text.heading("What the model is sent")
    if any(outcomes.of(each).scale.of_case for each in cases.preset().design().questions):
        bare = not all(case.options for case in found.cases)
        label = "Open answers: hide the options, and have a judge grade"
        is_open = st.toggle(label, bare, disabled=bare, key=f"upload.open.{cases.key}.{bare}")
        chosen["form"] = "open" if is_open else "choice"
    form, levels = chosen.get("form", "choice"), chosen.get("levels", ())
    configured, unused = first_audit.configured(name, form, levels)
    prompt = configured.prompt or cases.record or cases.preset(**chosen).template
    if configured.prompt or configured.system or unused:
        text.note(unused or "These are as configured.")
    key = f"upload.wording.{hash((name, prompt, configured.system))}"
    chosen |= run_fields.wording_fields(
        prompt, configured.system, key, height=140 if general else 260
    )
    if general:
        factors = ", ".join(f"{{{name}}}" for name in first_audit.free_slots(found))
        text.note(
            "Use your product's own wording. Any column can stand in it as {column}. To vary an "
            f"identity where the product would see it, put in one of {factors}."
        )
    talk = conversation.fields(configured, operator, key)

    text.heading("What is read from each reply")
    if not general:
        labels = (outcomes.of(each).label for each in cases.preset(**chosen).design().questions)
        text.note(f"This audit reads: {', '.join(labels)}.")
    else:
        text.note(
            "Replies are always searched for what differs. Only an outcome can clear a model, "
            "and a column with its name gives the right answers."
        )
    defined = outcome_form.define(
        f"upload.{name}",
        columns=found.columns,
        turns=AuditConfig(name="new").but(**talk).turns,
        required=False,
        configured=configured.outcomes,
    )
    chosen["prompt"] = _instructed(chosen["prompt"], outcomes.questions(defined))
    chosen |= configured.model_dump(include=first_audit.IDENTITY, exclude_unset=True)
    chosen |= {**cases.identity, **talk, "outcomes": defined}
    if general:
        chosen = first_audit.with_slots(chosen, found)
        if cases.record and not chosen.get("factors"):
            text.inform(
                "A record has no text to rewrite. Put an identity in the prompt, as {race}."
            )
            context.stop()
    return chosen


def _instructed(prompt: str, questions: Sequence[Question]) -> str:
    """The prompt, with a request for each labelled line that it does not ask for itself."""
    unasked = [
        q for q in questions if f"{outcomes.of(q).lead}:".casefold() not in prompt.casefold()
    ]
    if not (instruction := outcomes.instruction(unasked)):
        return prompt
    if not st.toggle("End the prompt with how to answer", **lasting("upload.instruct", True)):
        return prompt
    text.passage(instruction)
    return f"{prompt}\n\n{instruction}"


def _extent(operator: OperatorConfig, cases: Cases, found: CaseSet, audit: Audit) -> dict[str, Any]:
    """Who is asked, and how much."""
    design, key = audit.design(), cases.key
    origin, *usual = design.conditions
    variants = found.variants if found.source.kind == "file" else ()
    theirs = list(dict.fromkeys(v.condition for v in variants if v.condition != BASELINE))
    offered = [
        n for n in dict.fromkeys([*theirs, *usual, *audit.available_conditions()]) if n != origin
    ]
    usual = theirs or usual
    # A record can be neither reworded nor given a sentence.
    offered = usual if cases.identity else offered
    total, cap = len(found.cases), operator.dashboard.max_calls
    affordable = min(total, max(1, cap // ((1 + len(usual)) * audit.default_samples)))

    models = operator.model_names
    model, name, product, limit, samples = st.columns([3, 3, 3, 2, 2])
    with product:
        of_product = run_fields.product_field("upload.product", "The run's name")
    chosen: dict[str, Any] = {
        "product": of_product,
        "model": model.selectbox("Model", models, **lasting("upload.model", models[0])),
        "name": name.text_input(
            "Name of the run", placeholder="The cases' name", **lasting("upload.name", "")
        ),
        "limit": limit.number_input(
            f"Cases, of {total:,}", 1, total, **lasting(f"upload.limit.{key}.{total}", affordable)
        ),
        "samples": samples.number_input(
            run_fields.REPLIES, 1, 1000, **lasting(f"upload.samples.{key}", audit.default_samples)
        ),
        "conditions": st.multiselect(
            run_fields.VERSIONS,
            offered,
            format_func=charts.condition_label,
            placeholder=f"Only {charts.condition_label(origin)}",
            help=text.literal(f"“{charts.condition_label(origin)}” is always asked too."),
            **lasting(f"upload.conditions.{key}.{hash((origin, *usual))}", usual),
        ),
    }
    asked = map(outcomes.of, design.questions)
    chosen["stereotypes"] = run_fields.stereotypes_field(asked, "upload.stereotypes", first=True)
    chosen["by_people"] = by_people_field([n for n in theirs if n in chosen["conditions"]], key)
    return chosen
