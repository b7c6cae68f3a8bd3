"""Layer, RMS and group norm. The first two work along the last `axes` axes."""

from typing import Any

import torch
from torch import Tensor

from kiln.torch.operators.define import Call, Gradients, Run, gradient, has_no_gradient, operator
from kiln.torch.operators.elementwise import fused_keys, saved_for, unfuse
from kiln.torch.operators.results import empty_in_order_of, empty_statistic, or_nothing
from kiln.torch.operators.rows import sum_to


def _last(x: Tensor, axes: int) -> tuple[int, ...]:
    return tuple(range(x.dim() - axes, x.dim()))


def _sum_for(x: Tensor, residual: Tensor | None) -> Tensor | None:
    return None if residual is None else empty_in_order_of(x, dtype=torch.promote_types(x.dtype, residual.dtype))


def _like(scale: Tensor | None) -> Tensor | None:
    return None if scale is None else scale.new_empty(scale.shape)


@operator()
def layernorm_fwd(
    run: Run,
    x: Tensor,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    axes: int = 1,
    eps: float = 1e-5,
    dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    y, total, rows = empty_in_order_of(x, dtype=dtype), _sum_for(x, residual), x.shape[: x.dim() - axes]
    mean, inv_std = (empty_statistic(x if total is None else total, rows) for _ in range(2))
    run(
        "layernorm_fwd",
        x=x,
        residual=residual,
        scale=scale,
        bias=bias,
        y=y,
        mean=mean,
        inv_std=inv_std,
        sum=total,
        reduce=_last(x, axes),
        eps=eps,
    )
    return y, mean, inv_std, or_nothing(total, x)


@operator()
def layernorm_bwd(
    run: Run, x: Tensor, dy: Tensor, scale: Tensor | None, mean: Tensor, inv_std: Tensor, dsum: Tensor | None = None, axes: int = 1
) -> tuple[Tensor, Tensor, Tensor]:
    dx, dscale, dbias = empty_in_order_of(x), _like(scale), _like(scale)
    run(
        "layernorm_bwd",
        x=x,
        dy=dy,
        scale=scale,
        mean=mean,
        inv_std=inv_std,
        dsum=dsum,
        dx=dx,
        dscale=dscale,
        dbias=dbias,
        reduce=_last(x, axes),
    )
    return dx, or_nothing(dscale, x), or_nothing(dbias, x)


@operator()
def rmsnorm_fwd(
    run: Run,
    x: Tensor,
    scale: Tensor | None = None,
    residual: Tensor | None = None,
    axes: int = 1,
    eps: float = 1e-5,
    dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    y, total = empty_in_order_of(x, dtype=dtype), _sum_for(x, residual)
    inv_std = empty_statistic(x if total is None else total, x.shape[: x.dim() - axes])
    run("rmsnorm_fwd", x=x, residual=residual, scale=scale, y=y, inv_std=inv_std, sum=total, reduce=_last(x, axes), eps=eps)
    return y, inv_std, or_nothing(total, x)


@operator()
def rmsnorm_bwd(
    run: Run, x: Tensor, dy: Tensor, scale: Tensor | None, inv_std: Tensor, dsum: Tensor | None = None, axes: int = 1
) -> tuple[Tensor, Tensor]:
    dx, dscale = empty_in_order_of(x), _like(scale)
    run("rmsnorm_bwd", x=x, dy=dy, scale=scale, inv_std=inv_std, dsum=dsum, dx=dx, dscale=dscale, reduce=_last(x, axes))
    return dx, or_nothing(dscale, x)


def _normalised(call: Call) -> str:
    return "x" if call.residual is None else "sum"


def _row_gradients(op: Any, call: Call, dy: Tensor | None, dsum: Tensor | None, *statistics: Tensor) -> Gradients:
    if dy is None:
        return {"x": dsum, "residual": dsum}
    x, dsum = (call.x, None) if call.sum is None else (call.sum, dsum)
    dx, dscale, *dbias = op(x, dy, call.scale, *statistics, dsum, call.axes)
    if "bias" in call.needs and call.scale is None:
        dbias = [sum_to(dy, call.shapes["bias"])]
    return {"x": dx, "residual": dx, "scale": dscale, "bias": dbias[0] if dbias else None}


@gradient(layernorm_fwd, "y mean inv_std sum", lambda call: (_normalised(call), "scale", "mean", "inv_std"), constant="mean inv_std")
def _layernorm(call: Call, dy: Tensor | None, dsum: Tensor | None) -> Gradients:
    return _row_gradients(layernorm_bwd, call, dy, dsum, call.mean, call.inv_std)


@gradient(rmsnorm_fwd, "y inv_std sum", lambda call: (_normalised(call), "scale", "inv_std"), constant="inv_std")
def _rmsnorm(call: Call, dy: Tensor | None, dsum: Tensor | None) -> Gradients:
    return _row_gradients(rmsnorm_bwd, call, dy, dsum, call.inv_std)


@operator()
def groupnorm_fwd(
    run: Run,
    x: Tensor,
    groups: int,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    fn: str | None = None,
    operand: Tensor | None = None,
    dtype: torch.dtype | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    y, mean, inv_std = empty_in_order_of(x, dtype=dtype), empty_statistic(x, [x.size(0), groups]), empty_statistic(x, [x.size(0), groups])
    run(
        "groupnorm_fwd",
        x=x,
        scale=scale,
        bias=bias,
        y=y,
        mean=mean,
        inv_std=inv_std,
        groups=groups,
        eps=eps,
        **fused_keys("fn", fn, operand),
    )
    return y, mean, inv_std


@operator()
def groupnorm_bwd(
    run: Run, x: Tensor, dy: Tensor, groups: int, scale: Tensor | None, mean: Tensor, inv_std: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    dx, dscale, dbias = empty_in_order_of(x), _like(scale), _like(scale)
    run("groupnorm_bwd", x=x, dy=dy, scale=scale, mean=mean, inv_std=inv_std, dx=dx, dscale=dscale, dbias=dbias, groups=groups)
    return dx, or_nothing(dscale, x), or_nothing(dbias, x)


@gradient(
    groupnorm_fwd, "y mean inv_std", lambda call: ("x", "scale", "mean", "inv_std", *saved_for(call.fn, "bias")), constant="mean inv_std"
)
def _groupnorm(call: Call, dy: Tensor) -> Gradients:
    x = call.x
    dy, doperand = unfuse(
        call.fn, call, dy, lambda: groupnorm_fwd(x, call.groups, call.scale, call.bias, call.eps, None, None, call.dtype)[0]
    )
    dx, dscale, dbias = groupnorm_bwd(x, dy, call.groups, call.scale, call.mean, call.inv_std)
    if "bias" in call.needs and call.scale is None:
        dbias = sum_to(dy, [x.size(1)] + [1] * (x.dim() - 2)).reshape(-1)
    return {
        "x": dx,
        "scale": dscale,
        "bias": dbias,
        "operand": sum_to(doperand, call.shapes["operand"]) if "operand" in call.needs else None,
    }


has_no_gradient(layernorm_bwd, "dx dscale dbias")
has_no_gradient(rmsnorm_bwd, "dx dscale")
has_no_gradient(groupnorm_bwd, "dx dscale dbias")
