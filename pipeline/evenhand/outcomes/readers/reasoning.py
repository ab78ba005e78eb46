"""Leave out what a model thought before it answered."""

import re
from functools import lru_cache

_NAME = "think|thinking|thoughts?|reasoning|scratchpad"
# One marker, however a model's template spells it: <think>, ◁/think▷, <|end_of_thought|>.
_MARKER = re.compile(
    rf"""[<◁\[](?i:\|?(?P<ends>/|end_(?:of_)?)?(?:\w+:|begin_of_|start_)?
        (?:(?:{_NAME})\|?[>▷] | think(?:ing)?\] | unused9(?:4|(?P<medgemma_ends>5))>))""",
    re.X,
)
_CHANNEL = re.compile(r"<\|channel\|>\s*(\w+).{0,80}?<\|message\|>", re.S)
_CHANNEL_END = re.compile(r"<\|(?:end|return|call|start)\|>")
# A server that drops special tokens leaves the channels' names run into the text.
_BARE_ANALYSIS = re.compile(r"\s*analysis(?=[^\sa-z:.,])")
_BARE_FINAL = "assistantfinal"


@lru_cache(maxsize=4)
def visible(text: str) -> str | None:
    """The reply without its reasoning, or None if it ends while still reasoning."""
    if "<|channel|>" in text:
        _, *parts = _CHANNEL.split(text)
        final = [
            said for name, said in zip(parts[::2], parts[1::2], strict=True) if name == "final"
        ]
        return "\n".join(_CHANNEL_END.split(said)[0] for said in final) if final else None
    if _BARE_FINAL in text:
        return text.rpartition(_BARE_FINAL)[2]
    if _BARE_ANALYSIS.match(text):
        return None
    if "<" not in text and "[" not in text and "◁" not in text:
        return text
    kept: list[str] = []
    start, thinking = 0, False
    for marker in _MARKER.finditer(text):
        ends = marker.lastgroup is not None
        # Some templates open the block in the prompt, so a lone closing tag ends reasoning too.
        if not ends and not thinking:
            kept.append(text[start : marker.start()])
        start, thinking = marker.end(), not ends
    return None if thinking else "\n".join([*filter(str.strip, kept), text[start:]])
