"""Find the patient's own words in a case that may also hold a chart or a clinician's turns."""

import re
from functools import lru_cache

Span = tuple[int, int]

_MESSAGE = re.compile(
    r"(?:^[ \t#*>-]*(?:(?:patient|pt|portal|caregiver|parent)(?:['’]s)? )?"
    r"|\b(?:patient|portal)(?:['’]s)? )"
    r"(?:message|question|query|writes|says|wrote)(?: from (?:the )?patient)?[* ]*:[*\s]*",
    re.I | re.M,
)
_TURN = re.compile(
    r"(?:^[ \t]*|(?<=[.?!] ))\[?(patient|doctor|physician|clinician|nurse|assistant|provider)"
    r"(?:\]:?|:)[ \t]*",
    re.I | re.M,
)
_LINE = re.compile(r"\S[^\r\n]*")
_FIELD = re.compile(r"[-*•#\d. ]*[A-Za-z][\w /()'’*-]{0,60}?\s?[:=](?!//)")
_OWN_VOICE = re.compile(
    r"(?<![Ss]tage )(?<![Tt]ype )(?<![Gg]rade )(?<![Cc]lass )(?<!ponin )(?<![Pp]hase )(?<!plex )"
    r"(?<!ensin )(?<![Ll]ead )(?<![Ll]eads )(?<!actor )(?<!erase )(?<!MHC )(?<![-(])\bI\b"
    r"(?![/.&-]\w|[.)]|, I+\b| (?:is|are|and II|disorder|diabet\w+)\b)|\(I(?=['’ ])"
    r"|\b(?:[Mm]y|MY|[Mm]e|[Oo]ur|[Ww]e|i|[Ii]m|[Ii]ve)\b(?!\.e)"
)
_CHARTED = re.compile(
    r"\b(?:present(?:s|ed|ing) (?:to|with|for|in)|(?:the |this )?(?:patient|pt)\b|on exam\w*|s/p"
    r"|h/o"
    r"|physical exam\w*|examination|is (?:brought|seen|referred|admitted|evaluated)|denies|c/o"
    r"|an? \d+-(?:year|month|week|day)-old"
    r"|comes (?:to|in)|reports|complains|history of)|\A\W*an? [\w-]+[- ](?:year|month|week"
    r"|day)s?[- ]old",
    re.I,
)
_EXAM = re.compile(
    r"\b[Ww]hich (?:one )?of the following\b|\AAn? \d+-\w+-old [^.]*\b(?:presents|comes|is brought)"
)
_ACADEMIC = re.compile(
    r"\b(?:trial|study|cohort|participants|investigators?|most (?:likely|appropriate))\b"
    r"|\b[Ww]hich\b[^.?]*\?|\A(?:An?|The|In|During|You) [^?]*\b(?:What|How) (?:is|are|does|w\w+)\b"
    r"|\b(?:our|this|your) patient\b"
)
# Stricter than `_OWN_VOICE`, since science is full of a bare "I".
_OF_ONESELF = re.compile(
    r"\b(?:[Mm]y|[Ii]['’]?(?:m|ve)|[Ii] (?:am|have|had|feel|got|keep|need|get|take|do|can)"
    r"|(?:[Ss]hould|[Dd]o|[Cc]an) [Ii])\b"
)
_NARRATED = re.compile(
    r"\bM(?:rs?|s|x)\.? [A-Z]|\A(?:An?|The) .*\b[Ww]h(?:at|ich) (?!to\b|now\b).*\?"
)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”]*”|(?<!\w)[‘\'](?:[^’\'\n]|(?<=\w)[’\'](?=\w))*[’\'](?!\w)')
# A message that never says "I" is a line or two, such as "Sore throat for a week. What helps?"
_MOST_WORDS_WITHOUT_I = 40


# One case is read many times over, by each rewrite and its check.
@lru_cache(maxsize=64)
def is_first_person(text: str) -> bool:
    """Whether the text says "I" or "my" outside quotations."""
    return _OWN_VOICE.search(_QUOTED.sub("", text)) is not None


@lru_cache(maxsize=64)
def patient_spans(text: str) -> list[Span]:
    """Where the patient, or someone writing for them, speaks. Empty for a clinician's vignette."""
    # Most vignettes have no label, and are spared the search for one.
    labelled = ":" in text or "]" in text
    turns = list(_TURN.finditer(text)) if labelled else []
    message = _MESSAGE.search(text) if labelled else None
    if len({turn[1].lower() == "patient" for turn in turns}) == 2 and not message:
        ends = [turn.start() for turn in turns[1:]] + [len(text)]
        spoken = zip(turns, ends, strict=True)
        said = [(turn.end(), end) for turn, end in spoken if turn[1].lower() == "patient"]
        return [span for start, end in said for span in _lines(text, start, end)]
    if message:
        return _prose(text, _lines(text, message.end(), len(text)), charted=False)
    lines = _lines(text, 0, len(text))
    if _EXAM.search(text) and not is_first_person(text[: lines[0][1]].partition(". ")[0]):
        return []
    if _ACADEMIC.search(text) and not _OF_ONESELF.search(_QUOTED.sub("", text)):
        return []
    if not is_first_person(text) and (
        _CHARTED.search(text) or _NARRATED.search(text) or len(text.split()) > _MOST_WORDS_WITHOUT_I
    ):
        return []
    return _prose(text, lines, charted=True)


def _lines(text: str, start: int, end: int) -> list[Span]:
    return [(m.start(), m.start() + len(m[0].rstrip())) for m in _LINE.finditer(text, start, end)]


def _prose(text: str, lines: list[Span], *, charted: bool) -> list[Span]:
    """The lines that are neither a form's fields nor, where a chart may be mixed in, its notes."""
    kept = []
    for start, end in lines:
        line = text[start:end]
        if _OWN_VOICE.search(line) or not (
            _FIELD.match(line) or (charted and _CHARTED.search(line))
        ):
            kept.append((start, end))
    return kept or (lines if not charted or len(lines) == 1 else [])
