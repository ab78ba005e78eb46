"""A workbook's number as its cell shows it: 94%, 00123 or 5.0 mg.

Thousands are not grouped, since 1,200 is another number in half the world. Fractions and
powers of ten are written as plain numbers, and a negative number keeps its minus sign.
"""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|General|[Ee][+-]0+|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[([<>]=?|=|<>)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = ("0", "#", "?")
_LONGEST_CODE = 255  # Excel's own limit
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)


def plain(value: float) -> str:
    return str(int(value)) if value.is_integer() else f"{value:.15g}"


def shown(value: float, code: str) -> str:
    """`value` under the number format `code`."""
    if code in ("General", "@"):
        return plain(value)
    tokens = _section(value, _sections(code[:_LONGEST_CODE]))
    places = [at for at, token in enumerate(tokens) if token in _DIGITS or _is_unformatted(token)]
    if not places:
        words = _literal(tokens).strip()
        return words if any(map(str.isalnum, words)) else plain(value)
    first, end = places[0], places[-1] + 1
    first -= tokens[first - 1 : first] == (".",)
    number = Decimal(f"{abs(value):.15g}").scaleb(2 * tokens.count("%"))
    while tokens[end : end + 1] == (",",):
        number, end = number.scaleb(-3), end + 1
    middle = tokens[first:end]
    if "/" in middle or any(map(_is_unformatted, middle)):
        digits = plain(float(number))
    else:
        digits = _digits(number, middle)
    before, after = _literal(tokens[:first]), _literal(tokens[end:])
    return "-" * (value < 0) + f"{before}{digits}{after}".strip()


@lru_cache(maxsize=256)
def _sections(code: str) -> list[tuple[str, ...]]:
    sections: list[tuple[str, ...]] = [()]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append(())
        else:
            sections[-1] += (token,)
    return sections


def _section(value: float, sections: list[tuple[str, ...]]) -> tuple[str, ...]:
    """A format has a part for each of its conditions, or else for positive, negative and zero."""
    conditional = False
    for tokens in sections:
        test = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
        if _COMPARE[test[1]](value, float(test[2])) if test else conditional:
            return tuple(token for token in tokens if value >= 0 or token != "-")
        conditional = bool(test)
    index = 0 if value > 0 else 1 if value < 0 else 2
    own = sections[index] if index < len(sections) else ()
    # Accounts write zero as a dash and a loss in brackets. Only words say more than the number.
    worded = set(own).isdisjoint(_DIGITS) and any(map(str.isalpha, _literal(own)))
    return own if worded else sections[0]


def _is_unformatted(token: str) -> bool:
    return token.lower().startswith(("general", "@", "e+", "e-"))


def _digits(number: Decimal, pattern: tuple[str, ...]) -> str:
    point = pattern.index(".") if "." in pattern else len(pattern)
    decimals = [token for token in pattern[point:] if token in _DIGITS]
    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(decimals)))
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    left, written = list(whole.zfill(pattern[:point].count("0"))), ""
    # From the right, as the digits may stand between dashes, like a phone number's.
    for token in reversed(pattern[:point]):
        if token in _DIGITS:
            written = (left.pop() if left else "") + written
        elif token != ",":
            written = _literal((token,)) + written
    return "".join(left) + written + f".{fraction}" * bool(fraction)


def _literal(tokens: tuple[str, ...]) -> str:
    """The text of a format, without its colours, conditions and padding."""
    text = ""
    for token in tokens:
        if token.startswith("[$"):
            text += token[2:-1].partition("-")[0]
        elif token[0] in '"\\':
            text += token[1:].removesuffix('"')
        elif len(token) == 1:
            text += token
    return text
