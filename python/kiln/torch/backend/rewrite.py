"""Walks Dynamo's graph, and replaces each match that keeps the model's meaning and passes its trial."""

import contextlib
import operator
from collections.abc import Generator
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torch.utils._pytree import tree_leaves

from kiln.torch.backend import patterns
from kiln.torch.backend.nodes import calls, example, name_of, overwritten, place_of
from kiln.torch.backend.match import Match
from kiln.torch.backend.sites import Site
from kiln.torch.backend.trial import try_match
from kiln.torch.reports import Report, Row

# After one of these, an example no longer shows what the earlier nodes saw.
RESHAPING_IN_PLACE = {
    "as_strided_",
    "resize_",
    "resize_as_",
    "set_",
    "squeeze_",
    "swapaxes_",
    "swapdims_",
    "t_",
    "transpose_",
    "unsqueeze_",
}


def _is_fresh(node: Any) -> bool:
    """Whether only one node ever sees its memory."""
    made_by_kiln = calls(node, {operator.getitem}) and isinstance(getattr(node.args[0], "target", None), Site)
    return (made_by_kiln or calls(node, patterns.LAYERS)) and len(node.users) == 1


def _gives_tensors(node: Node) -> bool:
    is_pytorchs = node.op.startswith("call") and node.target is not operator.getitem and not isinstance(node.target, Site)
    return is_pytorchs and any(isinstance(each, torch.Tensor) for each in tree_leaves(example(node)))


def _in_a_row(match: Match) -> Match | None:
    """The match with its nodes in the graph's order, if one call can stand for them all.

    They must be neighbours. Then nothing between them writes to a tensor, or changes autocast or the mode of gradients."""
    nodes = sorted(set(match.nodes))
    at = nodes[0]
    while at is not nodes[-1]:
        at = at.next
        if at not in nodes and (not patterns.is_bookkeeping(at) or set(at.all_input_nodes) & set(nodes)):
            return None
    for node in nodes:
        target = overwritten(node)
        if node not in match.results and not node.users.keys() <= set(nodes):
            return None
        if target is not None and (target in match.results or not (target in nodes or _is_fresh(target))):
            return None
    return match._replace(nodes=nodes)


def _inputs_of(match: Match) -> list[Node]:
    return list(dict.fromkeys(each for node in match.nodes for each in node.all_input_nodes if each not in match.nodes))


def _nodes_in_their_modes(module: GraphModule) -> Generator[Node, None, None]:
    """Gives each node with autocast and the mode of gradients as they are when it runs."""
    entered: list[torch.autocast] = []
    with torch.set_grad_enabled(torch.is_grad_enabled()), contextlib.ExitStack() as stack:
        stack.callback(lambda: [each.__exit__(None, None, None) for each in reversed(entered)])
        for node in list(module.graph.nodes):
            settings: Any = node.args
            if calls(node, {torch.amp._enter_autocast}):
                entered.append(torch.autocast(*settings))
                entered[-1].__enter__()
            elif calls(node, {torch.amp._exit_autocast}) and entered:
                entered.pop().__exit__(None, None, None)
            elif calls(node, {torch._C._set_grad_enabled}):
                torch._C._set_grad_enabled(*settings)
            elif not node._erased:
                yield node


class Rewriter:
    def __init__(self) -> None:
        self.report = Report()
        self.sites: list[Site] = []

    def _take(self, node: Node, barred: str) -> bool:
        """Gives the node to Kiln if it can. Returns whether the report has a row for it."""
        row = None
        for match in filter(None, map(_in_a_row, patterns.matches(node))):
            row = Row(place_of(node), [name_of(each) for each in match.nodes if each.target is not operator.getitem], reason=barred)
            try:
                if not barred:
                    row.steps = try_match(match, _inputs_of(match))
                    self.sites.append(Site(match, _inputs_of(match), row))
            # Whatever went wrong, Inductor can still have it.
            except Exception as error:
                row.reason = str(error) or type(error).__name__
            if not row.reason:
                self.sites[-1].replace(match)
                break
        self.report.rows.extend([row] if row else [])
        return row is not None

    def rewrite(self, module: GraphModule) -> None:
        reshaped = [name_of(node) for node in module.graph.nodes if node.op != "placeholder" and name_of(node) in RESHAPING_IN_PLACE]
        barred = f"the graph changes a tensor's shape in place, with {reshaped[0]}" if reshaped else ""
        reported = set()
        with contextlib.closing(_nodes_in_their_modes(module)) as nodes:
            for node in nodes:
                if calls(node, {torch.ops.higher_order.tag_activation_checkpoint}):
                    self.rewrite(module.get_submodule(node.all_input_nodes[0].target))
                if self._take(node, barred):
                    reported.add(node)
        self.report.others.update(name_of(node) for node in module.graph.nodes if _gives_tensors(node) and node not in reported)
        module.recompile()

    def undo(self, reason: str) -> None:
        for site in self.sites:
            site.row.reason = reason
