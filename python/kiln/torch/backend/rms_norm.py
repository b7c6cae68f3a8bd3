"""Finds an RMS norm that a model writes out by hand."""

import operator
from collections.abc import Iterator
from typing import Any

import torch
from torch.fx import Node

from kiln.torch import layers
from kiln.torch.backend.match import Match, after_residual
from kiln.torch.backend.nodes import ADD, DIV, MUL, argument, calls, example, is_cast, is_tensor, only_user, operands, other_operand


def _widened(node: Any) -> Any:
    """What a cast to a wider type reads, or None."""
    widens = is_cast(node) and torch.promote_types(example(node.args[0]).dtype, example(node).dtype) == example(node).dtype
    return node.args[0] if widens else None


def _squared(node: Any) -> Any:
    """What a node is the square of, or None."""
    if calls(node, {torch.square, "square"}):
        return node.args[0] if node.args else None
    base, other = operands(node, MUL) or (None, None)
    if base is not None and base is other:
        return base
    base, power = operands(node, {operator.pow, torch.pow, "pow"}) or (None, None)
    return base if isinstance(power, int | float) and power == 2 else None


def _mean_square(node: Any, x: Node) -> list[Node]:
    """The nodes that give the mean of the squares in each row of x, or none."""
    if not calls(node, {torch.mean, "mean"}) or node.kwargs.keys() - {"dim", "keepdim"} or argument(node, 2, "keepdim") is not True:
        return []
    square: Any = node.args[0]
    dim, base = argument(node, 1, "dim"), _squared(square)
    if (list(dim) if isinstance(dim, list | tuple) else [dim]) not in ([-1], [example(x).dim() - 1]):
        return []
    return [square, node] if base is x else [base, square, node] if _widened(base) is x else []


def _is_constant(eps: Any) -> bool:
    """Kiln's graph is for one value. Unless everything is dynamic, a number is a symbol only once it has changed."""
    is_symbol = isinstance(example(eps), torch.SymFloat)
    return isinstance(eps, int | float) or (is_symbol and not torch._dynamo.config.assume_static_by_default)


def _rms_core(node: Node) -> tuple[Node, Any, list[Node]] | None:
    """For x * rsqrt(mean(x²) + eps), or x / sqrt(...): x, eps and the nodes."""
    pairs = [(pair, {torch.rsqrt, "rsqrt"}) for pair in (operands(node, MUL), operands(node, MUL)[::-1])]
    for pair, roots in [*pairs, (operands(node, DIV), {torch.sqrt, "sqrt"})]:
        if not pair or not is_tensor(pair[0]) or not calls(pair[1], roots) or len(pair[1].args) != 1 or pair[1].kwargs:
            continue
        x, root = pair
        terms = operands(root.args[0], ADD)
        for mean, eps in (terms, terms[::-1]) if terms else ():
            if _is_constant(eps) and (squares := _mean_square(mean, x)):
                return x, eps, [*squares, root.args[0], root, node]
    return None


def _is_weight(node: Node | None) -> bool:
    return node is not None and example(node).dim() == 1


def matches(last: Node) -> Iterator[Match]:
    """The norm may follow a cast to a wider type, and may end in casts and a weight. The longest comes first."""
    if not (found := _rms_core(last)):
        return
    x, eps, core = found
    starts: list[tuple[Any, list[Node]]] = [(x, [])]
    if _widened(x):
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
            yield from after_residual(match)
            yield match
