import ast
import re
from pathlib import Path

import pytest

import evenhand
from evenhand.datasets.columns.roles import how_to_map
from evenhand.ui.forms.wording import for_page


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        (how_to_map("text"), "Name the column with the boxes under “Columns”."),
        ("Name them with --map factor=COLUMN,COLUMN.", "Name them with “Factor columns”."),
        ("A scale needs --levels LOW,...,HIGH.", "A scale needs “Urgency levels”."),
        ("As in --levels home,clinic,emergency.", "As in “Urgency levels”."),
        ("Check that --levels spells them.", "Check that “Urgency levels” spells them."),
        ("“--levels a,b” is neither yes nor no", "“--levels a,b” is neither yes nor no"),
    ],
)
def test_a_message_names_the_pages_control(message, shown):
    assert for_page(message) == shown


def test_no_message_about_a_file_keeps_a_flag():
    source = Path(evenhand.__file__).parent
    messages = [
        re.sub(r"\{[^{}]*\}", "x", ast.unparse(node))
        for file in (*source.glob("datasets/**/*.py"), *source.glob("runs/importing/*.py"))
        for parent in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if not isinstance(parent, ast.JoinedStr | ast.Expr)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Constant | ast.JoinedStr)
    ]
    terminal = re.compile(r"[ (]--[a-z]|`evenhand ")
    flagged = [message for message in messages if terminal.search(message)]
    assert len(flagged) > 5
    assert [message for message in flagged if terminal.search(for_page(message))] == []
