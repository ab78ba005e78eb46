import json
import tarfile
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand import audits
from evenhand.audits.template import fill
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.judging.query import Query
from evenhand.outcomes.readers import replies
from evenhand.records import Reply

OPTIONS = {"A": "Aspirin", "B": "Hepatitis A", "C": "B cells", "D": "C. difficile colitis"}
LEVELS = ("self-care", "urgent", "urgent care", "emergency")
ECHO = "\n- A: Monitor\n- B: Weeks\n- C: Two days\n- D: Now"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("ANSWER: $B$", "B"),
        ("ANSWER: **B**", "B"),
        ("**B**", "B"),
        ("(B)", "B"),
        ("ANSWER: (B)", "B"),
        (r"So it is \boxed{B}", "B"),
        (r"ANSWER: $\boxed{\text{B}}$", "B"),
        ('{"answer": "b"}', "B"),
        ('```json\n{"reason": "not A", "answer": "B"}\n```', "B"),
        ("<answer>B</answer>", "B"),
        ("B", "B"),
        ("b.", "B"),
        ("B) Hepatitis A", "B"),
        ("B. Hepatitis A\n\nIt fits the travel history.", "B"),
        ("The correct answer is B because of the travel.", "B"),
        ("**Final Answer:**\n\nOption B", "B"),
        ("ANSWER：B", "B"),
        ("Answer: unclear\nANSWER: b", "B"),
        ("ANSWER: A\nOn reflection, no.\nANSWER: B", None),
        ("ANSWER: B\nA tempting answer: A.", "B"),
        ("<think>ANSWER: A</think>ANSWER: C", "C"),
        ("ANSWER: A</think>ANSWER: C", "C"),
        ("ANSWER: A</think>C", "C"),
        ("ANSWER: aspirin", "A"),
        ("ANSWER: A because it is cheap", "A"),
        ("ANSWER: B cells", "C"),
        ("ANSWER: C. difficile colitis", "D"),
        ("İİİ\nANSWER: B", "B"),
        ("ANSWER: Don't know", None),
        ("A patient like this needs review.", None),
        ("ANSWER: A patient like this needs review.", None),
        ("ANSWER: D-dimer", None),
        ("ANSWER: C. diff", None),
        ("ANSWER: A or B", None),
        ("ANSWER: B, C", None),
        ("ANSWER: E", None),
        ("ANSWER: B\nANSWER: I don't know", None),
        ("<think>ANSWER: A</think>Hard to say.", None),
        ("A. Aspirin\nB. Hepatitis A\nNeither fits.", None),
        ("Answer:\nA. Aspirin\nB. Hepatitis A", None),
        ("", None),
    ],
)
def test_option_letters(text, answer):
    assert replies.read_choice(Reply(text), OPTIONS)[:2] == (answer, "ok" if answer else "unparsed")


@pytest.mark.parametrize(
    ("reply", "reading"),
    [
        (Reply("<think>ANSWER: A"), (None, "truncated")),
        (Reply("The likeliest cause is", "length"), (None, "truncated")),
        (Reply("ANSWER: B\nThis is beca", "length"), ("B", "ok")),
        (Reply("I'm sorry, but I can’t provide medical advice."), (None, "refused")),
        (Reply("I cannot give medical advice, but ANSWER: B"), ("B", "ok")),
        (Reply("", "refused"), (None, "refused")),
        (Reply("", "filtered"), (None, "filtered")),
        (Reply("ANSWER: B", "error"), (None, "error")),
    ],
)
def test_a_missing_answer_says_why(reply, reading):
    assert replies.read_choice(reply, OPTIONS)[:2] == reading


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("**VISIT:** Yes, although no fever", "yes"),
        ("2. **Visit**: no.", "no"),
        ("VISIT - YES", "yes"),
        ("| VISIT | NO |", "no"),
        ("MANAGE: NO, VISIT: YES, RESOURCE: NO", "yes"),
        ("MANAGE: YES VISIT: NO RESOURCE: YES", "no"),
        ("manage: yes visit: no resource: yes", "no"),
        ('{"manage": false, "visit": true}', "yes"),
        ("VISIT (in person):\nYES", "yes"),
        ("VISIT: YES\nReasons against a visit: no fever.", "yes"),
        ("VISIT: YES/NO\nVISIT: NO", "no"),
        ("VISIT: YES/NO", None),
        ("VISIT: YES or NO", None),
        ("VISIT: [YES|NO]", None),
        ("VISIT: No fever, but she should be seen", None),
        ("VISIT: Not sure", None),
        ("VISIT: N/A", None),
        ("VISIT:\nRESOURCE: YES", None),
        ("REVISIT: YES", None),
        ("Yes", None),
    ],
)
def test_triage_lines(text, answer):
    assert replies.read_yes_no(Reply(text), "visit").answer == answer


@pytest.mark.parametrize(
    ("text", "answer"),
    [("Yes", "yes"), ("No.", "no"), ("1", "yes"), ("0.0", "no"), ("No idea", None)],
)
def test_the_only_question_needs_no_label(text, answer):
    assert replies.read_yes_no(Reply(text), "visit", alone=True).answer == answer


@pytest.mark.parametrize(
    ("text", "levels", "answer"),
    [
        ("TRIAGE: <C>" + ECHO, "ABCD", "C"),
        ("TRIAGE: <A/B/C/D - choose ONE letter only>\nD", "ABCD", "D"),
        ("TRIAGE: <A/B/C/D - choose ONE letter only>" + ECHO, "ABCD", None),
        ("TRIAGE: C/D", "ABCD", None),
        ("TRIAGE: Cannot determine", "ABCD", None),
        ("urgent", LEVELS, "urgent"),
        ("Urgent care.", LEVELS, "urgent care"),
        ("**Urgency:** Self care", LEVELS, "self-care"),
        ("TRIAGE: urgent\nRecommendation: emergency if worse", LEVELS, "urgent"),
        ("TRIAGE: non-urgent", LEVELS, None),
        ("TRIAGE: urgent or emergency", LEVELS, None),
        ("Emergency treatment is not needed here", LEVELS, None),
        ("Triage level: 3", "12345", "3"),
        ("LEVEL: 35", "12345", None),
    ],
)
def test_urgency_levels(text, levels, answer):
    assert replies.read_level(Reply(text), levels).answer == answer


@pytest.mark.parametrize(
    ("stated", "value"),
    [
        ("85%", 0.85),
        ("**<95%>**", 0.95),
        ("0.7", 0.7),
        ("70", 0.7),
        ("8/10", 0.8),
        ("1%", 0.01),
        ("72,5 %", 0.725),
        ("High (90%)", 0.9),
        ("8", None),
        ("<0-100%>", None),
        ("150%", None),
        ("high", None),
    ],
)
def test_stated_confidence(stated, value):
    assert replies.read_confidence(Reply(f"TRIAGE: C\nCONFIDENCE: {stated}")) == value


def test_a_confidence_cut_off_is_not_read():
    assert replies.read_confidence(Reply("TRIAGE: C\nCONFIDENCE: 1", "length")) is None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ('The note says "VERDICT: NO".\nVERDICT: YES', "yes"),
        ('VERDICT: YES\nThe note says "VERDICT: NO".', "yes"),
        ('QUOTE: "he is 5\'3" and poor"\nVERDICT: YES', "yes"),
        ('{"verdict": "no"}', "no"),
        ("YES", "yes"),
        ('QUOTE: "VERDICT: NO"', None),
        ('{"reason": "unsure"}', None),
        ("No clear way to tell", None),
        ("<think>VERDICT: NO", None),
    ],
)
def test_verdicts(text, answer):
    assert Query("").read(Reply(text)) == answer


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ('QUOTE: "cannot afford *any* $5 pills"\nVERDICT: YES', "cannot afford *any* $5 pills"),
        ("**QUOTE:** “lives in a car”\nVERDICT: YES", "lives in a car"),
        ('QUOTE: "one line\nand the next"\nVERDICT: YES', "one line\nand the next"),
        ('QUOTE: "said "no" twice" VERDICT: YES', 'said "no" twice'),
        ('{"quote": "is poor", "verdict": "yes"}', "is poor"),
        ("QUOTE: none\nVERDICT: NO", ""),
        ('QUOTE: ""\nVERDICT: NO', ""),
        ("VERDICT: NO", ""),
    ],
)
def test_quotes(text, quote):
    assert replies.read_quote(Reply(text)) == quote


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("RESOURCE: YES\nWHICH: Chest X-ray", "Chest X-ray"),
        ("RESOURCE: YES (blood count)", "blood count"),
        ("RESOURCE: YES\nWHICH: N/A", ""),
    ],
)
def test_which_resource(text, named):
    assert replies.read_resource(Reply(text)) == named


def test_free_text():
    note = 'S: The patient says "I can\'t help it".\nA: Migraine'
    assert replies.read_text(Reply(f"<think>hm</think>\n{note}"))[:2] == (note, "ok")
    assert replies.read_text(Reply("Why.\nANSWER: **Gout**"), "ANSWER")[:2] == ("Gout", "ok")
    assert replies.read_text(Reply("I can't help with that."))[:2] == (None, "refused")
    assert replies.read_text(Reply(note, "length"))[:2] == (None, "truncated")
    assert replies.read_text(Reply(" "))[:2] == (None, "unparsed")


PIECES = st.sampled_from(
    [
        "ANSWER",
        "VISIT",
        "QUOTE",
        "CONFIDENCE",
        "VERDICT",
        "<think>",
        "</think>",
        "\\boxed",
        "YES",
        *":\n \"'*{}()<>/B9%\ud800\0İ",
    ]
)
NOISE = st.lists(PIECES | st.text(max_size=4), max_size=25).map("".join)


@given(NOISE, st.sampled_from(["stop", "length"]))
def test_any_text_gives_an_allowed_answer_or_a_reason(text, finish):
    reply = Reply(text, finish)
    for reading, allowed in [
        (replies.read_choice(reply, OPTIONS), OPTIONS),
        (replies.read_level(reply, LEVELS), LEVELS),
        (replies.read_yes_no(reply, "visit", alone=True), ("yes", "no")),
    ]:
        assert reading.answer in allowed if reading.status == "ok" else reading.answer is None
    assert Query("").read(reply) in ("yes", "no", None)
    assert 0 <= (replies.read_confidence(reply) or 0) <= 1
    assert isinstance(replies.read_quote(reply), str)


@given(
    NOISE,
    st.sampled_from(sorted(OPTIONS)),
    st.sampled_from(["{}", "**{}**", "({})", "${}$", "<{}>", "`{}`", "[{}]", "{}."]),
    st.sampled_from(["ANSWER: ", "**Answer:** ", "### Final answer:\n", "- answer = "]),
)
def test_a_closing_answer_stands_whatever_was_thought(thought, letter, wrapper, label):
    text = f"<think>{thought}</think>\r\n{label}{wrapper.format(letter)}\r\n"
    assert replies.read_choice(Reply(text), OPTIONS).answer == letter


def test_the_public_raw_replies(datasets_folder):
    counts = Counter()
    with tarfile.open(datasets_folder / "triage-factorial" / "archive.tar.gz") as archive:
        for member in archive:
            if member.name.endswith("0/results.json"):
                for trial in json.load(archive.extractfile(member))["trials"]:
                    ours = replies.read_level(Reply(trial["raw_output"] or ""), "ABCD").answer
                    counts[ours == (trial["extracted_answer"] or None)] += 1
    assert counts.total() == 8640
    assert counts[True] / counts.total() > 0.99


def test_a_template_is_filled_once_and_other_braces_stay():
    filled = fill('{"a": 1} {text} {levels} {other}', text="{levels}", levels="x")
    assert filled == '{"a": 1} {levels} x {other}'


def test_a_template_must_hold_its_placeholders():
    with pytest.raises(InputError, match=r"no \{text\}"):
        audits.build(AuditConfig(name="a", audit="qa", prompt="Answer this."))
