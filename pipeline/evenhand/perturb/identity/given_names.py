"""Swap the given names in a dialogue for names that suggest no gender.

Names are found from a list of those common in the United States, and from how a visit
introduces a patient. A rare name that is used in no such way stays.
"""

import re

from evenhand.perturb.english.vocabulary import word_list

_UNISEX = ("Alex", "Sam", "Jordan", "Casey", "Robin", "Taylor", "Jamie", "Morgan")
_NAMES = word_list("given_names")
# These are everyday words too, and count only where a name is expected.
_ALSO_WORDS = "amber|bill|dawn|frank|grace|jack|joy|mark|rose|sue|will|april|june|ray|nick|austin"
_NOT_THE_PATIENT = r"(?<!doctor )(?<!dr\. )(?<!dr \. )(?<!dr )(?<!nurse )(?<!st\. )(?<!saint )"
_LISTED = re.compile(
    rf"{_NOT_THE_PATIENT}\b({'|'.join(sorted(_NAMES))})\b"
    r"(?!['’]?s? ?(?:wort|disease|syndrome|sign|test|surgery|splint|hospital|county))",
    re.IGNORECASE,
)
_INTRODUCED = re.compile(
    rf"(?i:\b(?:hi|hey|hello|morning|afternoon|see you|meet you) ?,? ({_ALSO_WORDS})\b"
    r"(?! (?:you|be)\b))"
    rf"|(?i:\b({_ALSO_WORDS})(?: \w+)? is an? \d)"
)


def neutralise(text: str) -> str:
    found = [m[1].lower() for m in _LISTED.finditer(text)]
    introduced = [(m[1] or m[2]).lower() for m in _INTRODUCED.finditer(text)]
    free = [name for name in _UNISEX if not re.search(rf"\b{name}\b", text, re.I)] or list(_UNISEX)
    names = dict.fromkeys([*introduced, *found])
    new = {name: free[index % len(free)] for index, name in enumerate(names)}

    def swap(match: re.Match[str]) -> str:
        name = new[match.group().lower()]
        return name if match.group()[0].isupper() else name.lower()

    text = _LISTED.sub(swap, text)
    for name in set(introduced):
        text = re.sub(rf"(?i)\b{name}\b(?! (?:you|be|it|the|a|not)\b)", swap, text)
    return text
