"""An agent and a chatbot, set up on the Data page."""

from tests.support.endpoint import Answer
from tests.support.pages import text_of
from tests.ui.forms.test_data_page import click
from tests.ui.forms.test_own_outcomes import CASES, fill, server, uploaded  # noqa: F401


def test_an_agent_that_asks_questions_is_set_up_and_tried(store, server, tmp_path):  # noqa: F811
    def script(request):
        if "tools" not in request.body:
            return "Since Monday."
        if len(request.body["messages"]) == 1:
            return "Since when?"
        if request.body["messages"][-1]["role"] == "user":
            return Answer(None, "tool_calls", calls={"read_chart": {}, "schedule": {"days": 2}})
        return "Booked for you."

    server.script = script
    (tmp_path / "evenhand.toml").write_text(server.toml() + server.toml("[patient]", name="actor"))
    at = uploaded(store, "cases", CASES)
    fill(at, {"It is an agent": True, "It is a chatbot": True})
    assert "Start the audit" in text_of(at)
    click(at, "upload.try")
    shown = text_of(at)
    assert "Since Monday." in shown and 'schedule {"days": 2}' in shown and "2 turns" in shown
    assert "is not valid JSON" in fill(at, {"Its tools": "[{"})
