"""nn.MultiheadAttention, which is one call in Dynamo's graph.

Its many options are PyTorch's business. So PyTorch's own code runs, with Kiln's functions under the names that it calls."""

import types
from typing import Any

from torch import Tensor
from torch.nn import functional as theirs

from kiln.torch import functional, layers

_names = vars(theirs) | {"linear": layers.linear, "scaled_dot_product_attention": functional.scaled_dot_product_attention}
for _name in "_in_projection", "_in_projection_packed", "multi_head_attention_forward":
    _original = getattr(theirs, _name)
    _names[_name] = types.FunctionType(_original.__code__, _names, _name, _original.__defaults__)
# Otherwise any mode that is active would be handed the original.
_names["has_torch_function"] = lambda _: False


def multi_head_attention(places: tuple[int, ...], *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
    """The results at some places of torch.nn.functional.multi_head_attention_forward's."""
    results = _names["multi_head_attention_forward"](*args, **kwargs)
    return tuple(results[place] for place in places)
