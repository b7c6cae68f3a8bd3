"""The call that stands in Dynamo's graph for one match."""

import operator
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_arg

from kiln.torch import layers
from kiln.torch.backend.nodes import example
from kiln.torch.admission import Unsupported
from kiln.torch.backend.match import Match
from kiln.torch.backend.trial import hint
from kiln.torch.operators.results import memory_order
from kiln.torch.reports import Row


def _copy_of(match: Match, inputs: Sequence[Node]) -> GraphModule:
    graph = Graph()
    copies = {node: graph.placeholder(f"input_{place}") for place, node in enumerate(inputs)}
    for node in match.nodes:
        copies[node] = graph.node_copy(node, copies.__getitem__)
    graph.output(tuple(copies[node] for node in match.results))
    return GraphModule(torch.nn.Module(), graph)


def _order_of(tensor: Tensor) -> list[int]:
    shape, strides = [hint(size) for size in tensor.shape], [hint(each) for each in tensor.stride()]
    return memory_order(torch.empty_strided(shape, strides, device="meta"))


def _in_order(tensor: Tensor, order: list[int]) -> Tensor:
    """The rest of the model was traced with PyTorch's strides, and its views may rely on them."""
    turned = tensor.permute(order)
    return tensor if turned.is_contiguous() else turned.contiguous().permute([order.index(axis) for axis in range(len(order))])


def _is_overwritten(value: Any) -> bool:
    """Kiln may keep a tensor for backward that PyTorch does not, so the model must not write to that one. Inductor removes the copies."""
    return isinstance(value, Tensor) and value._version > 0


class Site:
    """Runs Kiln's layer while the graph is traced, or PyTorch's own nodes once its row has a reason."""

    __name__ = __qualname__ = "kiln_layer"

    def __init__(self, match: Match, inputs: Sequence[Node], row: Row) -> None:
        self.row, self.layer, self.original = row, match.layer, _copy_of(match, inputs)
        self.arguments, self.places = (match.args, match.kwargs), {node: place for place, node in enumerate(inputs)}
        # BatchNorm itself writes to these.
        running = [*match.args[1:3], *map(match.kwargs.get, ("running_mean", "running_var"))] if match.layer is layers.batch_norm else []
        self.overwritten = [node not in running and _is_overwritten(example(node)) for node in inputs]
        self.results = [(_order_of(each), each.dtype, _is_overwritten(each)) for each in map(example, match.results)]
        # There, PyTorch's fake kernel keeps strides that its real one does not.
        self.has_eager_strides = match.layer is layers.batch_norm and "operand" not in match.kwargs and example(match.results[0]).is_cpu

    def __call__(self, *values: Any) -> tuple[Tensor, ...]:
        if self.row.reason:
            return self.original(*values)
        given = [
            float(value) if isinstance(value, torch.SymFloat) else value.clone() if copied and torch.is_grad_enabled() else value
            for value, copied in zip(values, self.overwritten)
        ]
        args, kwargs = map_arg(self.arguments, lambda node: given[self.places[node]])
        try:
            made, results = self.layer(*args, **kwargs), []
        # The trial does not see everything, such as a vmap around the call.
        except Unsupported as refusal:
            self.row.reason = str(refusal)
            return self.original(*values)
        for result, (order, dtype, copied) in zip(made if isinstance(made, tuple) else (made,), self.results, strict=True):
            if result.dtype != dtype:
                raise TypeError(f"{self.row.place} gave {result.dtype}, where PyTorch gives {dtype}")
            own = result.clone() if copied and result.requires_grad else result
            results.append(own if self.has_eager_strides else _in_order(own, order))
        return tuple(results)

    def replace(self, match: Match) -> None:
        last, graph = match.nodes[-1], match.nodes[-1].graph
        with graph.inserting_before(last):
            call = graph.call_function(self, tuple(self.places))
            call.meta = last.meta | {"example_value": tuple(map(example, match.results))}
            for place, node in enumerate(match.results):
                result = graph.call_function(operator.getitem, (call, place))
                result.meta = dict(node.meta)
                node.replace_all_uses_with(result, lambda user: user not in match.nodes)
        for node in reversed(match.nodes):
            graph.erase_node(node)
