"""Finds the layers that Kiln has in Dynamo's graph, with what it can fuse into each."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.fx import Node
from torch.nn import functional

from kiln.torch import layers
from kiln.torch.backend.nodes import (
    ADD,
    DIV,
    MUL,
    SYMBOLS,
    activation,
    argument,
    calls,
    example,
    is_cast,
    is_tensor,
    only_user,
    operands,
    other_operand,
)


def _softmax(
    log: bool, input: torch.Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: torch.dtype | None = None
) -> torch.Tensor:
    return layers.softmax(log, input, dim, dtype)


Layers = dict[Any, Callable[..., Any]]
CONVOLUTIONS: Layers = {
    function: functools.partial(layers.conv, rank) for rank, function in enumerate((torch.conv1d, torch.conv2d, torch.conv3d), 1)
}
PRODUCTS: Layers = {
    functional.linear: layers.linear,
    torch.addmm: layers.addmm,
    **dict.fromkeys((operator.matmul, torch.matmul, torch.mm, torch.bmm, "matmul", "mm", "bmm"), layers.matmul),
}
ROW_NORMS: Layers = {functional.layer_norm: layers.layer_norm, functional.rms_norm: layers.rms_norm, torch.rms_norm: layers.rms_norm}
LAYERS: Layers = {
    **CONVOLUTIONS,
    **PRODUCTS,
    **ROW_NORMS,
    **{getattr(torch, f"conv_transpose{rank}d"): functools.partial(layers.conv_transpose, rank) for rank in (1, 2, 3)},
    **{getattr(functional, f"max_pool{rank}d"): functools.partial(layers.max_pool, rank) for rank in (1, 2, 3)},
    **{getattr(functional, f"avg_pool{rank}d"): functools.partial(layers.avg_pool, rank) for rank in (1, 2, 3)},
    **dict.fromkeys((torch.softmax, "softmax"), functools.partial(layers.softmax, False)),
    **dict.fromkeys((torch.log_softmax, "log_softmax"), functools.partial(layers.softmax, True)),
    functional.softmax: functools.partial(_softmax, False),
    functional.log_softmax: functools.partial(_softmax, True),
    functional.batch_norm: layers.batch_norm,
    functional.group_norm: layers.group_norm,
    functional.scaled_dot_product_attention: layers.scaled_dot_product_attention,
    functional.cross_entropy: layers.cross_entropy,
}
# The activations that each layer has tuned instances for.
FUSED = {
    **dict.fromkeys(PRODUCTS, ("relu", "gelu", "gelu_tanh", "silu")),
    **dict.fromkeys(CONVOLUTIONS, ("relu", "gelu", "silu")),
    functional.batch_norm: ("relu", "silu"),
    functional.group_norm: ("silu",),
}


class Match(NamedTuple):
    """`layer(*args, **kwargs)` gives the values of `results`, in place of all the `nodes`."""

    nodes: list[Node]
    results: list[Node]
    layer: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def then(self, *nodes: Node, **keywords: Any) -> "Match":
        return self._replace(nodes=[*self.nodes, *nodes], results=[nodes[-1]], kwargs=self.kwargs | keywords)


def _after_residual(match: Match) -> Iterator[Match]:
    total = match.args[0] if match.args else None
    added = operands(total, ADD)
    if isinstance(total, Node) and added and all(map(is_tensor, added)):
        yield Match(
            [total, *match.nodes], [total, *match.results], match.layer, (added[0], *match.args[1:]), match.kwargs | {"residual": added[1]}
        )


def _gated(gate: Node, activated: Node, fn: str) -> Iterator[Match]:
    product = only_user(activated)
    up = other_operand(product, MUL, activated)
    if product and fn in ("silu", "gelu") and calls(gate, {functional.linear}) and calls(up, {functional.linear}) and up is not gate:
        both = [tuple(argument(node, place, name) for place, name in enumerate(("input", "weight", "bias"))) for node in (gate, up)]
        yield Match([gate, activated, up, product], [product], layers.gated_linear, tuple(both), {"fn": f"{fn}_mul"})


def _of_layer(node: Node) -> Iterator[Match]:
    plain, user = Match([node], [node], LAYERS[node.target], node.args, dict(node.kwargs)), only_user(node)
    if node.target in ROW_NORMS:
        yield from _after_residual(plain)
    if user and (node.target in CONVOLUTIONS or node.target is functional.batch_norm):
        residual, last = other_operand(user, ADD, node), only_user(user)
        if residual and last and activation(last, user) == "relu":
            yield plain.then(user, last, fn="add_relu", operand=residual)
    fn = activation(user, node)
    if user and fn and fn in FUSED.get(node.target, ()):
        yield from _gated(node, user, fn)
        yield plain.then(user, fn=fn)
    yield plain


def _is_square(node: Any, x: Node) -> bool:
    if calls(node, {torch.square, "square"}):
        return node.args == (x,)
    return operands(node, MUL) == (x, x) or any(
        base is x and isinstance(power, int | float) and power == 2
        for base, power in [operands(node, {operator.pow, torch.pow, "pow"}) or (None, None)]
    )


def _is_row_mean(node: Any, x: Node) -> bool:
    if not calls(node, {torch.mean, "mean"}) or node.kwargs.keys() - {"dim", "keepdim"} or argument(node, 2, "keepdim") is not True:
        return False
    dim = argument(node, 1, "dim")
    return (list(dim) if isinstance(dim, list | tuple) else [dim]) in ([-1], [example(x).dim() - 1]) and _is_square(node.args[0], x)


def _rms_core(node: Node) -> tuple[Node, Any, list[Node]] | None:
    """For x * rsqrt(mean(x²) + eps), or x / sqrt(...): x, eps and the nodes."""
    pairs = [(pair, {torch.rsqrt, "rsqrt"}) for pair in (operands(node, MUL), operands(node, MUL)[::-1])]
    for pair, roots in [*pairs, (operands(node, DIV), {torch.sqrt, "sqrt"})]:
        if not pair or not is_tensor(pair[0]) or not calls(pair[1], roots) or len(pair[1].args) != 1 or pair[1].kwargs:
            continue
        x, root = pair
        terms = operands(root.args[0], ADD)
        for mean, eps in (terms, terms[::-1]) if terms else ():
            if isinstance(example(eps), int | float | torch.SymFloat) and _is_row_mean(mean, x):
                return x, eps, [mean.args[0], mean, root.args[0], root, node]
    return None


def _is_weight(node: Node | None) -> bool:
    return node is not None and example(node).dim() == 1


def _of_rms_norm(x: Node, eps: Any, core: list[Node]) -> Iterator[Match]:
    """The norm may follow a cast to a wider type, and may end in casts and a weight. The longest comes first."""
    starts: list[tuple[Any, list[Node]]] = [(x, [])]
    if is_cast(x) and torch.promote_types(example(x.args[0]).dtype, example(x).dtype) == example(x).dtype:
        starts.insert(0, (x.args[0], [x]))
    endings: list[tuple[list[Node], Node | None]] = [(core, None)]
    while user := only_user(endings[0][0][-1]):
        nodes, weight = endings[0]
        factor = other_operand(user, MUL, nodes[-1])
        if not (is_cast(user) and user.args[0] is nodes[-1]) and not (weight is None and _is_weight(factor)):
            break
        endings.insert(0, ([*nodes, user], factor or weight))
    for nodes, weight in endings:
        for source, casts in starts:
            match = Match([*casts, *nodes], [nodes[-1]], layers.rms_norm, (source, None, weight, eps), {"dtype": example(nodes[-1]).dtype})
            yield from _after_residual(match)
            yield match


def matches(node: Node) -> Iterator[Match]:
    """The ways in which Kiln could take a node, with the most fused first."""
    if calls(node, LAYERS):
        yield from _of_layer(node)
    elif found := _rms_core(node):
        yield from _of_rms_norm(*found)


def is_bookkeeping(node: Node) -> bool:
    """Whether it computes no tensor and changes none."""
    return node.op in ("placeholder", "get_attr") or isinstance(example(node), (*SYMBOLS, torch.Size))
