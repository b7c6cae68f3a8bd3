"""Folds autocast's conversions into Kiln's operators, in the joint graph of forward and backward.

Inductor fuses a conversion with its own kernels, but beside one of Kiln's it would be one more pass over memory."""

import operator
import pathlib
from typing import Any

import torch
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files
from torch.fx import Graph, Node

from kiln.torch.backend.nodes import calls, only_user

PACKAGE = pathlib.Path(__file__).parents[1]
aten, ops = torch.ops.aten, torch.ops.kiln
CONVERT = {torch.ops.prims.convert_element_type.default}
VIEWS = {aten.view.default, aten._unsafe_view.default, aten.permute.default, aten.alias.default}
HALVES = torch.float16, torch.bfloat16
# The input that each may read in 16 bits, with no change to its results.
READS_NARROW = {
    ops.layernorm_bwd.default: 1,
    ops.rmsnorm_bwd.default: 1,
    ops.groupnorm_bwd.default: 1,
    ops.cross_entropy_fwd.default: 0,
    ops.cross_entropy_bwd.default: 0,
}
# These compute their first result in f32, whatever its `dtype`.
WRITES_NARROW = {ops.layernorm_fwd.default, ops.rmsnorm_fwd.default, ops.groupnorm_fwd.default, ops.cross_entropy_bwd.default}
WEIGHT_GRADIENTS = {ops.gemm.default, ops.conv_bwd_weight.default}


def _dtype(node: Any) -> torch.dtype:
    return node.meta["val"].dtype


def _retyped(value: Any, dtype: torch.dtype) -> torch.Tensor:
    with value.fake_mode:
        return torch.empty_strided(value.shape, value.stride(), dtype=dtype, device=value.device)


def _keeps_strides(conversion: Node) -> bool:
    before, after = conversion.all_input_nodes[0].meta["val"], conversion.meta["val"]
    return list(map(str, before.stride())) == list(map(str, after.stride()))


def _before_widening(graph: Graph, node: Any) -> Node | None:
    """The same values, before they were widened to f32."""
    if calls(node, CONVERT):
        source = node.all_input_nodes[0]
        return source if _dtype(node) == torch.float32 and _dtype(source) in HALVES and _keeps_strides(node) else None
    narrow = _before_widening(graph, node.args[0]) if calls(node, VIEWS) else None
    if narrow is None:
        return None
    with graph.inserting_after(node):
        view = graph.call_function(node.target, (narrow, *node.args[1:]))
    view.meta = node.meta | {"val": _retyped(node.meta["val"], _dtype(narrow))}
    return view


def _named(node: Any) -> dict[str, Any]:
    return dict(zip((each.name for each in node.target._schema.arguments), node.args)) | dict(node.kwargs)


def _set_dtype(node: Any, dtype: torch.dtype) -> None:
    """It is each operator's last argument. Inductor reads the traced strides from a second list of the arguments."""
    last = len(node.target._schema.arguments) - 1
    node.args, node.kwargs = node.args[:last], node.kwargs | {"dtype": dtype}
    if "eager_input_vals" in node.meta:
        args, kwargs = node.meta["eager_input_vals"]
        node.meta["eager_input_vals"] = args[:last], kwargs | {"dtype": dtype}


def _conversions_after(result: Node) -> tuple[list[Node], list[Node]]:
    """The result with its views, and the conversions to one type that are all that uses them."""
    chain = [result]
    while calls(user := only_user(chain[-1]), VIEWS):
        chain.append(user)
    users = list(chain[-1].users)
    alike = all(calls(user, CONVERT) and _dtype(user) == _dtype(users[0]) and _keeps_strides(user) for user in users)
    return chain, users if alike else []


def _fold_into_result(node: Node) -> None:
    several = isinstance(node.meta["val"], tuple | list)
    results = [user for user in node.users if calls(user, {operator.getitem}) and user.args[1] == 0] if several else [node]
    chain, conversions = _conversions_after(results[0]) if len(results) == 1 else ([], [])
    if not conversions:
        return
    before, after = _dtype(chain[0]), _dtype(conversions[0])
    if node.target in WRITES_NARROW:
        worth_it = before == torch.float32 and after in HALVES
    else:
        leaves_graph = all(user.op == "output" for each in conversions for user in each.users)
        worth_it = before in HALVES and after == torch.float32 and leaves_graph and not _named(node).get("epilogue")
    if not worth_it:
        return
    _set_dtype(node, after)
    for each in chain:
        each.meta["val"] = _retyped(each.meta["val"], after)
    if several:
        node.meta["val"] = (chain[0].meta["val"], *node.meta["val"][1:])
    for conversion in conversions:
        conversion.replace_all_uses_with(chain[-1])
        node.graph.erase_node(conversion)


class FoldCasts(CustomGraphPass):
    def __call__(self, graph: Graph) -> None:
        for node in list(graph.nodes):
            if calls(node, READS_NARROW) and (narrow := _before_widening(graph, node.args[READS_NARROW[node.target]])):
                node.update_arg(READS_NARROW[node.target], narrow)
        for node in reversed(list(graph.nodes)):
            if calls(node, CONVERT | VIEWS) and not node.users:
                graph.erase_node(node)
        for node in list(graph.nodes):
            if calls(node, WRITES_NARROW | WEIGHT_GRADIENTS):
                _fold_into_result(node)

    def uuid(self) -> bytes:
        """Inductor's cache then also forgets what an older Kiln's operators gave."""
        return get_hash_for_files(tuple(sorted(map(str, PACKAGE.glob("**/*.py")))))
