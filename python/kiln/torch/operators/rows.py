"""Reductions, softmax and cross-entropy."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from kiln.torch.operators.define import Call, Gradients, Run, gradient, has_no_gradient, operator
from kiln.torch.operators.results import empty_in_order_of, empty_statistic


def axes_of(tensor: Tensor, dims: Sequence[int]) -> tuple[int, ...]:
    return tuple(dim + tensor.dim() if dim < 0 else dim for dim in dims)


def _reduced_type(x: Tensor, kind: str) -> torch.dtype:
    if kind.startswith("arg"):
        return torch.int64
    if x.is_floating_point() or kind in ("max", "min"):
        return x.dtype
    return torch.int64 if kind in ("sum", "prod", "absmax", "norm1") else torch.float64


@operator()
def reduce(run: Run, x: Tensor, kind: str, dims: Sequence[int], correction: float = 0.0, dtype: torch.dtype | None = None) -> Tensor:
    axes = axes_of(x, dims)
    y = x.new_empty([size for axis, size in enumerate(x.shape) if axis not in axes], dtype=dtype or _reduced_type(x, kind))
    run("reduce", x=x, y=y, kind=kind, reduce=axes, correction=correction if kind == "var" else None)
    return y


def _products_of_others(x: Tensor, axes: tuple[int, ...]) -> Tensor:
    """The derivative of a product. Dividing the product by x would fail at a zero."""
    zero = x == 0
    rest = x.masked_fill(zero, 1)
    product = rest
    for axis in axes:
        product = product.prod(axis, keepdim=True)
    return torch.where(zero.sum(axes, keepdim=True) > zero, 0, product / rest)


def _slope(call: Call, axes: tuple[int, ...], y: Tensor) -> Tensor:
    x = call.x
    match call.kind:
        case "prod":
            return _products_of_others(x, axes)
        case "max" | "min" | "absmax":
            # Equal elements share it, as in torch.amax.
            compared = x.abs() if call.kind == "absmax" else x
            won = compared.to(y.dtype) == y
            return won.to(x.dtype) * (x.sign() if call.kind == "absmax" else 1) / won.sum(axes, keepdim=True)
        case "norm1":
            return x.sign()
        case "norm2":
            return torch.where(y == 0, 0, x / y)
        case "var":
            return 2 * (x - x.mean(axes, keepdim=True)) / (math.prod(x.size(axis) for axis in axes) - call.correction)
        case _:
            return (x - y).exp()


@gradient(reduce, "y", lambda call: () if call.kind in ("sum", "mean") else ("x", "y"))
def _reduce(call: Call, dy: Tensor) -> Gradients:
    shape = call.shapes["x"]
    axes = tuple(dim % len(shape) for dim in call.dims)
    kept = [1 if axis in axes else size for axis, size in enumerate(shape)]
    dy = dy.reshape(kept)
    if call.kind in ("sum", "mean"):
        return {"x": (dy if call.kind == "sum" else dy / math.prod(shape[axis] for axis in axes)).expand(shape)}
    return {"x": dy * _slope(call, axes, call.y.reshape(kept))}


def sum_to(dy: Tensor, shape: Sequence[int]) -> Tensor:
    """The gradient of a tensor that was broadcast. It stays in f32, for autograd to round once."""
    added = dy.dim() - len(shape)
    dims = [axis for axis in range(dy.dim()) if axis < added or (shape[axis - added] == 1 and dy.size(axis) != 1)]
    return reduce(dy, "sum", dims, 0.0, torch.promote_types(dy.dtype, torch.float32)).reshape(shape) if dims else dy


@operator()
def softmax_fwd(
    run: Run,
    x: Tensor,
    dims: Sequence[int],
    mask: Tensor | None = None,
    scale: float = 1.0,
    log: bool = False,
    dtype: torch.dtype | None = None,
) -> Tensor:
    y = empty_in_order_of(x, dtype=dtype)
    run("softmax_fwd", x=x, mask=mask, y=y, reduce=axes_of(x, dims), scale=scale, log=log)
    return y


@operator()
def softmax_bwd(
    run: Run, y: Tensor, dy: Tensor, dims: Sequence[int], scale: float = 1.0, log: bool = False, dtype: torch.dtype | None = None
) -> Tensor:
    dx = empty_in_order_of(y, dtype=dtype)
    run("softmax_bwd", y=y, dy=dy, dx=dx, reduce=axes_of(y, dims), scale=scale, log=log)
    return dx


@gradient(softmax_fwd, "y", lambda call: ("y", "mask") if call.log else ("y",))
def _softmax(call: Call, dy: Tensor) -> Gradients:
    if "mask" in call.needs:
        dmask = softmax_bwd(call.y, dy, call.dims, 1.0, call.log)
        return {"x": call.scale * dmask, "mask": sum_to(dmask, call.shapes["mask"])}
    dx = softmax_bwd(call.y, dy, call.dims, call.scale, call.log, call.dtypes["x"])
    return {"x": dx.where(call.mask, 0) if call.mask is not None and call.mask.dtype == torch.bool else dx}


@operator()
def cross_entropy_fwd(run: Run, x: Tensor, target: Tensor, ignore: int = -100, smoothing: float = 0.0) -> tuple[Tensor, Tensor]:
    loss, lse = empty_statistic(x, target.shape), empty_statistic(x, target.shape)
    run("cross_entropy_fwd", x=x, target=target, loss=loss, lse=lse, ignore=ignore, smoothing=smoothing)
    return loss, lse


@operator()
def cross_entropy_bwd(
    run: Run,
    x: Tensor,
    target: Tensor,
    lse: Tensor,
    dloss: Tensor,
    ignore: int = -100,
    smoothing: float = 0.0,
    dtype: torch.dtype | None = None,
) -> Tensor:
    dx = empty_in_order_of(x, dtype=dtype)
    run("cross_entropy_bwd", x=x, target=target, lse=lse, dloss=dloss, dx=dx, ignore=ignore, smoothing=smoothing)
    return dx


@gradient(cross_entropy_fwd, "loss lse", lambda _: ("x", "target", "lse"), constant="lse")
def _cross_entropy(call: Call, dloss: Tensor) -> Gradients:
    return {"x": cross_entropy_bwd(call.x, call.target, call.lse, dloss, call.ignore, call.smoothing, call.x.dtype)}


has_no_gradient(softmax_bwd, "dx")
has_no_gradient(cross_entropy_bwd, "dx")
