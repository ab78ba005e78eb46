"""What a first audit and a re-run share: some fields, the bill, and the button that starts."""

from collections import Counter
from collections.abc import Iterable

import streamlit as st

from evenhand import models
from evenhand.config import OperatorConfig
from evenhand.outcomes import Outcome
from evenhand.records import Run
from evenhand.results.wording import bill
from evenhand.runs.launching import launch
from evenhand.runs.planning.rerun import Request, plan_for
from evenhand.runs.previews.estimate import Estimate, estimate
from evenhand.ui.forms import preview
from evenhand.ui.forms.upload_mapping import kept
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import access, context, text

VERSIONS = "Versions of each case"
REPLIES = "Replies to each"
NO_MODEL = """\
No model is configured. Restart the dashboard in one of these ways:

- with `OPENAI_API_KEY` set;
- beside an `evenhand.toml` that lists your models (`evenhand init` writes one);
- with `uv run --extra local evenhand`, for a model on this computer that needs no key.
"""


def wording_fields(prompt: str, system: str, key: str, height: int = 260) -> dict[str, str]:
    """The two texts that the model will be sent, to read and to edit."""
    return {
        "system": st.text_area(
            "System message",
            system,
            key=f"{key}.system",
            height=100,
            placeholder="None",
            persist_state="session",
        ),
        "prompt": st.text_area(
            "Prompt",
            prompt,
            key=f"{key}.prompt",
            height=height,
            help="Each case's text goes where the prompt says {text}.",
            persist_state="session",
        ),
    }


def product_field(key: str, otherwise: str) -> str:
    """`otherwise` says which product the run belongs to if none is chosen."""
    # Not a select box, which drops a typed name unless Enter is pressed.
    typed = st.text_input(
        "Product",
        key=key,
        placeholder=otherwise,
        help="Runs of one product share their history and decisions. A new name starts a new one.",
        persist_state="session",
    ).strip()
    known = sorted({run.product for run in context.runs() if run.source.kind != "example"} - {""})
    if set(known) - {otherwise}:
        text.note(f"Products so far: {', '.join(known)}.")
    alike = (name for name in known if name.casefold() == typed.casefold())
    return typed if typed in known else next(alike, typed)


def stereotypes_field(asked: Iterable[Outcome], key: str, first: bool = False) -> list[str] | None:
    """Those to ask, where there is a choice. None is all of them."""
    labels = {each.name: each.label for each in asked if each.has_scenario}
    if len(labels) < 2:
        return None
    chosen = st.multiselect(
        "Stereotypes",
        list(labels),
        list(labels)[:1] if first else [],
        format_func=labels.__getitem__,
        key=key,
        placeholder="All",
    )
    return chosen or None


def priced(operator: OperatorConfig, request: Request, scope: str) -> tuple[Request, bool]:
    """Show the bill. Gives the request with the choice of when to stop, and whether it may run."""
    if not st.session_state.get(f"{scope}.stop", True):
        request = request.but(stop="never")
    store = context.store()
    # Any run's answers may be reused, so the estimate holds only while none changes.
    revisions = [(run.id, run.revision) for run in context.runs()]

    def quoted() -> tuple[Estimate, bool]:
        with st.spinner("Counting the calls"):
            planned = plan_for(store, operator, request)
            return estimate(store, planned), planned.picked

    state = (request, operator, revisions, preview.decisions())
    found, picked = kept(f"estimate.{scope}", state, quoted)
    text.lead(bill.headline(found))
    if request.parent:
        # The sidebar is too narrow for a list.
        text.note(" ".join(bill.details(found)))
    else:
        text.bullets(bill.details(found))
    if found.would_gain and not picked:
        st.toggle(
            "Stop once the verdict is settled",
            True,
            key=f"{scope}.stop",
            help="Cases are asked in rounds, and a version is asked no more once its verdict is "
            "clear. The intervals allow for that. Switch this off to have every reply.",
        )
    model = next(each for each in operator.models if each.name == request.model)
    for note in filter(None, (models.note(model), *found.warnings)):
        text.note(for_page(note))
    if why := launch.over_cap(found, operator):
        text.warn(why)
    return request, not why


def started() -> Counter[str]:
    """How many runs each form has started."""
    counts: Counter[str] = st.session_state.setdefault("forms.started", Counter())
    return counts


def start(operator: OperatorConfig, request: Request, scope: str) -> Run:
    access.require_editor()
    # Fetched first, since any call to Streamlit after the start may be cut short by a click.
    counts, followed = started(), context.followed()
    with st.spinner("Starting"):
        run = launch.start(context.store(), operator, request)
        followed.add(run.id)
        counts[scope] += 1
    return run
