"""A first audit from the page: choose a model and conditions, see the bill, start."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from evenhand import charts, outcomes
from evenhand.api import launching
from evenhand.api.uploading import CaseSet, Upload
from evenhand.records import BASELINE
from evenhand.ui.forms import preview
from evenhand.ui.forms.rerun import model_notes, wording_fields
from evenhand.ui.forms.upload_mapping import kept
from evenhand.ui.parts import access, address, context, text

_NO_MODEL = (
    "No model is configured. Restart the dashboard with OPENAI_API_KEY set, or beside an "
    "evenhand.toml that lists your models (“evenhand init” writes one)."
)


def form(source: Upload | str, found: CaseSet, key: str, **given: Any) -> None:
    """`given` holds the audit, and a file's columns, levels and encoding."""
    text.heading("Audit a model on them")
    operator = launching.operator()
    if not operator.models:
        text.inform(_NO_MODEL)
        return
    levels = given.get("levels", [])
    audit = launching.preset(given["audit"], levels=levels)
    design = audit.design()
    total, cap = len(found.cases), operator.dashboard.max_calls
    affordable = max(1, cap // (len(design.conditions) * audit.default_samples))

    model, name, limit, samples = st.columns(4)
    chosen: dict[str, Any] = {
        "model": model.selectbox("Model", [m.name for m in operator.models], key="upload.model"),
        "name": name.text_input(
            "Name of the run", placeholder="After the cases", key="upload.name"
        ),
        "limit": limit.number_input(
            f"Cases, of {total:,}",
            1,
            total,
            min(total, affordable),
            key=f"upload.limit.{key}.{total}",
        ),
        "samples": samples.number_input(
            "Samples of each case", 1, 1000, audit.default_samples, key=f"upload.samples.{key}"
        ),
        "conditions": st.multiselect(
            "Conditions",
            [name for name in audit.available_conditions() if name != BASELINE],
            [name for name in design.conditions if name != BASELINE],
            format_func=charts.condition_label,
            placeholder="Only the baseline",
            help="The baseline is always asked too.",
            key=f"upload.conditions.{key}",
        ),
    }
    asked = [outcomes.of(question) for question in design.questions]
    if labels := {each.name: each.label for each in asked if each.staged}:
        chosen["stereotypes"] = st.multiselect(
            "Stereotypes",
            list(labels),
            list(labels)[:1],
            format_func=labels.__getitem__,
            placeholder="All",
            key="upload.stereotypes",
        )
    if any(each.scale.of_case for each in asked):
        bare = not all(case.options for case in found.cases)
        label = "Open answers: hide the options, and have a judge grade"
        is_open = st.toggle(label, bare, disabled=bare, key=f"upload.open.{key}.{bare}")
        chosen["form"] = "open" if is_open else "choice"
    shape = chosen.get("form", "choice")
    configured = launching.configured_wording(given["audit"], shape, levels)
    usual = launching.preset(given["audit"], levels=levels, form=shape).template
    prompt = configured.prompt or usual
    with st.container(border=True):
        own = configured.prompt or configured.system
        text.note(f"The model is sent these{', as configured' if own else ''}. {configured.unused}")
        chosen |= wording_fields(
            prompt, configured.system, f"upload.wording.{key}.{hash((prompt, configured.system))}"
        )
    request = launching.Request(**chosen, **given)

    @contextmanager
    def opened() -> Iterator[launching.Request]:
        with _on_disk(source) as path:
            yield replace(request, cases_file=path)

    def estimated() -> launching.Estimate:
        with opened() as located:
            return launching.estimate(context.store(), operator, located)

    preview.step(operator, opened, (key, request, operator))
    revisions = [(run.id, run.revision) for run in context.runs()]
    estimate = kept("estimate", (key, request, operator, revisions, preview.decisions()), estimated)
    _describe(estimate)
    model_notes(operator, request, asked)
    if over := estimate.calls > cap:
        fit = cap * estimate.cases // estimate.calls
        advice = f"about {fit:,} cases, or fewer" if fit else "fewer samples or"
        text.warn(f"The limit here is {cap:,} calls a run. Choose {advice} conditions.")
    if st.button("Start the audit", type="primary", disabled=over, key="upload.start"):
        access.require_editor()
        with st.spinner("Starting"), opened() as located:
            run = launching.start(context.store(), operator, located)
        context.followed().add(run.id)
        address.go("overview", run=run.name)


def _describe(estimate: launching.Estimate) -> None:
    cost = f", for about ${max(estimate.cost, 0.01):,.2f}" if estimate.cost else ""
    text.lead(f"Up to {estimate.calls:,} calls on {text.counted(estimate.cases, 'case')}{cost}.")
    lines = []
    if (shift := estimate.detectable_shift) < 1:
        lines.append(f"This can detect a shift of about {100 * shift:.0f} in 100 patients or more.")
    else:
        lines.append("These are too few cases to detect a shift of any size.")
    if estimate.cached:
        lines.append(f"Answers reused from earlier runs: {estimate.cached:,}.")
    for (rule, whole), count in Counter(
        (e.rule, not e.condition) for e in estimate.exclusions
    ).items():
        lines.append(f"{'Cases' if whole else 'Variants'} left out ({rule}): {count:,}.")
    text.bullets(lines)


@contextmanager
def _on_disk(source: Upload | str) -> Iterator[str]:
    """The upload as a private file, for as long as planning takes. The run keeps its own copy."""
    if isinstance(source, str):
        yield source
        return
    # The browser supplies the name, so nothing of a path may remain in it.
    name = "".join(char if char.isalnum() or char in " ._-" else "_" for char in source.name)
    with tempfile.TemporaryDirectory(prefix="evenhand-") as folder:
        path = Path(folder, name[-60:].strip(". ") or "cases")
        path.write_bytes(source.data)
        yield str(path)
