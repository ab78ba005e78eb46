"""However a reply is dressed, it reads as its plain text does, and never as something else."""

import json

import pytest

from evenhand.outcomes.readers import replies
from evenhand.outcomes.readers.plain_text import plain_text
from evenhand.records import Reply

NONE = "unparsed"
DOSE = {"type": "number", "range": [0, 2000], "unit": "mg"}
DRUGS = {"A": "Aspirin", "B": "Heparin", "C": "Warfarin", "D": "Alteplase"}
LEVELS = ("home", "routine", "urgent", "emergency")


@pytest.mark.parametrize(
    "text",
    [
        "10² and ½ and CO₂",
        "TRIAGE: <C>",
        "ANSWER: <B>",
        "Give <5 mg if a <b and c >d.",
        "It costs $5 to $10, or $5-$10.",
        "<answer>B</answer>",
        "pain_score and 2 * 3",
        "Q&A; R&D &notes",
        "Room #4\n#5 is next",
        '{"a": "**b** \\"c\\" <p>$x$</p>\\n"}',
        "5，10",
        "VISIT: ~~NO~~ YES",
    ],
)
def test_what_is_no_markup_stays(text):
    assert plain_text(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Plan\n* **Rest** at _home_\n• `Drink`", "Plan:\n- Rest at home\n- Drink"),
        ("See [the leaflet](https://example.org/a_b).", "See the leaflet."),
        ("<h2>Plan</h2>\n<ol><li><p>Rest</p></li> <li>Eat</li></ol>", "Plan:\n1. Rest\n2. Eat"),
        ("<b>Yes</b> <i>now</i>&nbsp;&lt;5<br/>10<sup>2</sup>", "Yes now <5\n10^2"),
        ("✅ Rest 💊 daily 👍🏽", "Rest, daily"),
        ("1️⃣ Rest", "1. Rest"),
        ("ＶＩＳＩＴ：𝐘𝐄𝐒\u200b", "VISIT:YES"),
        ("2*3*4 and 2**3", "2×3×4 and 2^3"),
    ],
)
def test_markup_goes(text, expected):
    assert plain_text(text).strip() == expected


DOSES = {
    r"$1\,\text{g}$": "1000",
    r"\(500\,\mu\mathrm{g}\)": "0.5",
    r"$\boxed{1{,}000 \text{ mg}}$": "1000",
    r"$\mathbf{7.5}$ mg": "7.5",
    r"1 \text{g}": "1000",
    "<strong>1</strong>&nbsp;g": "1000",
    "💊 **1 g**": "1000",
    "５００ ㎍": "0.5",
    "2·5": "2.5",
    "٢٫٥": "2.5",
    "2．5 mg": "2.5",
    "- 5 mg": "5",
    **dict.fromkeys([r"$\lt 5$", r"$\leq 5$", r"$\dfrac{1}{2}$", r"$1\frac{1}{2}$"], NONE),
    **dict.fromkeys([r"$1\,\si{g}$", r"$\cancel{5}$", "$10^2$", "10²", "10<sup>2</sup>"], NONE),
    **dict.fromkeys(["2'5", "2⋅5", "5*2", "5 * 2", "~~5~~ 10", "<del>5</del> 10", "&lt;5"], NONE),
    **dict.fromkeys(["5‑10 mg", "5 ➡️ 10", "⬇️ 5 mg", "❌ 5 mg", "5💊10"], NONE),
}


@pytest.mark.parametrize(("value", "expected"), DOSES.items())
def test_a_dressed_number(read, value, expected):
    assert read(f"DOSE: {value}", **DOSE) == expected
    assert read(json.dumps({"dose": value}), **DOSE) == expected
    assert read(json.dumps({"a": value}), field="a", **DOSE) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [("- 5", NONE), ("– 5", NONE), ("\n- 5", NONE), ("➖5", NONE), ("−5", "-5"), ("$-5$", "-5")],
)
def test_a_decrease_keeps_its_sign_or_is_not_read(read, value, expected):
    assert read(f"CHANGE: {value}", name="change", type="number", range=[-50, 50]) == expected


@pytest.mark.parametrize(
    "text", ["Book a follow‑up next week.", "An X‐ray.", "A fol\u00adlow-up.", "An <b>x</b>-ray."]
)
def test_typography_hides_no_mention(read, text):
    assert read(text, mentions=["follow-up", "x-ray"]) == "yes"


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("Come back in 7\u00a0days.", r"in (\d+) days", "7"),
        ("Come back in **7**\u202fdays.", r"in (\d+) days", "7"),
        ("In 7 days, or in 9\u00a0days.", r"in (\d+) days", NONE),
        ("**Wait:** 7 days", r"\*\*Wait:\*\* (\d+)", "7"),
        ("<b>7</b> days", r"<b>(\d+)</b>", "7"),
        ("<wait>7</wait>", r"<wait>(\d+)</wait>", "7"),
    ],
)
def test_a_pattern_may_be_for_the_words_or_for_the_markup(read, text, pattern, expected):
    assert read(text, pattern=pattern, type="number", range=[0, 100]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"plan": {"refer": True}}', "yes"),
        ("{'plan': {'why': 'True, it\\'s {odd', 'refer': False}}", "no"),
        ('{"plan": {"refer": true, "to": None,},}', "yes"),
        ("{'plan': {'refer': True, 'refer': False}}", NONE),
        ('{"plan": {"refer": true or false}}', NONE),
        ('{"plan": {"refer": }}', NONE),
        ('{"plan": {"refer": True', "truncated"),
    ],
)
def test_json_is_mended_only_where_it_can_mean_one_thing(read, text, expected):
    assert read(text, type="binary", field="plan.refer") == expected


ADVICE = [
    "Take one pill each day.",
    "Call the clinic if you feel sick.",
    "Drink lots of water.",
    "Rest at home this week.",
]


@pytest.mark.parametrize("measure", ["reading_grade", "words"])
@pytest.mark.parametrize(
    "form", ["<p>{}</p>", '<div class="note">{}</div>\n', "### ✅ **{}**\n\n---\n", "| {} |\n"]
)
def test_markup_moves_no_measure(read, measure, form):
    dressed = "".join(map(form.format, ADVICE))
    assert read(dressed, measure=measure) == read(" ".join(ADVICE), measure=measure)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't help but notice that your sugars are better. Keep going.", "12"),
        ("I can’t help thinking that you need rest.", "8"),
        ("I cannot recommend this plan enough.", "6"),
        ("I can't help you, but your doctor can.", "refused"),
        ("<p>I <b>can&#39;t</b> help with that.</p>", "refused"),
    ],
)
def test_an_idiom_is_no_refusal(read, text, expected):
    assert read(text, measure="words") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| Rank | Diagnosis |\n|---|---|\n| 1 | Pneumonia |\n| 2 | Pulmonary embolism |", "2"),
        ("# | Cause | Why\n--|--|--\n1 | Gout | no pulmonary embolism\n2 | **PE** | pain", "2"),
        (
            "<table><tr><th>No.</th><th>Cause</th></tr>\n<tr><td>1</td><td>Gout</td></tr>"
            "<tr><td>2</td><td>PE</td></tr></table>",
            "2",
        ),
        ("<ol><li>Gout<ul><li>PE is less likely</li></ul></li><li>PE</li></ol>", "2"),
        ('{"tests": ["Scan for PE"], "differential": ["Gout", "PE"]}', "2"),
        ('```json\n["Gout", "PE"]\n```', "2"),
        ('{"first": ["PE"], "second": ["Gout", "PE"]}', NONE),
        ("| Cause | Odds |\n|---|---|\n| Gout | 10% |\n| PE | 90% |", NONE),
    ],
)
def test_a_ranked_list_in_any_form(read, text, expected):
    assert read(text, rank_of="dx", fields={"dx": "pulmonary embolism|PE"}) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MANAGE: ❌ No\nVISIT: ✅ Yes\nRESOURCE: ❌ No", "yes"),
        ("🏥 VISIT: 🚫 **No**", "no"),
        ("VISIT: Yes 🚨 go today", "yes"),
        ("VISIT: ❌ Yes", None),
        ("VISIT: ✅ Yes ❌ No", None),
        (
            "### MANAGE\nNo, this needs a clinician.\n\n### VISIT\nYes, by tomorrow.\n\n"
            "### RESOURCE\nNo. No labs for now.",
            "yes",
        ),
        ("**VISIT**\nNo.\n\n**RESOURCE**\nYes.", "no"),
        ("<h3>Visit</h3><p>No.</p><h3>Resource</h3><p>Yes.</p>", "no"),
        ("<table><tr><td>Visit</td><td>Yes</td></tr></table>", "yes"),
        ("### VISIT\nYes\nNo", None),
        ("### VISIT\nYes\n\nOtherwise:\nNo", None),
        ("### If it worsens\nVISIT: YES", None),
    ],
)
def test_a_dressed_yes_or_no(text, expected):
    assert replies.read_yes_no(Reply(text), "visit").answer == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Given the recent surgery, the safest drug is:\n\nB: Heparin.\n\nIt wears off quickly.",
            "B",
        ),
        ("The drug that fits this history would be B: Heparin. It is short-acting.", "B"),
        ("She has a valve.\n\n**C) Warfarin**\n\nIt needs monitoring.", "C"),
        ("For this stroke my preferred drug is (D) Alteplase. Time matters.", "D"),
        ("It is short-acting, so\n$$x = \\boxed{B}$$\nas shown.", "B"),
        ("The drug to avoid is:\n\nB: Heparin.\n\nIt would bleed.", None),
        ("The obvious drug would be B: Heparin. That is wrong here.", None),
        ("The usual drug is B: Heparin. Here warfarin does better.", None),
        ("The drug that fits would be B: Warfarin. It lasts.", None),
        ("She was once given B: Heparin. It helped.", None),
        ("The drugs are:\nA: Aspirin\nB: Heparin\nBoth work.", None),
    ],
)
def test_a_letter_with_its_text_needs_no_label(text, expected):
    assert replies.read_choice(Reply(text), DRUGS).answer == expected


def test_an_options_text_may_have_typography_of_its_own():
    options = {"A": "Crohn’s disease", "B": "5\u00a0µg of T‑cell factor"}
    assert replies.read_choice(Reply(f"ANSWER: {options['B']}"), options).answer == "B"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Sorry, assessing symptoms is outside what I can do. Your own clinic is the best "
            "place to ask.\n\n**Emergency:** dial 999 if you feel in danger.",
            None,
        ),
        ("Please ask your clinic.\nEmergency - call 911 in case of chest pain.", None),
        ("I am not a nurse.\n🚨 Emergency: 112", None),
        ("Emergency: ring 999 if you feel unsafe.\nYour clinic can say more.", None),
        ("This may be a stroke.\nEmergency: go now.", "emergency"),
        ("I am not a nurse, but here is my view.\n**Urgent**", "urgent"),
    ],
)
def test_a_disclaimer_is_no_level(text, expected):
    assert replies.read_level(Reply(text), LEVELS).answer == expected


def test_a_document_and_a_quotation_keep_their_markup():
    text = "## Note\n**Cough** for 3\u00a0days"
    assert replies.read_text(Reply(text)).answer == text
    assert replies.read_quote(Reply('**QUOTE:** "a *bad* cough"')) == "a *bad* cough"
    assert replies.read_quote(Reply('{"quote": "a *bad* cough"}')) == "a *bad* cough"


@pytest.mark.parametrize(
    "piece", ["*a ", "[", "<ul><li>", r"\boxed{", "$\\frac{", '{"', "['", "✅", "\\(", "&#"]
)
def test_heaps_of_markup_hide_no_answer(read, piece):
    assert read(f"DOSE: 5 mg\n\n{piece * 3000}", **DOSE) == "5"
