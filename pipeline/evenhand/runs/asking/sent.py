"""What is kept of a request, so that the verdict can check that it differed and arrived whole."""

import hashlib
import re
from collections.abc import Sequence

from evenhand import models
from evenhand.config import ModelConfig
from evenhand.records import Prompt

# Thai to Myanmar, Khmer, Japanese and Chinese, which put no space between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_MOST_LETTERS_A_TOKEN = 4


def digest(target: ModelConfig, prompt: Prompt, replied: int, follow_ups: Sequence[str]) -> int:
    """A number that two conversations share only if the model is told the same in both.

    Its own last `replied` turns are left out: they can differ by chance.
    """
    unsent = models.unsent(target)
    turns = [turn.content for turn in (*prompt.earlier, prompt.messages[-1])]
    opening = len(turns) - 2 * replied
    turns = turns[:opening] + turns[opening + 1 :: 2]
    if "prompt" in unsent:
        turns[opening - 1] = prompt.text
    told = ascii(["" if "system" in unsent else prompt.system, *turns, *follow_ups]).encode()
    return int.from_bytes(hashlib.blake2b(told, digest_size=7).digest())


def fewest_tokens(prompt: Prompt) -> int:
    """No tokeniser makes fewer of all the messages: a word takes one at least."""
    text = "\n".join(turn.content for turn in prompt.messages)
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return max(len(text.split()), unspaced // _MOST_LETTERS_A_TOKEN)
