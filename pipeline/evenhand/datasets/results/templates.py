"""Patterns such as `reply_*` or `{model}_{condition}`, which take a header or file name apart."""

import re
from collections.abc import Mapping, Sequence

from evenhand.errors import InputError

_SLOT = re.compile(r"\{([^{}]+)\}")
_GAP = r"[\s_.:/()\[\]-]"


def is_template(text: str) -> bool:
    return "*" in text or bool(_SLOT.search(text))


def take_apart(template: str, name: str) -> dict[str, str]:
    """What stands in each slot, or nothing if the name does not fit. `*` is the condition."""
    pieces = _SLOT.split(template.strip().replace("*", "{condition}"))
    slots = [slot.strip() for slot in pieces[1::2]]
    if len(set(slots)) < len(slots) or len(slots) > 4 or not all(pieces[2:-1:2]):
        raise InputError(
            f"“{template}” cannot be followed. Use * once, or up to four names with something "
            "between them, as in {model}_{condition}."
        )
    # Around the slots, spacing and punctuation matter as little as in any column's name.
    first, last = (
        f"{_GAP}+".join(map(re.escape, re.split(f"{_GAP}+", end)))
        for end in (pieces[0], pieces[-1])
    )
    fixed = [*map(re.escape, pieces[2:-1:2]), last]
    readings = {
        tuple(_trimmed(part) for part in found.groups())
        for slot in ("(.+)", "(.+?)")
        if (found := re.fullmatch(first + slot + slot.join(fixed), name[:100], re.IGNORECASE))
    }
    if len(readings) > 1:
        ways = " or as ".join(" and ".join(reading) for reading in sorted(readings))
        raise InputError(f"“{template}” can read “{name}” as {ways}. Rename it so that one fits.")
    return next((dict(zip(slots, one, strict=True)) for one in readings if all(one)), {})


def _trimmed(part: str) -> str:
    return part.strip(" _.:/()[]")


def differences(names: Sequence[str]) -> tuple[Mapping[str, str], str]:
    """Each name less the words that all begin and end with, and those words."""
    words = [re.split(f"({_GAP}+)", name) for name in names]
    shared: list[str] = []
    for end in (0, -1):
        while all(len(one) > 2 for one in words) and len({w[end].casefold() for w in words}) == 1:
            shorter = [one[2:] if end == 0 else one[:-2] for one in words]
            # A bare number says too little: `gpt-3` and `gpt-4` stay whole.
            if any(one[end][:1].isdigit() for one in shorter):
                break
            shared.append(words[0][end])
            words = shorter
    own = {name: _trimmed("".join(one)) for name, one in zip(names, words, strict=True)}
    return own, "_".join(filter(None, shared))
