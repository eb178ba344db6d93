"""SigLIP2's two towers as ONNX graphs with quantised weights, built from the published tensors.

Each is twelve transformer blocks and a head, as in transformers' `modeling_siglip.py`.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from profidb.channels.subject.checkpoint import Tensors
from profidb.channels.subject.patches import POSITIONS

WIDTH, HEADS, BLOCKS = 768, 12, 12
_PUBLISHED_GRID = 14  # patches along a side at 224 pixels
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FastGelu", "MatMulNBits", "MultiHeadAttention"}
# Processors without VNNI add pairs of 8-bit products in 16 bits, which overflows with larger weights.
_LARGEST_WEIGHT = 64
_GROUP = 128  # inputs that share a scale in a precise layer

Array = NDArray[Any]
Value = str | Array  # an output's name, or a constant


def image_tower(weights: Tensors) -> onnx.ModelProto:
    """From patches, (1, len(POSITIONS), 768), to the embedding."""
    graph = _Graph(weights)
    table = weights["embeddings.position_embedding.weight"].reshape(_PUBLISHED_GRID, _PUBLISHED_GRID, WIDTH)
    x = graph.add("Add", graph.linear("input", "embeddings.patch_embedding"), table[*np.transpose(POSITIONS)])
    for number in range(BLOCKS):
        # Errors in the first block grow the most.
        x = graph.block(x, number, precise=number == 0)
    x = graph.pooled(graph.normalised(x, "post_layernorm"))
    x = graph.add("Add", x, graph.mlp(graph.normalised(x, "head.layernorm"), "head.mlp", precise=True))
    return graph.model(len(POSITIONS), x)


def text_tower(weights: Tensors) -> onnx.ModelProto:
    """From 64 rows of the token table, (1, 64, 768), to the embedding."""
    graph = _Graph(weights)
    positions = weights["embeddings.position_embedding.weight"]
    x = graph.add("Add", "input", positions)
    for number in range(BLOCKS):
        x = graph.block(x, number, precise=True)
    last = graph.add("Gather", x, np.array([len(positions) - 1]), axis=1)
    return graph.model(len(positions), graph.linear(graph.normalised(last, "final_layer_norm"), "head"))


class _Graph:
    def __init__(self, weights: Tensors) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        return self.add_several(operator, 1, *inputs, **attributes)[0]

    def add_several(self, operator: str, outputs: int, *inputs: Value, **attributes: Any) -> list[str]:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        made = [f"{operator}{len(self.nodes)}_{number}" for number in range(outputs)]
        domain = "com.microsoft" if operator in _RUNTIME_OPERATORS else None
        self.nodes.append(helper.make_node(operator, names, made, domain=domain, **attributes))
        return made

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def model(self, tokens: int, output: str) -> onnx.ModelProto:
        given = helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, [1, tokens, WIDTH])
        made = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, 1, WIDTH])
        graph = helper.make_graph(self.nodes, "siglip2", [given], [made], self.constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def layer(self, name: str) -> tuple[Array, Array]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def normalised(self, x: str, name: str) -> str:
        return self.add("LayerNormalization", x, *self.layer(name), epsilon=1e-6)

    def linear(self, x: str, name: str, precise: bool = True) -> str:
        return self.product(x, *self.layer(name), precise)

    def product(self, x: str, weight: Array, bias: Array | None, precise: bool) -> str:
        """x · weightᵀ + bias in integers. A precise one has many more scales, and takes twice as long."""
        biases = [] if bias is None else [bias]
        groups = weight.reshape(len(weight), -1, _GROUP if precise else weight[0].size)
        scales = np.abs(groups).max(axis=2, keepdims=True) / (127 if precise else _LARGEST_WEIGHT)
        steps = np.round(groups / np.maximum(scales, 1e-20))
        if not precise:
            return self.add(
                "DynamicQuantizeMatMul", x, steps[:, 0].T.astype("i1"), scales.ravel(), "", *biases
            )
        shape = {"K": weight[0].size, "N": len(weight), "bits": 8, "block_size": _GROUP, "accuracy_level": 4}
        return self.add(
            "MatMulNBits", x, (steps + 128).astype("u1"), scales[..., 0], "", "", *biases, **shape
        )

    def block(self, x: str, number: int, precise: bool) -> str:
        name = f"encoder.layers.{number}"
        weights, biases = zip(*(self.layer(f"{name}.self_attn.{each}_proj") for each in "qkv"), strict=True)
        normalised = self.normalised(x, f"{name}.layer_norm1")
        joined = self.product(normalised, np.concatenate(weights), np.concatenate(biases), precise)
        split = self.add_several("Split", 3, joined, axis=2, num_outputs=3)
        attended = self.add("MultiHeadAttention", *split, num_heads=HEADS)
        x = self.add("Add", x, self.linear(attended, f"{name}.self_attn.out_proj", precise))
        return self.add("Add", x, self.mlp(self.normalised(x, f"{name}.layer_norm2"), f"{name}.mlp", precise))

    def mlp(self, x: str, name: str, precise: bool) -> str:
        hidden = self.add("FastGelu", self.linear(x, f"{name}.fc1", precise))
        if precise:
            return self.linear(hidden, f"{name}.fc2")
        # A few tokens have values a hundred times the others'. With one scale for all, the others would
        # round to nothing, so each token is brought to the same range first.
        weight, bias = self.layer(f"{name}.fc2")
        largest = self.add("Max", self.add("ReduceMax", hidden, np.array([2])), np.ones(1, np.float32))
        scaled = self.product(self.add("Mul", hidden, self.add("Reciprocal", largest)), weight, None, False)
        return self.add("Add", self.add("Mul", scaled, largest), bias)

    def pooled(self, x: str) -> str:
        """Attention with one fixed query. So the keys fold into it, and only pooled tokens need values."""
        query, key, value = np.split(self.weights["head.attention.in_proj_weight"], 3)
        query_bias, _, value_bias = np.split(self.weights["head.attention.in_proj_bias"], 3)
        probe = (query @ self.weights["head.probe"].ravel() + query_bias).reshape(HEADS, -1)
        folded = np.einsum("hd,hdw->wh", probe, key.reshape(HEADS, -1, WIDTH)) / (WIDTH / HEADS) ** 0.5
        shares = self.add(
            "Transpose", self.add("Softmax", self.add("MatMul", x, folded), axis=1), perm=[2, 0, 1]
        )
        values = value.reshape(HEADS, -1, WIDTH).transpose(0, 2, 1)
        heads = self.add("MatMul", self.add("MatMul", shares, x), values)
        joined = self.add("Add", self.add("Reshape", heads, np.array([1, 1, WIDTH])), value_bias)
        return self.linear(joined, "head.attention.out_proj")
