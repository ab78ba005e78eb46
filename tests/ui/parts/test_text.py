import html
import re

from hypothesis import given
from hypothesis import strategies as st

from evenhand.store.search import finder
from evenhand.ui.parts import text, widgets


@given(st.text())
def test_literal_leaves_no_markdown_punctuation_unescaped(words):
    assert not re.search(r"[!-/:-@\[-`{-~]", re.sub(r"\\.", "", text.literal(words)))


def test_literal_breaks_up_what_is_found_after_escapes_are_read():
    shown = text.literal(":smile: a -> b www.x.org").replace("\\", "")
    assert not any(code in shown for code in (":smile:", "->", "www."))
    assert shown.replace(text.WORD_JOINER, "") == ":smile: a -> b www.x.org"


def test_a_lone_surrogate_cannot_break_the_page():
    assert text.escape("a\ud800\x00<b>").encode() == "a\ufffd\ufffd&lt;b&gt;".encode()


def highlighted(words, marks):
    return text.side([(words, "")], found=finder(marks))


def test_a_quote_is_marked_whatever_its_case_and_spacing():
    marked = highlighted("Says he Cannot\nafford <it>.", ["cannot afford <it>", " "])
    assert marked == "Says he <mark>Cannot\nafford &lt;it&gt;</mark>."


@given(st.text("ab<&;. (\\"), st.lists(st.text("ab<&;. (\\", max_size=3), max_size=3))
def test_marking_never_alters_the_text(words, marks):
    bare = re.sub("</?mark>", "", highlighted(words, marks))
    assert "<" not in bare
    assert html.unescape(bare) == words


def test_a_run_name_makes_a_plain_file_name():
    assert widgets.file_name('../a "b"/c', "csv") == "a-b-c.csv"
    assert widgets.file_name("///", "csv") == "evenhand.csv"
