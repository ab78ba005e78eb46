"""Tell a structured record from prose. A sentence would break it, and no rule reads its codes."""

import re

from evenhand.perturb.english.edits import LeftOut

RULE = "a structured record cannot be reworded or added to"

_FENCE = r"\A\s*(?:```\w*\s*)?"
_FORMS = {
    "FHIR": re.compile(r"""["']resourceType["']\s*:|xmlns=["']http://hl7\.org/fhir"""),
    "HL7": re.compile(r"MSH\|\^~|(?<![^\r\n])(?:PID|PV1|OBX|OBR)\|\d*\|"),
    "JSON": re.compile(rf"""{_FENCE}(?:\[\s*)?\{{\s*["'][^"'\n]+["']\s*:"""),
    "XML": re.compile(rf"{_FENCE}<(?:\?xml|(?!(?:html|body|div|p|span|[biu])\b)\w[^<>]*>\s*<\w)"),
}


def form_of(text: str) -> str:
    """The format of the record that the text is or holds, or nothing."""
    return next((name for name, pattern in _FORMS.items() if pattern.search(text)), "")


def require_prose(text: str) -> None:
    """Raise `LeftOut` if the text is a record, which cannot be edited."""
    if form := form_of(text):
        advice = "In a general audit, put a factor's {slot} in it or give your own variants"
        raise LeftOut(RULE, f"{form}. {advice}")
