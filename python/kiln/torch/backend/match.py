"""Some nodes of Dynamo's graph, and the layer of Kiln's that can stand for them."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from torch.fx import Node

from kiln.torch.backend.nodes import ADD, is_tensor, operands


class Match(NamedTuple):
    """`layer(*args, **kwargs)` gives the values of `results`, in place of all the `nodes`."""

    nodes: list[Node]
    results: list[Node]
    layer: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def then(self, *nodes: Node, **keywords: Any) -> "Match":
        return self._replace(nodes=[*self.nodes, *nodes], results=[nodes[-1]], kwargs=self.kwargs | keywords)


def after_residual(match: Match) -> Iterator[Match]:
    """The same norm with the sum that it reads, if it reads one."""
    total = match.args[0] if match.args else None
    added = operands(total, ADD)
    if isinstance(total, Node) and added and all(map(is_tensor, added)):
        yield Match(
            [total, *match.nodes], [total, *match.results], match.layer, (added[0], *match.args[1:]), match.kwargs | {"residual": added[1]}
        )
