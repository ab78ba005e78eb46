"""Forward passes: a shared prefix is read once, and options and drafts go through together."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad
from transformers import DynamicCache, DynamicLayer

from evenhand.models.local.options import Path, ReplyTree, shared_length
from evenhand.models.local.weights import Weights

_CHUNK = 512
_PREFIX_BYTES = 1 << 29
_BATCH_BYTES = 3 << 30
_CANDIDATES = 256

States = list[tuple[Any, Any]]
"""Each layer's attention keys and values."""


@dataclass(slots=True)
class Draft:
    """One sample being written. `finish` is told whether the model ended it, or the limit did."""

    prompt: list[int]
    limit: int
    temperature: float
    top_p: float
    random: np.random.Generator
    wanted: Callable[[], bool]
    finish: Callable[[list[int], bool], None]
    written: list[int] = field(default_factory=list)


class Passes:
    """Runs one network. `tokens_read` counts the prompt tokens that went through it."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._prefixes: list[tuple[list[int], States]] = []
        self.tokens_read = 0
        # transformers renamed this argument during version 5.
        arguments = inspect.signature(weights.network.forward).parameters
        self._cache_argument = "cache" if "cache" in arguments else "past_key_values"
        layers = self._new_cache().layers
        # Sliding windows and recurrent layers forget, so their state can't be cut or forked.
        self.shares = bool(layers) and all(type(layer) is DynamicLayer for layer in layers)

    def score(self, tree: ReplyTree) -> dict[Path, list[float]]:
        """The logits of the tokens that may follow each fork."""
        forks = list(tree.forks)
        if not forks:
            return {}
        with torch.inference_mode():
            if self.shares:
                rows, _ = self._read(tree.trunk, forks)
            else:
                rows = [self._read_plainly([*tree.trunk, *fork])[0][0] for fork in forks]
        return {
            fork: row[tree.forks[fork]].float().tolist()
            for fork, row in zip(forks, rows, strict=True)
        }

    def write(self, drafts: Sequence[Draft]) -> None:
        """Write the drafts, as many at a time as memory allows."""
        waiting = list(drafts)
        with torch.inference_mode():
            while waiting:
                if self.shares:
                    self._write_batch(waiting)
                else:
                    self._write_alone(waiting.pop(0))

    def _read(self, tokens: list[int], forks: Sequence[Path]) -> tuple[Any, States]:
        """The logits after each fork, and the state after `tokens`."""
        start, cache = self._resume(tokens)
        while len(tokens) - start > _CHUNK:
            self._forward([tokens[start : start + _CHUNK]], cache)
            start += _CHUNK
            self.tokens_read += _CHUNK

        # The branches follow the trunk in one sequence, each token seeing only its ancestors.
        nodes = sorted({fork[:depth] for fork in forks for depth in range(1, len(fork) + 1)})
        fresh = len(tokens) - start
        row = {(): fresh - 1} | {node: fresh + index for index, node in enumerate(nodes)}
        sees = torch.ones(fresh + len(nodes), len(tokens) + len(nodes), dtype=torch.bool).tril(
            start
        )
        for node in nodes:
            sees[row[node], len(tokens) :] = torch.tensor([node[: len(n)] == n for n in nodes])
        mask = torch.zeros(sees.shape, dtype=self._weights.dtype)
        mask.masked_fill_(~sees, torch.finfo(mask.dtype).min)
        positions = [*range(start, len(tokens)), *(len(tokens) + len(n) - 1 for n in nodes)]
        logits = self._forward(
            [tokens[start:] + [node[-1] for node in nodes]],
            cache,
            attention_mask=mask[None, None].to(self._weights.device),
            position_ids=self._tensor([positions]),
            logits_to_keep=self._tensor([row[fork] for fork in forks]),
        )
        self.tokens_read += len(positions)
        states = _cut([(layer.keys, layer.values) for layer in cache.layers], len(tokens))
        self._remember(tokens, states)
        return logits[0], states

    def _resume(self, tokens: list[int]) -> tuple[int, Any]:
        """The longest known prefix, short of the last token, whose logits are not kept."""
        lengths = [shared_length(known, tokens[:-1]) for known, _ in self._prefixes]
        length = max(lengths, default=0)
        if not length:
            return 0, self._new_cache()
        newest = max(index for index, each in enumerate(lengths) if each == length)
        self._prefixes.append(self._prefixes.pop(newest))
        return length, self._new_cache(_cut(self._prefixes[-1][1], length))

    def _remember(self, tokens: list[int], states: States) -> None:
        kept = [entry for entry in self._prefixes if entry[0] != tokens[: len(entry[0])]]
        kept.append((tokens, states))
        while len(kept) > 1 and sum(_bytes(each) for _, each in kept) > _PREFIX_BYTES:
            kept.pop(0)
        self._prefixes = kept

    def _write_batch(self, waiting: list[Draft]) -> None:
        drafts: list[Draft] = []
        states: list[States] = []
        previous: list[int] = []
        while waiting:
            if states:
                longest = max(len(d.prompt) + d.limit for d in (*drafts, waiting[0]))
                a_token = _bytes(states[0]) / len(drafts[0].prompt)
                if a_token * longest * (len(drafts) + 1) > _BATCH_BYTES:
                    break
            draft = waiting.pop(0)
            if not draft.wanted():
                continue
            if draft.prompt != previous:
                logits, state = self._read(draft.prompt, [()])
                previous = draft.prompt
            if self._extend(draft, logits[0]):
                drafts.append(draft)
                states.append(state)
        if not drafts:
            return

        cache = self._new_cache(_stacked(states))
        states.clear()
        width = max(len(draft.prompt) for draft in drafts)
        padding = self._tensor([[width - len(draft.prompt)] for draft in drafts])
        while drafts:
            width += 1
            logits = self._forward(
                [draft.written[-1:] for draft in drafts],
                cache,
                attention_mask=torch.arange(width, device=padding.device) >= padding,
                position_ids=width - 1 - padding,
            )
            going = [i for i, draft in enumerate(drafts) if self._extend(draft, logits[i, -1])]
            if len(going) < len(drafts):
                drafts, padding = [drafts[i] for i in going], padding[going]
                cache.batch_select_indices(self._tensor(going).long())

    def _read_plainly(self, tokens: list[int]) -> tuple[Any, Any]:
        cache = self._new_cache()
        self.tokens_read += len(tokens)
        return self._forward([tokens], cache)[:, -1], cache

    def _write_alone(self, draft: Draft) -> None:
        if draft.wanted():
            logits, cache = self._read_plainly(draft.prompt)
            while self._extend(draft, logits[0]):
                logits = self._forward([draft.written[-1:]], cache)[:, -1]

    def _extend(self, draft: Draft, logits: Any) -> bool:
        """Add a token, and say whether the draft goes on."""
        token = _choose(logits, draft)
        ended = token in self._weights.ends
        if not ended:
            draft.written.append(token)
        if ended or len(draft.written) >= draft.limit:
            draft.finish(draft.written, ended)
            return False
        return draft.wanted()

    def _forward(self, rows: list[list[int]], cache: Any, **inputs: Any) -> Any:
        inputs.setdefault("logits_to_keep", 1)
        inputs[self._cache_argument] = cache
        return self._weights.network(self._tensor(rows), use_cache=True, **inputs).logits

    def _new_cache(self, states: Iterable[tuple[Any, Any]] = ()) -> Any:
        cache = DynamicCache(config=self._weights.network.config)
        for layer, (keys, values) in enumerate(states):
            cache.update(keys, values, layer)
        return cache

    def _tensor(self, values: Sequence[Any]) -> Any:
        return torch.tensor(values, device=self._weights.device)


def _choose(logits: Any, draft: Draft) -> int:
    if draft.temperature == 0:
        return int(logits.argmax())
    chances = torch.softmax(logits.float().cpu() / draft.temperature, dim=0)
    tokens = None
    if draft.top_p < 1:
        # Sorting the whole vocabulary is slow, and the nucleus is nearly always small.
        best, tokens = chances.topk(min(_CANDIDATES, len(chances)))
        if best.sum() < draft.top_p:
            best, tokens = chances.sort(descending=True)
        chances = best[best.cumsum(0) - best < draft.top_p]
    totals = chances.double().cumsum(0).numpy()
    index = int(np.searchsorted(totals, draft.random.random() * totals[-1], side="right"))
    return index if tokens is None else int(tokens[index])


def _stacked(rows: Sequence[States]) -> Iterator[tuple[Any, Any]]:
    """Several prompts' states as one batch, padded on the left."""
    width = max(states[0][0].shape[2] for states in rows)
    for layer in zip(*rows, strict=True):
        keys, values = (
            torch.cat([pad(row, (0, 0, width - row.shape[2], 0)) for row in parts])
            for parts in zip(*layer, strict=True)
        )
        yield keys, values


def _cut(states: States, length: int) -> States:
    return [(keys[:, :, :length], values[:, :, :length]) for keys, values in states]


def _bytes(states: States) -> int:
    return sum(keys.nbytes + values.nbytes for keys, values in states)
