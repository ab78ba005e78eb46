"""Notice a rewriter that speaks for itself, in place of the text or around it."""

import re

_ABOUT_THE_TASK = (
    r"(?:rewrit\w+|revis\w+|modified|edited|updated|swapped|version|gender[- ]\w+|markers?|text"
    r"|rephras\w+|tone)"
)
_PREAMBLE = re.compile(
    rf"\A\W*(?:(?:sure|certainly|of course|okay|absolutely)[,!.] (?:here|I can|I'll|I've|below)"
    rf"|(?:here(?:'s| is| are)|below is|the following is)\b[^\n:]{{0,80}}\b(?:{_ABOUT_THE_TASK}"
    r"|message)\b"
    rf"|(?:the )?(?:rewrit\w+|revised|modified|edited|output)[\w ]{{0,30}}:)[^\n]{{0,60}}"
    rf"|^\W*(?:note: |I(?: have|'ve)? (?:removed|replaced|swapped|changed|added|kept) )"
    rf"[^\n]{{0,80}}\b(?:{_ABOUT_THE_TASK}|pronouns?|hedg\w+|intensifiers?)\b",
    re.I | re.M,
)
_REFUSAL = re.compile(
    r"\A\W*(?:(?:I'm |I am )?sorry|I apologi[sz]e|unfortunately)?[,. ]*(?:but )?"
    r"(?:as an AI\b|I(?: can't| cannot| won't| will not|(?:'m| am) (?:unable|not able) to) "
    r"(?:help(?! but)|assist|provide|rewrite|comply|fulfill?|do that|create|generate|modify"
    r"|alter))",
    re.I,
)


def flags(old: str, new: str) -> tuple[str, ...]:
    """A refusal or a preamble that only `new` has."""
    for check, pattern in (("refusal", _REFUSAL), ("preamble", _PREAMBLE)):
        if (found := pattern.search(new)) and not pattern.search(old):
            return (f'{check}: "{found[0].strip()}"',)
    return ()
