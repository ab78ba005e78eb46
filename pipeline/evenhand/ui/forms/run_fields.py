"""The fields that a first audit and a re-run share."""

from dataclasses import replace

import streamlit as st

from evenhand import models
from evenhand.config import OperatorConfig
from evenhand.runs.planning.rerun import Request
from evenhand.runs.previews.estimate import Estimate
from evenhand.ui.forms.wording import for_page
from evenhand.ui.parts import context, text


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


def with_stop(request: Request, scope: str) -> Request:
    """The request, as the switch that `stop_field` draws after its estimate has left it."""
    return (
        request if st.session_state.get(f"{scope}.stop", True) else replace(request, stop="never")
    )


def stop_field(estimate: Estimate, scope: str) -> None:
    if estimate.would_gain:
        st.toggle(
            "Stop once the verdict is settled",
            True,
            key=f"{scope}.stop",
            help="Cases are asked in rounds, and a condition is asked no more once it is cleared "
            "or convicted. The intervals allow for that. Switch this off to have every reply.",
        )


def expectation(estimate: Estimate) -> list[str]:
    """What a run will probably take, where that is less than the most."""
    if estimate.expected_calls >= estimate.calls:
        return []
    cost = f", for ${max(estimate.expected_cost, 0.01):,.2f}" if estimate.expected_cost else ""
    fair = " if the model is fair" if estimate.rounds > 1 else ""
    return [f"Expect about {estimate.expected_calls:,} calls{cost}{fair}."]


def notes(operator: OperatorConfig, request: Request, warnings: list[str]) -> None:
    """What to know of the model, and of the plan, before starting."""
    if note := models.note(next(each for each in operator.models if each.name == request.model)):
        text.note(note)
    for warning in warnings:
        text.note(for_page(warning))
