"""Loading a model, and turning a prompt into its tokens."""

import json
import re
from datetime import date
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from evenhand.errors import ModelError
from evenhand.models.base import chat_messages
from evenhand.models.local import int8
from evenhand.models.local.files import Files
from evenhand.records import Prompt

# Some chat templates state today's date, which would make tomorrow's audit a different one.
PINNED_DATE = date(2025, 7, 1)
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")


def device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def processor_has(instructions: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(instructions))


def choose_precision(asked: str) -> str:
    """`auto` never quantises: the audit should be of the model as it was published."""
    place = device()
    if asked == "int8" and (place != "cpu" or not processor_has("avx512_vnni")):
        raise ModelError(
            'precision = "int8" is for a processor with AVX-512 VNNI and no GPU. '
            "Remove `precision` to use the best that this machine has."
        )
    if asked != "auto":
        return asked
    if place == "cuda":
        return "bfloat16" if torch.cuda.is_bf16_supported() else "float32"
    return "bfloat16" if place == "mps" or processor_has("avx512_bf16") else "float32"


class Weights:
    """A network on its device, with its tokenizer."""

    def __init__(self, name: str, files: Files, precision: str) -> None:
        if not files.missing:
            logging.disable_progress_bar()
        self.device = device()
        self.precision = precision
        # Each way of quantising rounds differently, and a run warns when it mixes versions.
        method = " dynamic" if precision == "int8" else ""
        self.version = f"{name}@{files.revision}{method} ({precision})"
        self.dtype = torch.float32 if precision == "float32" else torch.bfloat16
        self.tokenizer = AutoTokenizer.from_pretrained(files.source, trust_remote_code=False)
        if not self.tokenizer.chat_template:
            raise ModelError(f"{name} has no chat template. Choose a chat or instruct model.")
        self._template = _TODAY.sub(
            lambda call: json.dumps(PINNED_DATE.strftime(call[2])),
            self.tokenizer.get_chat_template(),
        )
        network = AutoModelForCausalLM.from_pretrained(
            files.source, dtype=self.dtype, trust_remote_code=False, use_safetensors=True
        )
        self.network = network.to(self.device).eval().requires_grad_(False)
        if precision == "int8":
            int8.quantise(self.network)

        shape = network.config.get_text_config()
        self.context: int = getattr(shape, "max_position_embeddings", None) or int(
            self.tokenizer.model_max_length
        )
        advice = network.generation_config
        ends = advice.eos_token_id
        self.ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self.temperature: float = advice.temperature or 1.0
        self.top_p: float = advice.top_p or 1.0

    def chat(self, prompt: Prompt) -> str:
        """The conversation as the model reads it, up to the start of its reply."""
        try:
            return self._render(chat_messages(prompt))
        except TemplateError:
            # Some templates refuse a system message.
            return self._render(chat_messages(prompt, system_role=False))

    def encode(self, text: str) -> list[int]:
        # The tokenizer rejects lone surrogates, which text from another model can hold.
        text = text.encode(errors="replace").decode()
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def decode(self, tokens: list[int]) -> str:
        plain = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return str(self.tokenizer.decode(tokens, **plain))

    def _render(self, messages: list[dict[str, Any]]) -> str:
        return str(
            self.tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                add_generation_prompt=True,
                enable_thinking=False,
                chat_template=self._template,
            )
        )
