"""One layer of a BERT as ONNX graphs whose matrix products use 8-bit integers.

Weights have a scale for each output, and inputs one for each token. ONNX Runtime's own quantizer
takes one scale for a whole batch, which would make a text's vector depend on its batch mates.
"""

import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# Each matrix product, and the value in the graph that it reads.
READS = {"query": "x", "key": "x", "value": "x", "mixed": "context", "up": "half", "down": "wide"}
ATTENDED = ("query", "key", "value")
GELU_MINIMUM = -0.17
GELU_ZERO = 32  # the code of zero for GELU's outputs, which are never far below it

_starting = threading.Lock()


@dataclass(frozen=True, eq=False)
class LayerWeights:
    """Weights and biases by name: the products in `READS`, `first_norm` and `second_norm`."""

    parts: Mapping[str, tuple[Floats, Floats]]  # a product's weights are outputs × inputs
    heads: int
    epsilon: float


class Int8Layer:
    """Reads the tokens of several texts end to end, as tokens × width, so nothing is padded.

    Only attention needs to know where a text ends. It runs between the layer's two graphs.
    """

    def __init__(self, weights: LayerWeights, sample: Mapping[str, Floats] | None = None) -> None:
        """`sample` is what `inputs` gave for some texts. It halves the error."""
        constants = _constants(weights, sample)
        self._before = _session(_before_attention(), constants)
        self._attention = _session(_attention(weights.heads), constants)
        self._after = _session(_after_attention(weights.epsilon), constants)

    def __call__(self, x: Floats, lengths: Sequence[int]) -> Floats:
        y: Floats = self._after.run(["y"], {"x": x, "context": self._attend(x, lengths)})[0]
        return y

    def inputs(self, x: Floats, lengths: Sequence[int]) -> dict[str, Floats]:
        """What the matrix products read, by the names in `READS`."""
        given = {"x": x, "context": self._attend(x, lengths)}
        half, wide = self._after.run(["half", "wide"], given)
        return given | {"half": half, "wide": wide}

    def _attend(self, x: Floats, lengths: Sequence[int]) -> Floats:
        projected = dict(zip(ATTENDED, self._before.run(ATTENDED, {"x": x}), strict=True))
        context, start, width = np.empty_like(x), 0, x.shape[1]
        for length, texts in groupby(lengths):
            rows = slice(start, start + length * len(list(texts)))
            some = {name: each[rows].reshape(-1, length, width) for name, each in projected.items()}
            context[rows] = self._attention.run(None, some)[0].reshape(-1, width)
            start = rows.stop
        return context


@cache
def _runtime() -> Any:
    # Its builds send usage reports to Microsoft, unless this is set before it is loaded.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as ort

    ort.disable_telemetry_events()  # some Windows builds ignore the variable
    # All sessions share one pool of memory. With none, fresh pages cost up to a third of the time.
    pool = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(pool, ort.OrtArenaCfg({"arena_extend_strategy": 1}))
    return ort


def _session(graph: str, constants: Mapping[str, Any]) -> Any:
    """`graph` is in ONNX's text format, and gets those of the `constants` that it names."""
    import onnx.parser

    with _starting:
        onnxruntime = _runtime()
    header = '<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(header + graph)
    for name in sorted(constants.keys() & {n for node in model.graph.node for n in node.input}):
        values = np.asarray(constants[name])
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side instead
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.enable_mem_pattern = False  # it would remember a plan for each number of tokens
    # It would fuse Add and LayerNormalization into an operator that takes four times as long.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3  # errors only
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _before_attention() -> str:
    return f"""
        before (float[n, w] x) => (float[n, w] query, float[n, w] key, float[n, w] value) {{
            tokens = Shape <end = 1> (x)
            zeros = Expand (zero, tokens)
            {_quantize("x")} {_product("query")} {_product("key")} {_product("value")}
        }}"""


def _attention(heads: int) -> str:
    """For texts of one length."""
    return f"""
        attention (float[t, n, w] query, float[t, n, w] key, float[t, n, w] value)
        => (float[t, n, w] context) {{
            context = com.microsoft.MultiHeadAttention <num_heads = {heads}> (
                query, key, value, attention_bias
            )
        }}"""


def _after_attention(epsilon: float) -> str:
    return f"""
        after (float[n, w] x, float[n, w] context)
        => (float[n, w] y, float[n, w] half, float[n, inner] wide) {{
            tokens = Shape <end = 1> (x)
            zeros = Expand (zero, tokens)
            {_quantize("context")} {_product("mixed")}
            {_add_and_normalize("half", "x", "mixed", "first_norm", epsilon)}

            {_quantize("half")} {_product("up")}
            wide = com.microsoft.FastGelu (up, up_bias)
            wide_top = ReduceMax (wide, last)
            wide_needed = Div (wide_top, gelu_steps)
            wide_step = Max (wide_needed, gelu_least_step)
            wide_steps = Reshape (wide_step, tokens)
            gelu_zeros = Expand (gelu_zero, tokens)
            wide_codes = QuantizeLinear <axis = 0> (wide, wide_steps, gelu_zeros)
            {_product("down", "gelu_zero")}
            {_add_and_normalize("y", "half", "down", "second_norm", epsilon)}
        }}"""


def _quantize(x: str) -> str:
    return f"""
        {x}_even = Mul ({x}, {x}_smoothing)
        {x}_size = Abs ({x}_even)
        {x}_top = ReduceMax ({x}_size, last)
        {x}_needed = Div ({x}_top, steps)
        {x}_step = Max ({x}_needed, least_step)
        {x}_steps = Reshape ({x}_step, tokens)
        {x}_codes = QuantizeLinear <axis = 0> ({x}_even, {x}_steps, zeros)"""


def _product(y: str, zero: str = "zero") -> str:
    """Without its bias, which the next operator adds."""
    return f"""
        {y}_in_steps = com.microsoft.MatMulIntegerToFloat (
            {READS[y]}_codes, {y}_weights, one, {y}_scales, {zero}
        )
        {y} = Mul ({y}_in_steps, {READS[y]}_step)"""


def _add_and_normalize(y: str, x: str, change: str, norm: str, epsilon: float) -> str:
    return f"""
        {change}_whole = Add ({change}, {change}_bias)
        {y}_sum = Add ({change}_whole, {x})
        {y} = LayerNormalization <epsilon = {epsilon:e}> ({y}_sum, {norm}_gain, {norm}_bias)"""


def _constants(weights: LayerWeights, sample: Mapping[str, Floats] | None) -> dict[str, Any]:
    found: dict[str, Any] = {
        "last": np.array([-1], np.int64),
        "one": np.float32(1),
        "zero": np.uint8(128),
        "steps": np.float32(127),
        "least_step": np.float32(1e-12),
        "gelu_zero": np.uint8(GELU_ZERO),
        "gelu_steps": np.float32(255 - GELU_ZERO),
        "gelu_least_step": np.float32(-GELU_MINIMUM / GELU_ZERO),
    }
    for x in ("x", "context", "half"):
        readers = [weights.parts[name][0] for name in READS if READS[name] == x]
        plain = np.ones(readers[0].shape[1], np.float32)
        found[f"{x}_smoothing"] = _smoothing(sample[x], readers) if sample else plain
    for name, x in READS.items():
        (matrix, bias), smoothing = weights.parts[name], found.get(f"{x}_smoothing", np.float32(1))
        codes, scales = quantized_weights(matrix / smoothing)
        if sample:  # rounding the weights shifts every output a little; the bias takes that back
            error = matrix - codes * scales[:, None] * smoothing
            bias = bias + (error * sample[x].mean(axis=0)).sum(axis=1)
        found |= {f"{name}_weights": codes.T, f"{name}_scales": scales, f"{name}_bias": bias}
    biases = [found.pop(f"{name}_bias") for name in ATTENDED]
    found["attention_bias"] = np.concatenate(biases)
    for norm in ("first_norm", "second_norm"):
        found[f"{norm}_gain"], found[f"{norm}_bias"] = weights.parts[norm]
    return found


def _smoothing(inputs: Floats, readers: list[Floats]) -> Floats:
    """A factor for each input channel, by which its weights are divided in turn.

    A few channels are far larger than the rest, and would take all of the 8 bits. This shares
    their size between inputs and weights, as in SmoothQuant (Xiao et al. 2023).
    """
    of_inputs = np.square(inputs).mean(axis=0)
    of_weights = np.mean([np.square(each).mean(axis=0) for each in readers], axis=0)
    # A channel that is nearly silent in the sample may not be so in other texts.
    of_inputs, of_weights = (v.clip(min=np.median(v) / 16 + 1e-12) for v in (of_inputs, of_weights))
    factors: Floats = (of_weights / of_inputs) ** np.float32(0.25)
    return factors


def quantized_weights(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Codes, and a scale for each row, such that no x86 chip overflows.

    Without VNNI, a chip adds the products of two neighbouring weights with inputs of up to 255 in
    16 bits, and clips the sum. So each such pair may add up to 128 at most, once rounded. That
    costs less precision than the usual remedy of 7-bit weights.
    """
    pairs = matrix[:, 0::2] + matrix[:, 1::2]
    largest = np.maximum(np.abs(matrix).max(axis=1), np.abs(pairs).max(axis=1))
    scales = np.where(largest > 0, largest / np.float32(127), np.float32(1))
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales
