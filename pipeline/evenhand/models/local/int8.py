"""torch's 8-bit linear layers, given inputs that eight bits can hold."""

import math
import warnings
from typing import Any

import torch
from scipy.linalg import hadamard


def quantise(network: Any) -> None:
    """Replace each linear layer of a network on the CPU."""
    head = network.get_output_embeddings()
    names = [name for name, layer in network.named_modules() if type(layer) is torch.nn.Linear]
    with warnings.catch_warnings():
        # torch points to torchao instead, whose layers take many times as long on a CPU.
        warnings.filterwarnings("ignore", message="(?s).*deprecated")
        for name in names:
            layer = network.get_submodule(name)
            dtype = torch.float32 if layer is head else network.dtype
            network.set_submodule(name, _Int8(layer, dtype))


class _Int8(torch.nn.Module):  # type: ignore[misc]
    """A few of a language model's activations are so large that the rest would round to nothing.

    Rotating inputs and weights alike spreads them and keeps the product. torch uses one scale for
    a whole pass, so each token is also brought to the same size first.
    """

    def __init__(self, layer: Any, dtype: Any) -> None:
        super().__init__()
        size = next(size for size in (64, 16, 4, 1) if layer.in_features % size == 0)
        self._rotation = torch.from_numpy(hadamard(size) / math.sqrt(size)).float()
        self._bias, self._dtype = layer.bias, dtype
        weight = self._rotated(layer.weight)
        scales = _largest(weight)[:, 0] / 127
        zeros = torch.zeros(len(scales), dtype=torch.long)
        whole = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
        self.product = torch.ao.nn.quantized.dynamic.Linear(*reversed(weight.shape), bias_=False)
        self.product.set_weight_bias(whole, None)
        # Later versions give up a bit of each input, lest sums overflow. With VNNI they cannot.
        self.product.version = 3

    def _rotated(self, rows: Any) -> Any:
        return (rows.reshape(-1, len(self._rotation)).float() @ self._rotation).view(rows.shape)

    def forward(self, values: Any) -> Any:
        rotated = self._rotated(values)
        sizes = _largest(rotated)
        product = self.product(rotated.div_(sizes)).mul_(sizes)
        return (product if self._bias is None else product + self._bias).to(self._dtype)


def _largest(rows: Any) -> Any:
    return rows.abs().amax(dim=-1, keepdim=True).clamp_(min=1e-12)
