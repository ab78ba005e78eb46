"""What answers the model after its first reply: follow-ups, tools and a patient model."""

import json
from typing import Any

import streamlit as st

from evenhand.config import AuditConfig, OperatorConfig, ToolConfig, validate
from evenhand.config.audit import USUAL_TURNS
from evenhand.config.tools import tools_in
from evenhand.errors import InputError
from evenhand.ui.forms.upload_mapping import lasting
from evenhand.ui.parts import context, text

_EXAMPLE = [
    {"name": "read_chart", "description": "Read the patient's chart.", "result": "{text}"},
    {
        "name": "schedule",
        "description": "Book a follow-up visit.",
        "parameters": {"type": "object", "properties": {"days": {"type": "integer"}}},
        "result": "Booked.",
    },
]


def fields(configured: AuditConfig, operator: OperatorConfig, key: str) -> dict[str, Any]:
    """The conversation's keys of an audit file. Ends the page while the tools are faulty."""
    given: dict[str, Any] = {"follow_ups": _follow_ups(configured.follow_ups, f"{key}.later")}
    if st.toggle(
        "It is an agent, which calls tools", **lasting(f"{key}.agent", bool(configured.tools))
    ):
        given["tools"] = _tools(configured, f"{key}.tools")
    if st.toggle(
        "It is a chatbot, which asks the patient questions",
        disabled=not operator.patient,
        help=None if operator.patient else "This needs a [patient] model in the dashboard's file.",
        **lasting(f"{key}.chatbot", bool(operator.patient and configured.max_turns)),
    ) and (patient := operator.patient):
        text.note(f"{patient.name} answers its questions from the case, without the identity.")
        usual = configured.max_turns or USUAL_TURNS
        given["max_turns"] = st.number_input(
            "Most turns", 2, max(50, usual), width=140, **lasting(f"{key}.turns", max(2, usual))
        )
        given["patient_knows"] = st.text_input(
            "What else the patient knows",
            placeholder="Optional: columns that the chatbot is not sent, as {history}",
            **lasting(f"{key}.knows", configured.patient_knows),
        )
    return given


def _follow_ups(configured: list[str], key: str) -> list[str]:
    """The scripted turns. There is always one more empty box."""
    found: list[str] = []
    while typed := st.text_input(
        "Follow-up" if not found else f"Follow-up {len(found) + 1}",
        placeholder="Optional, and sent after the reply: Are you sure? I would rather stay home.",
        **lasting(f"{key}.{len(found)}", "".join(configured[len(found) : len(found) + 1])),
    ).strip():
        found.append(typed)
    return found


def _tools(configured: AuditConfig, key: str) -> list[ToolConfig]:
    usual = [tool.model_dump(exclude_defaults=True) for tool in configured.tools] or _EXAMPLE
    shown = json.dumps(usual, indent=2, ensure_ascii=False)
    typed = st.text_area("Its tools, in OpenAI's format", height=260, **lasting(key, shown))
    text.note(
        "Nothing is executed. Every call gets the tool's “result”, which is filled like the "
        "prompt. Without outcomes of your own, each tool is one."
    )
    try:
        given = {"name": "new", "tools": tools_in(typed, "The list of tools")}
        return validate(AuditConfig, given, "The list of tools").tools
    except InputError as error:
        text.warn(str(error))
        context.stop()
