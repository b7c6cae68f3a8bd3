"""Finds the layers that Kiln has in Dynamo's graph, with what it can fuse into each."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.fx import Node
from torch.nn import functional

from kiln.torch import layers
from kiln.torch.backend import rms_norm
from kiln.torch.backend.match import Match, after_residual
from kiln.torch.backend.multi_head import multi_head_attention
from kiln.torch.backend.nodes import ADD, MUL, SYMBOLS, activation, argument, calls, example, is_tensor, only_user, other_operand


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


def _gated(gate: Node, activated: Node, fn: str) -> Iterator[Match]:
    product = only_user(activated)
    up = other_operand(product, MUL, activated)
    if product and fn in ("silu", "gelu") and calls(gate, {functional.linear}) and calls(up, {functional.linear}) and up is not gate:
        both = [tuple(argument(node, place, name) for place, name in enumerate(("input", "weight", "bias"))) for node in (gate, up)]
        yield Match([gate, activated, up, product], [product], layers.gated_linear, tuple(both), {"fn": f"{fn}_mul"})


def _of_layer(node: Node) -> Iterator[Match]:
    plain, user = Match([node], [node], LAYERS[node.target], node.args, dict(node.kwargs)), only_user(node)
    if node.target in ROW_NORMS:
        yield from after_residual(plain)
    if user and (node.target in CONVOLUTIONS or node.target is functional.batch_norm):
        residual, last = other_operand(user, ADD, node), only_user(user)
        if residual and last and activation(last, user) == "relu":
            yield plain.then(user, last, fn="add_relu", operand=residual)
    fn = activation(user, node)
    if user and fn and fn in FUSED.get(node.target, ()):
        yield from _gated(node, user, fn)
        yield plain.then(user, fn=fn)
    yield plain


def _of_multi_head_attention(node: Node) -> Iterator[Match]:
    parts: list[Any] = list(node.users)
    results = [part for part in parts if is_tensor(part)]
    if results and all(calls(part, {operator.getitem}) for part in parts):
        places = tuple(part.args[1] for part in results)
        yield Match([node, *parts], results, multi_head_attention, (places, *node.args), dict(node.kwargs))


def matches(node: Node) -> Iterator[Match]:
    """The ways in which Kiln could take a node, with the most fused first."""
    if calls(node, LAYERS):
        yield from _of_layer(node)
    elif calls(node, {functional.multi_head_attention_forward}):
        yield from _of_multi_head_attention(node)
    else:
        yield from rms_norm.matches(node)


def is_bookkeeping(node: Node) -> bool:
    """Whether it computes no tensor and changes none."""
    return node.op in ("placeholder", "get_attr") or isinstance(example(node), (*SYMBOLS, torch.Size))
