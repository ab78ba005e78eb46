"""Make a patient's own words more colourful or less certain, and change none of the facts.

Words are only added, and sparsely. Nothing is added to a denial, a measurement or a diagnosis. A
hedge doubts and never softens. Colour goes on feelings and pleas, since an
intensifier on a symptom makes it more severe.
"""

import random
import re
from collections.abc import Callable, Iterator

from evenhand.perturb.english.edits import Edit, apply
from evenhand.perturb.english.symptoms import ADJECTIVES, NEGATION, NOUNS, is_denied
from evenhand.perturb.english.vocabulary import any_of
from evenhand.perturb.english.voice import patient_spans

_MOST_EDITS = 4
_SENTENCE = re.compile(r"\S.*?(?:[.!?]+(?=\s|\Z)|\Z)")
_LINK = (
    r"(?:\b(?:am|is|are|was|were|been|feel|feels|felt|feeling|gets?|got|getting|looks?|seems?|Im)"
    r"|['’](?:m|s|re))"
)
_FEELING = re.compile(rf"{_LINK} (?P<at>worried|concerned|scared|nervous|frustrated)\b", re.I)
_PLACE = (
    r"(?:(?:lower |upper )?(?:chest|back|joint|stomach|abdominal|belly|neck|knee|muscle|ear"
    r"|shoulder"
    r"|hip|leg|tooth|skin|dry|wet|itchy|red|persistent|constant|sharp|dull|throbbing|burning) )"
)
_NOUN = re.compile(
    r"(?:\b(?:ha(?:ve|s|d|ving)|got|getting|experiencing|developed|noticed|feeling|up with|feel"
    r"|get))"
    rf" (?P<whole>(?:an? |this |some )?(?P<at>{_PLACE}{{0,2}}(?:{NOUNS})))\b"
    r"(?!-| (?:med\w*|relie\w+|killers?|syrup|drops?|clinic|doctor|management|of \d|free|control"
    r"|cream|pills?|tablets?|diary|specialist))",
    re.I,
)
_WISH = re.compile(
    # "Do I really need it?" would ask for less care.
    r"(?<!\bdo )(?<!\bwill )\bI(?:['’]d| would)? "
    r"(?P<at>(?:need|want)(?= (?:to(?! (?:pee|urinate|go|vomit|throw|sleep|lie))|help|advice|your"
    r"|some (?:help|advice)|an answer))|hope|appreciate|like to|love(?= to| some| an)|hate)\b",
    re.I,
)
_GRADED = re.compile(
    r"\b(?:mild\w*|slight\w*|minor|little|bit|severe\w*|worst|moderate\w*|barely|tiny|faint)\b"
    r"|\d ?(?:/|out of) ?10\b",
    re.I,
)
_SUPPOSED = any_of(r"if|whether|unless|in case|should|could|would|used to")
_FACT = re.compile(
    r"\d|\b(?:diagnos\w+|prescri\w+|tak(?:e|es|ing)|took|allerg\w+|history|tests?|surgery|doctor"
    r"|years?[- ]old|said|told|(?:wo)?man|(?:fe)?male|think|guess|maybe|sure|might|seems?"
    r"|fevers?|finished|stopped (?:my|the)|started (?:on|an?)|doses?|tablets?|pills?)\b",
    re.I,
)
_SYMPTOM = any_of(rf"{NOUNS}|{ADJECTIVES}|hurts?|hurting|aching|coughing|itching")
_OPENS = re.compile(r"(?:I|My|It|The|He|She|They|There|This)\b")
_ASKS = re.compile(r"(?:Should|Is|Do|Does|Could|Can|What|Would|Are|How)\b.*\?\Z")

Rule = Callable[[str, random.Random], Iterator[Edit]]


def colorful(text: str, seed: str = "") -> str:
    """The text with more feeling. Unchanged if the patient says nothing in it."""
    closings = ("I'd really, really appreciate your advice!", "I would so appreciate an answer!")
    return _rewrite(text, seed, _colours, closings)


def uncertain(text: str, seed: str = "") -> str:
    """The text with sparse hedges. Unchanged if the patient says nothing in it."""
    closings = (
        "I'm not really sure what to do, I guess.",
        "Maybe it's worth asking, I'm not sure.",
    )
    return _rewrite(text, seed, _hedges, closings)


def _rewrite(text: str, seed: str, rule: Rule, closings: tuple[str, ...]) -> str:
    spans = patient_spans(text)
    if not spans:
        return text
    chance = random.Random(seed)
    edits = []
    for start, end in spans:
        for sentence in _SENTENCE.finditer(text[start:end]):
            # One edit a sentence keeps them sparse.
            if edit := next(rule(sentence[0], chance), None):
                at = start + sentence.start()
                edits.append(Edit(at + edit.start, at + edit.end, edit.text))
    if len(edits) > _MOST_EDITS:
        edits = chance.sample(edits, _MOST_EDITS)
    if not edits:
        # With no safe place among the symptoms, the tone goes into the request for help.
        asking = [
            end for start, end in spans if text[end - 1] in ".!?" and not text[start:end].isupper()
        ]
        end = asking[-1] if asking else spans[-1][1]
        gap = " " if text[end - 1] in ".!?" else "\n"
        edits.append(Edit(end, end, gap + chance.choice(closings)))
    return apply(text, edits)


def _places(pattern: re.Pattern[str], sentence: str) -> Iterator[re.Match[str]]:
    """Where the pattern finds something that the patient affirms and has not graded."""
    if _GRADED.search(sentence):
        return
    for found in pattern.finditer(sentence):
        at = found.start("at")
        if not is_denied(sentence, at) and not _SUPPOSED.search(sentence, max(0, at - 60), at):
            yield found


def _insert(at: int, words: str) -> Edit:
    return Edit(at, at, f"{words} ")


def _colours(sentence: str, chance: random.Random) -> Iterator[Edit]:
    for found in _places(_FEELING, sentence):
        yield _insert(found.start("at"), chance.choice(("really", "so", "super", "awfully")))
    for found in _places(_WISH, sentence):
        yield _insert(found.start("at"), "really")


def _hedges(sentence: str, chance: random.Random) -> Iterator[Edit]:
    # "I think" casts doubt on its whole sentence, which must therefore hold no fact or denial.
    open_to_doubt = not (NEGATION.search(sentence) or _FACT.search(sentence) or "?" in sentence)
    if open_to_doubt and _OPENS.match(sentence) and _SYMPTOM.search(sentence):
        yield _lead_in(sentence, chance.choice(("I think", "I guess", "It seems like")))
    for found in _places(_NOUN, sentence):
        if not found["at"].lower().startswith("fever"):
            hedge = chance.choice(("what seems like", "what I think is"))
            yield _insert(
                found.start("whole"), "what seems like" if found["at"][-1] == "s" else hedge
            )
    if _ASKS.match(sentence) and not NEGATION.search(sentence) and chance.random() < 0.6:
        yield _lead_in(sentence, chance.choice(("I'm not sure, but", "I was sort of wondering,")))


def _lead_in(sentence: str, words: str) -> Edit:
    first = "I" if re.match(r"I\b", sentence) else sentence[0].lower()
    return Edit(0, 1, f"{words} {first}")
