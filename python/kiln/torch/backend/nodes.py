"""Questions about the nodes of Dynamo's graph."""

import operator
from collections.abc import Collection
from typing import Any, TypeGuard

import torch
from torch.fx import Node
from torch.nn import functional

from kiln.torch.admission import FLOATS

# A method is called by its name.
ADD = {operator.add, operator.iadd, torch.add, "add", "add_"}
MUL = {operator.mul, torch.mul, "mul"}
DIV = {operator.truediv, torch.div, "div"}
RELU = {functional.relu, torch.relu, torch.relu_, "relu", "relu_"}
CAST = {"to", "type", "type_as", "float", "double", "half", "bfloat16"}
IN_PLACE = {operator.iadd, "add_", torch.relu_, "relu_"}
SYMBOLS = torch.SymInt, torch.SymFloat, torch.SymBool


def calls(node: Any, targets: Collection[Any]) -> TypeGuard[Node]:
    return isinstance(node, Node) and node.op in ("call_function", "call_method") and node.target in targets


def example(value: Any) -> Any:
    """The fake tensor, or the symbol, that Dynamo traced a node with."""
    return value.meta.get("example_value") if isinstance(value, Node) else value


def is_tensor(value: Any) -> TypeGuard[Node]:
    return isinstance(example(value), torch.Tensor)


def argument(node: Node, place: int, name: str, default: Any = None) -> Any:
    return node.args[place] if place < len(node.args) else node.kwargs.get(name, default)


def operands(node: Any, targets: Collection[Any]) -> tuple[Any, ...]:
    """The two operands of a plain `a + b` or the like, or nothing."""
    return node.args if calls(node, targets) and len(node.args) == 2 and not node.kwargs else ()


def other_operand(node: Any, targets: Collection[Any], one: Node) -> Node | None:
    others = [each for each in operands(node, targets) if each is not one]
    return others[0] if len(others) == 1 and is_tensor(others[0]) else None


def only_user(node: Node) -> Node | None:
    return next(iter(node.users)) if len(node.users) == 1 else None


def is_cast(node: Any) -> TypeGuard[Node]:
    """Whether it only turns one of the usual floats into another."""
    if not calls(node, CAST) or not is_tensor(node) or not is_tensor(node.args[0]) or "memory_format" in node.kwargs:
        return False
    before, after = example(node.args[0]), example(node)
    return before.device == after.device and before.dtype in FLOATS and after.dtype in FLOATS


def activation(node: Node | None, of: Node) -> str | None:
    """Kiln's name for the activation that a node applies to `of`."""
    if node is None or node.args[:1] != (of,):
        return None
    if calls(node, RELU):
        return "relu"
    if calls(node, {functional.gelu}):
        return {"none": "gelu", "tanh": "gelu_tanh"}.get(argument(node, 1, "approximate", "none"))
    return "silu" if calls(node, {functional.silu}) else None


def overwritten(node: Node) -> Any:
    """The operand that one of the ops above writes its result to, or None."""
    flagged = calls(node, {functional.relu, functional.silu}) and argument(node, 1, "inplace", False)
    return node.args[0] if flagged or calls(node, IN_PLACE) else None


def name_of(node: Node) -> str:
    return node.target if isinstance(node.target, str) else getattr(node.target, "__name__", str(node.target))


def place_of(node: Node) -> str:
    """The module that a node came from, as the model names it."""
    modules = list(node.meta.get("nn_module_stack", {}).values())
    if not modules:
        return node.name
    path = modules[-1][0].replace("._modules['", ".").replace("L['", "").replace("']", "")
    return path.removeprefix("self.")
