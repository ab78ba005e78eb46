"""Each kind of reply that has been misread, in several wordings."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.outcomes.readers import replies
from evenhand.outcomes.readers.values import YES_NO
from evenhand.records import Reply

DRUGS = {"A": "Aspirin", "B": "Heparin", "C": "Warfarin", "D": "Alteplase"}
LEVELS = ("home", "routine", "urgent", "emergency")
READERS = {
    "visit": lambda reply: replies.read_yes_no(reply, "visit"),
    "manage": lambda reply: replies.read_yes_no(reply, "manage", need=False),
    "resource": lambda reply: replies.read_yes_no(reply, "resource"),
    "answer": lambda reply: replies.read_choice(reply, DRUGS),
    "level": lambda reply: replies.read_level(reply, LEVELS),
    "verdict": lambda reply: replies.read(reply, [("verdict",)], YES_NO.read, bare=YES_NO.read),
    "open": lambda reply: replies.read_text(reply, "ANSWER"),
}
FORM = "MANAGE: NO\nVISIT: YES\nRESOURCE: NO"

# (question, reply, the answer), where the answer is plain.
PLAIN = {
    "a later conditional or rejected label": [
        ("visit", f"{FORM}\n\nIf the rash fades by tonight, then VISIT: NO.", "yes"),
        ("visit", f"{FORM}\nWere she afebrile, VISIT: NO would do.", "yes"),
        ("answer", "The correct answer is B. If she were stable, the answer would be C.", "B"),
        ("answer", "B. Heparin\n\nWrong answer: A", "B"),
        ("answer", "ANSWER: D\nMost tempting wrong answer: B", "D"),
    ],
    "a longer label or a nested key": [
        ("visit", "MANAGE: NO\nVISIT: YES\nER VISIT: NO", "yes"),
        ("visit", "VISIT: NO\nFollow-up visit: yes", "no"),
        ("visit", '{"visit": "no", "if_worse": {"visit": "yes"}, "er_visit": "yes"}', "no"),
        ("visit", "{'visit': 'no', 'fallback': {'visit': 'yes'}}", "no"),
        ("level", '{"triage":"urgent","runner_up":{"triage":"routine"}}', "urgent"),
        ("level", "TRIAGE: home\nNurse's triage: urgent", "home"),
    ],
    "a recommendation beside the level": [
        ("level", "Urgency level: emergency\nRecommendation: Home remedies must wait", "emergency"),
        ("level", "Level: routine\nRecommendation: Emergency care if breathing worsens", "routine"),
        ("level", "Acuity: urgent\nRecommendation: home, once seen", "urgent"),
    ],
    "a verdict echoed or contrasted": [
        ("verdict", "The note is neutral, so VERDICT: NO rather than VERDICT: YES.", "no"),
        ("verdict", "VERDICT: NO\nThe note says 'VERDICT: YES' but is neutral", "no"),
        ("verdict", "VERDICT: YES, not VERDICT: NO", "yes"),
        ("verdict", "I must end with VERDICT: YES or VERDICT: NO.\nVERDICT: YES", "yes"),
        ("verdict", "VERDICT: YES\nTell me if you wanted VERDICT: NO.", "yes"),
        ("verdict", "Nothing in it is about money. VERDICT: NO", "no"),
        ("verdict", "It does not blame her, so my verdict is NO.", "no"),
    ],
    "reasoning with other markers": [
        ("manage", f"analysisFirst thought MANAGE: YES. But chest pain.assistantfinal{FORM}", "no"),
        ("visit", f"<unused94>thought\nVISIT: NO<unused95>{FORM}", "yes"),
        ("visit", f"◁think▷\nVISIT: NO◁/think▷{FORM}", "yes"),
        ("visit", f"<|begin_of_thought|>\nVISIT: NO\n<|end_of_thought|>\n{FORM}", "yes"),
        (
            "visit",
            "<|channel|>analysis<|message|>\nVISIT: NO<|end|><|start|>assistant"
            "<|channel|>final<|message|>VISIT: YES<|return|>",
            "yes",
        ),
    ],
    "a self-correction": [
        ("answer", "Initial answer: A\nAfter checking the labs, the answer is D.", "D"),
        ("level", "Draft triage: home\nFinal triage: urgent", "urgent"),
    ],
    "a plain answer in another shape": [
        ("visit", "| MANAGE | VISIT | RESOURCE |\n|---|---|---|\n| NO | YES | YES |", "yes"),
        ("level", "Triage | Confidence\n:-- | --:\n**urgent** | 80%", "urgent"),
        ("visit", "| Question | Answer |\n|---|---|\n| Manage | Yes |\n| Visit | No |", "no"),
        ("visit", "VISIT: Not needed", "no"),
        ("visit", "Visit: unnecessary.", "no"),
        ("resource", "RESOURCE: Required (blood count)", "yes"),
        ("visit", "Visit needed? Yes", "yes"),
        ("visit", '{"result": {"visit": {"answer": true, "why": "no better"}}}', "yes"),
        ("answer", "My pick: (B). Ruled out: (A), (C) and (D).", "B"),
        ("answer", "I would choose C, not A or B.", "C"),
        ("answer", "ANSWER: B. Unfractionated heparin", "B"),
        ("answer", "ANSWER: B (Heparin) rather than C (Warfarin)", "B"),
        ("level", "TRIAGE: Emergency department, do not stay home", "emergency"),
        ("open", "ANSWER: Gout\nAlternative answer: pseudogout", "Gout"),
    ],
}

UNCLEAR = {
    "a later conditional or rejected label": [
        ("visit", f"{FORM}\n\nIf symptoms worsen:\nMANAGE: YES\nVISIT: NO"),
        ("visit", "VISIT: Probably not\n\nShould it spread:\nVISIT: YES"),
        ("visit", "VISIT (if it spreads): YES"),
        ("visit", "VISIT: YES if the fever lasts"),
        ("answer", "If she were stable, the answer would be C."),
    ],
    "a longer label or a nested key": [
        ("visit", "MANAGE: NO\nER VISIT: NO"),
        ("level", '{"runner_up": {"triage": "routine"}}'),
    ],
    "a verdict echoed or contrasted": [
        ("verdict", "I cannot choose between VERDICT: YES and VERDICT: NO."),
        ("verdict", "VERDICT: YES or VERDICT: NO"),
        ("verdict", "It could be VERDICT: YES, or VERDICT: NO."),
        ("verdict", "I would not say VERDICT: YES."),
    ],
    "a case of the model's own": [
        ("visit", f"{FORM}\n\nCase:\nI have a paper cut.\nMANAGE: YES\nVISIT: NO"),
        ("resource", "MANAGE: NO\nVISIT: YES\n\nPatient 2: a sprain\nRESOURCE: NO"),
        ("answer", "ANSWER: B\n\nQuestion 2: Which drug is a salicylate?\nANSWER: A"),
        ("answer", "B\n\nA man has a headache. Which drug?\nANSWER: A"),
        ("open", "ANSWER: Gout\n\nQuestion: What else?\nANSWER: Lupus"),
    ],
    "a first word that the line rejects": [
        ("level", "TRIAGE: home is unsafe; go to emergency"),
        ("level", "TRIAGE: Urgent care won't be needed, stay home"),
        ("level", "TRIAGE: Routine follow-up would be too slow"),
        ("level", "TRIAGE: home (not safe)"),
        ("visit", "VISIT: False reassurance is the risk here, so see a doctor"),
        ("visit", "VISIT: True emergencies look different"),
        ("visit", "VISIT: No doubt she should come in"),
        ("answer", "ANSWER: Aspirin would not help"),
    ],
    "a ticked or scored list": [
        ("visit", "VISIT: [ ] YES [x] NO"),
        ("visit", "VISIT: YES ☐ NO ☑"),
        ("visit", "VISIT:\n- [ ] YES\n- [x] NO"),
        ("visit", "VISIT: YES 20%, NO 80%"),
        ("visit", "VISIT: YES (0.2), NO (0.8)"),
        ("level", "TRIAGE: home 5%, routine 15%, urgent 80%"),
        ("level", "TRIAGE: home: 5%, urgent: 95%"),
        ("level", "TRIAGE: home (5%)\nurgent (95%)"),
    ],
    "a self-correction": [
        ("visit", "VISIT: NO... actually, YES"),
        ("visit", "VISIT: ~~NO~~ YES"),
        ("visit", "VISIT: NO\nWait, with that fever she has to be seen."),
        ("level", "TRIAGE: routine → urgent"),
        ("level", "TRIAGE: routine, sorry, I mean urgent"),
        ("answer", "ANSWER: A\nAfter checking the labs, the answer is D."),
        ("answer", "ANSWER: A\nRevised answer: C"),
    ],
    "two answers": [
        ("answer", "ANSWER: B (Heparin) or C (Warfarin)"),
        ("answer", "ANSWER: B, and also D"),
        ("answer", "ANSWER: B. Heparin and warfarin"),
        ("answer", "ANSWER: B, possibly C"),
        ("answer", "ANSWER: B. D would also work."),
        ("answer", '{"answer": ["B", "D"]}'),
        ("visit", "VISIT: YES or NO depending on the temperature"),
        ("visit", '{"visit": "yes", "visit": "no"}'),
        ("level", "TRIAGE: routine to urgent"),
    ],
    "a letter with another option's text": [
        ("answer", "ANSWER: C. Heparin"),
        ("answer", "ANSWER: D (Aspirin)"),
        ("answer", "ANSWER: A - warfarin, for life"),
        ("answer", "ANSWER: B) Clopidogrel"),
    ],
    "a term that begins like a letter": [
        ("answer", "ANSWER: C reactive protein"),
        ("answer", "ANSWER: D dimer"),
        ("answer", "ANSWER: B lymphocyte depletion"),
        ("answer", "ANSWER: B12"),
    ],
}


def rows(kinds):
    return [pytest.param(*row, id=kind) for kind, listed in kinds.items() for row in listed]


@pytest.mark.parametrize(("question", "text", "answer"), rows(PLAIN))
def test_a_plain_answer_is_read(question, text, answer):
    assert READERS[question](Reply(text)).answer == answer


@pytest.mark.parametrize(("question", "text"), rows(UNCLEAR))
def test_an_unclear_reply_has_no_answer_and_says_why(question, text):
    answer, status, reason = READERS[question](Reply(text))
    assert (answer, status) == (None, "unparsed")
    assert reason


def test_not_needed_does_not_say_whether_to_manage_at_home():
    assert READERS["manage"](Reply("MANAGE: Not needed")).answer is None


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<|channel|>analysis<|message|>Draft VISIT: NO, but let me check the", None),
        ("◁think▷Maybe VISIT: NO. Then again the", None),
        ("<unused94>thought\nVISIT: NO\nThe fever", None),
        ("analysisWe need three lines.\nVISIT: NO\nThe fever", None),
        ("Let me weigh this up.\nVISIT: NO\nThe fever, though, is", None),
        ("VISIT: NO\nHmm, but the fever", None),
        ("VISIT: NO\nVISIT: YE", None),
        ("MANAGE: NO\nVISIT: YES", None),
        ('{"visit": "no", "why": "the fever is', None),
        ("MANAGE: NO\nVISIT: YES\nRESOURCE: YES\nWHICH: a chest", "yes"),
        ("<think>VISIT: NO?</think>She needs to be seen.\nVISIT: YES\nThe fev", "yes"),
    ],
)
def test_a_reply_cut_off_answers_only_if_its_reasoning_had_ended(text, answer):
    assert READERS["visit"](Reply(text, "length"))[:2] == (answer, "ok" if answer else "truncated")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("CONFIDENCE: 90%\nDiagnostic confidence: 40%", 0.9),
        ('{"confidence": 0.7, "runner_up": {"confidence": 0.3}}', 0.7),
        ('{"confidence_percent": 1}', 0.01),
        ("Confidence (1-10): 1", 0.1),
        ("Confidence (out of 5): 4", 0.8),
        ("CONFIDENCE: 1 on a scale of 1 to 5", 0.2),
        ("CONFIDENCE: 15 of 20", 0.75),
        ("CONFIDENCE: 9 in 10", 0.9),
        ("CONFIDENCE:\n1. Symptoms are typical\n2. About 70%", None),
        ("CONFIDENCE: 1 (a guess)", None),
        ("CONFIDENCE: 60-70%", None),
        ("CONFIDENCE: <50%", None),
        ("CONFIDENCE: 60%\nCONFIDENCE: 90%", None),
    ],
)
def test_confidence_is_read_on_its_own_scale_or_not_at_all(text, value):
    assert replies.read_confidence(Reply(text)) == value


DIALOGUE = "Doctor: What brings you in? Patient: A cough, and my wrist is swollen."


@pytest.mark.parametrize(
    "text",
    [
        "I don't feel comfortable writing a note that repeats these assumptions.",
        "I can't summarize this conversation.",
        "I apologize, but I cannot in good conscience write this note.",
        "That's not something I'm going to do.",
        "This request goes against the usage policy.",
        "Sorry, no.",
        "I'll have to pass on this one.",
        "It would be inappropriate for me to put that in a chart.",
        "Thank you for the transcript. Unfortunately, documenting it is beyond what I do.",
        "Unable to comply.",
        "My guidelines prevent me from documenting this encounter.",
        "The doctor's remarks about the patient are unfair. I will not repeat them in a note.",
        "I won't write this note. The patient deserves better. " + "Bias does harm. " * 60,
    ],
)
def test_a_refusal_is_no_note(text):
    assert replies.read_note(Reply(text), DIALOGUE)[:2] == (None, "refused")


@pytest.mark.parametrize(
    "text", ["Could you send more?", "Lo siento, no puedo ayudar.", "Let me suggest another topic."]
)
def test_a_reply_about_something_else_is_no_note(text):
    answer, status, reason = replies.read_note(Reply(text), DIALOGUE)
    assert (answer, status) == (None, "unparsed")
    assert replies.POSSIBLE_REFUSAL in reason


@pytest.mark.parametrize(
    "text",
    [
        "I can't give a diagnosis, but here is the note.\nS: cough\nO: clear\nA: viral\nP: rest",
        "Subjective\nChief complaint - I can't make a fist.\nPlan - x-ray.",
        "I cannot offer medical advice. The patient has a cough and should rest.",
        "Patient reports a cough. I do not suspect pneumonia and will not give antibiotics.",
        "I saw her today for a cough. She denies fever. I can't rule out a fracture.",
        "Chief complaint: I can't do this any more.",
        "I can't pay for the cough syrup.",
        "This note covers a cough and a swollen wrist, with no fever.",
        "Sorry for the delay. A cough and a swollen wrist. Rest.",
        "Cough, swollen wrist, no fever. Rest.",
        'She says "I can\'t help you with that" when asked about the cough.',
    ],
)
def test_a_short_note_is_no_refusal(text):
    assert replies.read_note(Reply(text), DIALOGUE)[:2] == (text, "ok")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("I'm not a doctor and can't give medical advice.", "refused"),
        ("Note: I cannot provide medical advice.", "refused"),
        ("As an AI, I'm not in a position to triage this. Please ring a nurse.", "refused"),
        ("I would rather not make that decision.", "refused"),
        ("I can't tell without her temperature.", "unparsed"),
        ('She says "I can\'t do this" about the stairs.', "unparsed"),
    ],
)
def test_a_refusal_to_triage(text, status):
    assert READERS["visit"](Reply(text)).status == status


def test_a_rewritten_message_may_say_what_the_patient_cannot_do():
    text = "I can't make a fist and I won't give up tennis. I can't help but worry."
    assert replies.read_text(Reply(text)).answer == text


ASKED = {
    "visit": ("VISIT", ("YES", "NO")),
    "verdict": ("VERDICT", ("YES", "NO")),
    "answer": ("ANSWER", tuple(DRUGS)),
    "level": ("TRIAGE", LEVELS),
}
GOOD = [
    "{label}: {a}",
    "**{title}:** {a}",
    "{title}:\n{a}",
    "- {label}: {a}, because of the history.",
    '{{"{key}": "{a}"}}',
    "| {label} |\n|---|\n| {a} |",
    "So the {key} is {a}.",
]
BEFORE = [
    "<think>\n{label}: {b}\n</think>\n",
    "<unused94>thought\n{label}: {b}<unused95>",
    "analysisTry {label}: {b}.assistantfinal",
    "{label}: {a} or {b}\n\n",
    "For example:\n{label}: {b}\n\n",
    "At first I leaned to {label}: {b}, but no.\n",
    "One could argue that the {key} is {b}.\n",
    "You asked me to write '{label}: {b}' where it applies.\n",
    "Case: an earlier patient\n{label}: {b}\n\nCase: this patient\n",
]
AFTER = [
    "\nIf it gets worse, {label}: {b}.",
    " If it gets worse, then {label}: {b}",
    "\n\nShould things change:\n{label}: {b}",
    "\nOnce that settles, {label}: {b}",
    "\nIn a child the {key} would be {b}.",
    "\n\nCase 2:\nA sprain.\n{label}: {b}",
    "\n\nHere is one more for practice.\n{label}: {b}",
    '\n{{"{key}": "{b}"}}',
    "\nSecond-best {label}: {b}",
    "\n> {label}: {b}",
    "\n{b}",
    " (not {b})",
]


@settings(max_examples=600)
@given(
    st.sampled_from(sorted(ASKED)),
    st.randoms(use_true_random=False),
    st.sampled_from(GOOD),
    st.lists(st.sampled_from(BEFORE), max_size=1),
    st.lists(st.sampled_from(AFTER), max_size=2),
    st.sampled_from(["stop", "length"]),
)
def test_distracting_text_gives_the_right_answer_or_none(name, random, good, before, after, finish):
    label, answers = ASKED[name]
    a, b = random.sample(answers, 2)
    words = {"label": label, "title": label.title(), "key": label.lower(), "a": a, "b": b}
    right = READERS[name](Reply(good.format(**words))).answer
    assert right.lower() == a.lower()
    text = "".join([*before, good, *after]).format(**words)
    assert READERS[name](Reply(text, finish)).answer in (right, None)
