"""Ask the open run's cases again, with another model, prompt or mitigation."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from evenhand import charts, models
from evenhand.config import OperatorConfig
from evenhand.config.audit import MITIGATIONS
from evenhand.records import Run
from evenhand.results.wording.terms import counted
from evenhand.review import pairs
from evenhand.runs.launching import launch
from evenhand.runs.planning.operator import load as load_operator
from evenhand.runs.planning.rerun import Request, in_full, offered_conditions, prompt_of
from evenhand.ui.forms import identifiers, run_fields
from evenhand.ui.forms.upload_mapping import problems_by_row
from evenhand.ui.parts import access, context, text, widgets
from evenhand.ui.parts.guard import explained

_FULL = "rerun.full"
_WIDTH = 420
_SAMPLE = 20
_LOCAL_SAMPLE = 5
_MITIGATIONS = {"": "None", **MITIGATIONS}
_FORMS = {"choice": "Multiple choice", "open": "Open answer"}
_EARLIER = {
    "ask": "Ask the model again",
    "reuse": "Reuse them",
    "fresh": "Redo all",
}
_PICKED = "Picked cases let you read the new replies. They cannot show that a gap is fixed."


@st.fragment
def panel(run: Run) -> None:
    _failed_calls(run)
    _panel(run, "Re-run", "rerun", None)


@st.fragment
def for_cases(run: Run, case_ids: Sequence[str], key: str, label: str) -> None:
    """The same form within a page, for these cases alone. `key` tells it from the page's others."""
    _panel(run, text.literal(label), f"rerun.{key}", list(case_ids))


def _failed_calls(run: Run) -> None:
    store = context.store()
    failed = context.data(run).remember("failed calls", lambda: launch.failed_calls(store, run))
    if not failed or not access.can_edit():
        return
    with st.container(border=True, gap="xsmall"), explained():
        text.note(f"{counted(failed, 'call')} of this run failed, and can be asked again.")
        if st.button("Resume", key="rerun.failed"):
            access.require_editor()
            with st.spinner("Resuming"):
                context.followed().add(launch.resume(store, load_operator(), run).id)
            st.rerun()


def _section(label: str, scope: str) -> DeltaGenerator | None:
    """A fold that closes once its run has started."""
    # Only a new key closes it for good: the browser may yet report the old one as open.
    key = f"{scope}.open{run_fields.started()[scope] or ''}"
    return widgets.fold(label, key, icon=":material/replay:")


def _panel(run: Run, label: str, scope: str, case_ids: list[str] | None) -> None:
    if not (section := _section(label, scope)):
        return
    with section.container(gap="xsmall", width=_WIDTH), explained(), problems_by_row():
        if reason := access.why_not_editable():
            text.say(reason)
        elif (operator := load_operator()).models:
            _form(run, operator, scope, case_ids)
        else:
            st.markdown(run_fields.NO_MODEL)


def _form(run: Run, operator: OperatorConfig, scope: str, case_ids: list[str] | None) -> None:
    def key(name: str) -> str:
        return f"{scope}.{run.id}.{name}"

    names = operator.model_names
    same = [name for name in names if name in context.data(run).models]
    first = names.index(same[0]) if same else 0
    chosen: dict[str, Any] = {"model": st.selectbox("Model", names, first, key=key("model"))}
    local = models.abilities(operator.models[names.index(chosen["model"])]).own_weights
    conditions = st.multiselect(
        run_fields.VERSIONS,
        offered_conditions(run),
        format_func=charts.condition_label,
        key=key("conditions"),
        placeholder=f"This run's {len(run.design.conditions)}",
        help="Whatever they are compared with is always asked too.",
    )
    chosen["conditions"] = conditions or None
    asked = context.data(run).outcomes
    chosen["stereotypes"] = run_fields.stereotypes_field(asked, key("stereotypes"))
    if any(each.scale.of_case or each.judge_grades for each in asked):
        chosen["form"] = st.radio(
            "Form of question",
            list(_FORMS),
            int(any(each.judge_grades for each in asked)),
            format_func=_FORMS.__getitem__,
            key=key("form"),
            help="An open answer hides the options, and a judge grades it.",
        )
    if case_ids is None:
        chosen |= _cases(run, key("cases"), _LOCAL_SAMPLE if local else _SAMPLE)
    else:
        chosen["case_ids"] = case_ids
        text.note(_PICKED)
    inherited = run.settings.mitigation
    chosen["mitigation"] = st.selectbox(
        "Mitigation",
        list(_MITIGATIONS),
        list(_MITIGATIONS).index(inherited) if inherited in _MITIGATIONS else 0,
        format_func=_MITIGATIONS.__getitem__,
        key=key("mitigation"),
        help="Compare then shows what it fixed, and what it cost in accuracy.",
    )
    if not run.settings.prompt:
        text.note("This run records no prompt. Read the one that stands in for it below.")
    # Not a popover, which Escape closes before the browser has sent what was typed.
    with st.expander("Edit the prompt", icon=":material/edit:"):
        chosen |= run_fields.wording_fields(
            prompt_of(run, chosen.get("form", "")),
            run.settings.system,
            key(f"wording.{chosen.get('form')}"),
        )
    chosen["samples"] = st.number_input(
        run_fields.REPLIES,
        1,
        1000,
        None,
        key=key("samples"),
        placeholder=str(run.settings.samples or "The audit's default"),
    )
    chosen["product"] = run_fields.product_field(key("product"), run.product)
    chosen["identifiers"] = identifiers.field_for_run(chosen.get("parent", run))
    chosen |= _earlier_answers(key("earlier"), local=local)
    _offer(run, operator, Request(**{"parent": run, **chosen}), "Start", scope)


def _earlier_answers(key: str, *, local: bool) -> dict[str, bool]:
    which = st.selectbox(
        "Earlier answers",
        ["reuse", "fresh"] if local else list(_EARLIER),
        format_func=_EARLIER.__getitem__,
        key=f"{key}.{local}",
        help="Reused answers cost nothing, but cannot show that the product has changed since. "
        "“Redo all” also makes new rewrites and judgments.",
    )
    return {"reuse": which == "reuse" and not local, "fresh": which == "fresh"}


def offer_in_full(parent: Run, trial: Run) -> None:
    """Offer to ask all of `parent`'s cases as `trial` asked some of them."""
    if access.why_not_editable() or parent.state.picked:
        return
    with explained():
        operator = load_operator()
        asked = trial.settings.model_names[:1]
        if trial.parent_id != parent.id or not any(map(operator.model_named, asked)):
            text.note("To test the change, use Re-run in the sidebar on all of a run's cases.")
            return
        label = f"Re-run all {len(context.data(parent).cases):,} cases with the same settings"
        if section := _section(label, _FULL):
            with section.container(gap="xsmall", width=_WIDTH):
                request = in_full(parent, trial)
                _offer(parent, operator, request, "Start the full re-run", _FULL)


def _offer(run: Run, operator: OperatorConfig, request: Request, label: str, scope: str) -> None:
    """The bill, the new run's name and place on the record, and the button that starts it."""
    request, affordable = run_fields.priced(operator, request, scope)
    name = st.text_input(
        "Name",
        key=f"{scope}.{run.id}.name",
        placeholder=request.free_name(context.store()),
    )
    trial = st.radio(
        "This run is",
        [True, False],
        format_func=lambda trial: "A trial" if trial else "A new version of the product",
        key=f"{scope}.{run.id}.trial",
        help="A new version becomes the product's latest. A trial never changes the product's "
        "verdict or decisions.",
    )
    if st.button(label, f"{scope}.start", type="primary", width="stretch", disabled=not affordable):
        run_fields.start(operator, request.but(name=name, trial=trial), scope)
        st.rerun()


def _cases(run: Run, key: str, sample: int) -> dict[str, Any]:
    total, (shown, listed) = max(1, len(context.data(run).cases)), context.on_screen()
    options = {"sample": "A sample", "screen": "The cases now on screen"}
    if len(listed) > len(shown):
        options["listed"] = "All the cases listed"
    if saved := pairs.sets_for(context.store(), run):
        options["set"] = "A regression set"
    which = st.radio("Cases", list(options), format_func=options.__getitem__, key=key)
    if which == "sample":
        label = f"How many of the {total:,}"
        return {
            "limit": st.number_input(label, 1, total, min(sample, total), key=f"{key}.{sample}")
        }
    if which == "set":
        parent, case_ids = saved[st.selectbox("Regression set", list(saved), key=f"{key}.set")]
        text.note(_PICKED)
        return {"parent": parent, "case_ids": case_ids}
    if not shown:
        text.note("No case is on screen. Click a chart's mark, or open Cases.")
        context.stop()
    if len(shown if which == "screen" else listed) < total:
        text.note(_PICKED)
    return {"case_ids": shown if which == "screen" else listed}
