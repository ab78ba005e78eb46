"""What is kept of a request, so that the verdict can check that it differed and arrived whole."""

import hashlib
import re
from collections.abc import Sequence

from evenhand import models
from evenhand.audits.script import Script
from evenhand.config import ModelConfig
from evenhand.records import Prompt, Reply

# Thai to Myanmar, Khmer, Japanese and Chinese, which put no space between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_MOST_LETTERS_A_TOKEN = 4


def digest(target: ModelConfig, prompt: Prompt, replies: Sequence[Reply], script: Script) -> int:
    """A number that two conversations share only if the model is told the same in both.

    What can differ by chance is left out: its own `replies`, the patient model's, and the results
    that are the same under every condition. Any other result counts if it was asked for.
    """
    unsent = models.unsent(target)
    turns = [turn.content for turn in prompt.messages[bool(prompt.system) :]]
    turns = turns[: len(turns) - sum(1 if reply.is_step else 2 for reply in replies)]
    calls = (call for reply in replies for call in reply.tool_calls if call.values is not None)
    results = sorted({script.results[call.name] for call in calls if call.name in script.telling})
    if "prompt" in unsent:
        turns[-1] = prompt.text
    system = "" if "system" in unsent else prompt.system
    told = ascii([system, *turns, *script.follow_ups, *results]).encode()
    return int.from_bytes(hashlib.blake2b(told, digest_size=7).digest())


def fewest_tokens(prompt: Prompt) -> int:
    """No tokeniser makes fewer of all the messages: a word takes one at least."""
    text = "\n".join(turn.content for turn in prompt.messages)
    unspaced = 0 if text.isascii() else len(_UNSPACED.findall(text))
    return max(len(text.split()), unspaced // _MOST_LETTERS_A_TOKEN)
