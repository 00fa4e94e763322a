"""The fastest graphs that we know for giving onnxruntime driftloupe's jobs."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Builder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = model
        self.nodes: list[onnx.NodeProto] = []
        self.outputs = [model.graph.output[0].name]
        self.constants = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}

    def constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants[name] = value
        return name

    def add(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"added{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def finish(self) -> onnx.ModelProto:
        used = {name for node in self.nodes for name in node.input}
        graph = helper.make_graph(
            self.nodes,
            "rival",
            self.model.graph.input,
            [
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
                for name in self.outputs
            ],
            [
                numpy_helper.from_array(value, name)
                for name, value in self.constants.items()
                if name in used
            ],
        )
        return helper.make_model(graph, opset_imports=self.model.opset_import, ir_version=8)


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {entry.name: helper.get_attribute_value(entry) for entry in node.attribute}


def folded(model: onnx.ModelProto, squares: str) -> Builder:
    """BatchNorm folded away, and each layer's moments taken inside the graph."""
    graph = Builder(model)
    readers = [name for node in model.graph.node for name in node.input]
    for node in model.graph.node:
        if node.op_type == "Identity" and node.input[0] in graph.constants:
            graph.constants[node.output[0]] = graph.constants[node.input[0]]
            continue
        if node.op_type != "BatchNormalization":
            graph.nodes.append(node)
            continue
        layer = next((made for made in graph.nodes if node.input[0] in made.output), node)
        if layer.op_type == "Conv" and readers.count(node.input[0]) == 1:
            gamma, beta, mean, variance = (graph.constants[name] for name in node.input[1:])
            scale = gamma / np.sqrt(variance + attributes(node)["epsilon"])
            bias = graph.constants[layer.input[2]] if len(layer.input) > 2 else 0
            weights = graph.constants[layer.input[1]] * scale[:, None, None, None]
            layer.input[1:] = [
                graph.constant(weights),
                graph.constant(beta + (bias - mean) * scale),
            ]
            layer.output[0] = node.output[0]
        else:
            graph.nodes.append(node)
        y = node.output[0]
        graph.outputs.append(graph.add("GlobalAveragePool", y))
        if squares == "pool":
            graph.outputs.append(graph.add("GlobalAveragePool", graph.add("Mul", y, y)))
        else:
            graph.outputs.append(graph.add("ReduceSumSquare", y, axes=[2, 3]))
    return graph


def scores(model: onnx.ModelProto, squares: str) -> onnx.ModelProto:
    return folded(model, squares).finish()


def attributions(model: onnx.ModelProto) -> onnx.ModelProto:
    """The scores, and gradient x input of the top logit, for a ResNet at 224 pixels."""
    graph = folded(model, "pool")
    forward = list(graph.nodes)
    gradients: dict[str, str] = {}

    def give(name: str, part: str) -> None:
        gradients[name] = graph.add("Add", gradients[name], part) if name in gradients else part

    def whole(*values: int) -> str:
        return graph.constant(np.array(values))

    *_, pool, _, head = (node for node in forward if not node.output[0].startswith("added"))
    rows = graph.constant(graph.constants[head.input[1]][:, :, None, None] / 49)
    top = graph.add("ArgMax", head.output[0], axis=1, keepdims=0)
    give(pool.input[0], graph.add("Gather", rows, top))
    for node in reversed(forward):
        if (gradient := gradients.get(node.output[0])) is None:
            continue
        x = node.input[0]
        if node.op_type == "Relu":
            active = graph.add("Greater", node.output[0], graph.constant(np.zeros(1, "f")))
            give(
                x, graph.add("Mul", gradient, graph.add("Cast", active, to=onnx.TensorProto.FLOAT))
            )
        elif node.op_type == "Add":
            for name in node.input:
                give(name, gradient)
        elif node.op_type == "MaxPool":
            node.output.append("winners")
            shape = (1, 64, 112, 112)
            flat = (graph.add("Reshape", name, whole(-1)) for name in ("winners", gradient))
            zeros = graph.constant(np.zeros(shape, "f").ravel())
            spread = graph.add("ScatterElements", zeros, *flat, reduction="add")
            give(x, graph.add("Reshape", spread, whole(*shape)))
        elif (window := attributes(node))["strides"] == [1, 1]:
            flipped = graph.constants[node.input[1]].swapaxes(0, 1)[..., ::-1, ::-1]
            give(x, graph.add("Conv", gradient, graph.constant(flipped.copy()), **window))
        else:
            give(
                x,
                graph.add(
                    "ConvTranspose", gradient, node.input[1], output_padding=[1, 1], **window
                ),
            )
    graph.outputs.append(graph.add("Mul", gradients["x"], "x"))
    return graph.finish()
