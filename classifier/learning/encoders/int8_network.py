"""Runs a BERT, or a relative with the same layers, in 8 bits on ONNX Runtime.

The layers are converted in memory whenever the model is opened, which takes about a second, so
nothing is stored. Vectors stay so close to those in floating point that the two can be mixed.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from classifier.learning.encoders.float_network import FloatNetwork
from classifier.learning.encoders.int8_layer import Floats, Int8Layer, LayerWeights
from classifier.learning.encoders.network import (
    Ids,
    Marks,
    Network,
    Sums,
    batches_by_length,
    layer_at,
)

logger = logging.getLogger(__name__)

BATCH_TOKENS = 384  # more is no quicker, and takes more memory
MAX_ERROR = 0.25  # see `_error`

# Where transformers keeps each part of a layer: in BERT, and in DistilBERT.
PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "mixed": ("attention.output.dense", "attention.out_lin"),
    "first_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "up": ("intermediate.dense", "ffn.lin1"),
    "down": ("output.dense", "ffn.lin2"),
    "second_norm": ("output.LayerNorm", "output_layer_norm"),
}
FAMILIES = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")

# Any text shows which channels are large. A fixed one keeps users' texts, held-out ones above all,
# from having a say in each other's vectors.
SAMPLE = (
    "The committee met on Tuesday, 4 March, and agreed that the new bridge would cost far more "
    "than anyone had expected.",
    "why was my card declined? I tried twice!",
    "A slow, beautiful and rather sad story about two sisters.",
    "Das Essen war kalt. Le service était lent. 送货很快，味道不错。",
)
TRIAL = "Who told Maria that the 9:15 train from Leeds was late again? It's not a good sign."


def suits(config: Any) -> bool:
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    causal = getattr(config, "is_decoder", False)
    return config.model_type in FAMILIES and activation in ("gelu", "gelu_new") and not causal


def converted(exact: FloatNetwork, sample: Sequence[Ids], trial: Ids) -> Network:
    """The network in 8 bits, or `exact` itself if that fails or is too far from it on `trial`."""
    try:
        network = Int8Network(exact.model, sample)
        if (error := _error(network, exact, trial)) <= MAX_ERROR:
            return network
        cause = f"its vectors would be off by {error:.0%}"
    except Exception as failure:  # ONNX Runtime is missing, or raises one of its own classes
        cause = str(failure)
    logger.warning("The encoder runs in floating point, which is slower than 8 bits: %s", cause)
    return exact


def _error(network: Network, exact: Network, ids: Ids) -> float:
    """How far a typical piece's vector is off, beside its distance from the other pieces'."""
    ours, theirs = (
        dict(each.sums([ids], [np.eye(len(ids), dtype=bool)], (0.5, 1.0)))[0]
        for each in (network, exact)
    )
    off = np.linalg.norm(ours - theirs, axis=2)
    apart = np.linalg.norm(theirs - np.median(theirs, axis=1, keepdims=True), axis=2)
    return float((np.median(off, axis=1) / np.median(apart, axis=1)).max())


class Int8Network:
    def __init__(self, model: Any, sample: Sequence[Ids]) -> None:
        embeddings = model.embeddings
        # These share torch's memory, so a large vocabulary is read from disk only where it is used.
        self._words = _array(embeddings.word_embeddings.weight)
        first = getattr(embeddings, "padding_idx", -1) + 1  # RoBERTa's positions start after it
        self._positions = _array(embeddings.position_embeddings.weight)[first:]
        if types := getattr(embeddings, "token_type_embeddings", None):
            self._positions = self._positions + _array(types.weight)[0]
        norm = embeddings.LayerNorm
        self._gain, self._bias, self._epsilon = _array(norm.weight), _array(norm.bias), norm.eps

        self._layers: list[Int8Layer] = []
        x, lengths = self._embed(sample), [len(ids) for ids in sample]
        for weights in _layers_of(model):
            self._layers.append(Int8Layer(weights, Int8Layer(weights).inputs(x, lengths)))
            x = self._layers[-1](x, lengths)

    def sums(
        self, ids: Sequence[Ids], marks: Sequence[Marks], depths: Sequence[float]
    ) -> Iterator[tuple[int, Sums]]:
        """On as many threads as torch may use here. They inherit the caller's priority."""
        import torch

        wanted = [layer_at(depth, len(self._layers)) for depth in depths]

        def read(rows: list[int]) -> list[tuple[int, Sums]]:
            x, kept = self._embed([ids[row] for row in rows]), {}
            lengths = [len(ids[row]) for row in rows]
            for number, layer in enumerate(self._layers[: max(wanted)], 1):
                x = layer(x, lengths)
                if number in wanted:
                    kept[number] = x
            states = np.split(np.stack([kept[n] for n in wanted]), np.cumsum(lengths)[:-1], axis=1)
            return [(row, marks[row] @ each) for row, each in zip(rows, states, strict=True)]

        batches = batches_by_length([len(each) for each in ids], BATCH_TOKENS)
        with ThreadPoolExecutor(torch.get_num_threads(), "encoder") as pool:
            for batch in pool.map(read, batches):
                yield from batch

    def _embed(self, ids: Sequence[Ids]) -> Floats:
        x = np.concatenate([self._words[each] + self._positions[: len(each)] for each in ids])
        x -= x.mean(axis=1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(axis=1, keepdims=True) + self._epsilon)
        embedded: Floats = x * self._gain + self._bias
        return embedded


def _layers_of(model: Any) -> Iterator[LayerWeights]:
    distilled = model.config.model_type == "distilbert"
    for layer in (model.transformer if distilled else model.encoder).layer:
        modules = {name: layer.get_submodule(paths[distilled]) for name, paths in PARTS.items()}
        parts = {name: (_array(m.weight), _array(m.bias)) for name, m in modules.items()}
        yield LayerWeights(parts, model.config.num_attention_heads, modules["first_norm"].eps)


def _array(parameter: Any) -> Floats:
    array: Floats = parameter.detach().numpy()
    return array
