"""BatchNorm, and layer, RMS and group norm. Each backward function takes the statistics that its forward one gave."""

from collections.abc import Sequence
from typing import Any

from kiln._core import run
from kiln.ops import Array, Sizes, axes_of, fused


def batchnorm_fwd(
    x: Array,
    scale: Array,
    bias: Array,
    running_mean: Array = None,
    running_var: Array = None,
    *,
    eps: float = 1e-5,
    momentum: float = 0.1,
    reduce: Sizes | None = None,
    fn: str | None = None,
    operands: Sequence[Array] = (),
    **keys: Any,
) -> tuple[Array, ...]:
    """Normalises over all the axes but 1, or over `reduce`, and applies `fn`.

    Gives y, mean and inv_std. Running statistics are updated in place, and follow them."""
    return run(
        "batchnorm_fwd",
        x=x,
        scale=scale,
        bias=bias,
        running_mean=running_mean,
        running_var=running_var,
        eps=eps,
        momentum=momentum,
        reduce=axes_of(x, reduce),
        **fused("fn", fn, operands),
        **keys,
    )


def batchnorm_bwd(
    x: Array,
    dy: Array,
    scale: Array,
    mean: Array = None,
    inv_std: Array = None,
    *,
    eps: float = 1e-5,
    reduce: Sizes | None = None,
    fn: str | None = None,
    operands: Sequence[Array] = (),
    **keys: Any,
) -> tuple[Array, ...]:
    """Gives dx, dscale and dbias. Without mean and inv_std, it computes them again. `fn` is applied to dy first."""
    return run(
        "batchnorm_bwd",
        x=x,
        dy=dy,
        scale=scale,
        mean=mean,
        inv_std=inv_std,
        eps=eps,
        reduce=axes_of(x, reduce),
        **fused("fn", fn, operands),
        **keys,
    )


def batchnorm_infer(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    var: Array,
    *,
    eps: float = 1e-5,
    reduce: Sizes | None = None,
    fn: str | None = None,
    operands: Sequence[Array] = (),
    **keys: Any,
) -> Array:
    """y = fn(scale (x - mean) / √(var + eps) + bias)."""
    return run(
        "batchnorm_infer",
        x=x,
        scale=scale,
        bias=bias,
        mean=mean,
        var=var,
        eps=eps,
        reduce=axes_of(x, reduce),
        **fused("fn", fn, operands),
        **keys,
    )


def layernorm_fwd(
    x: Array,
    scale: Array = None,
    bias: Array = None,
    *,
    residual: Array = None,
    eps: float = 1e-5,
    reduce: Sizes | None = None,
    **keys: Any,
) -> tuple[Array, ...]:
    """Normalises over the last axis, or over `reduce`. Gives y, mean and inv_std.

    With a residual it normalises x + residual, and gives that `sum` too."""
    return run("layernorm_fwd", x=x, residual=residual, scale=scale, bias=bias, eps=eps, reduce=axes_of(x, reduce), **keys)


def layernorm_bwd(
    x: Array, dy: Array, scale: Array, mean: Array, inv_std: Array, *, dsum: Array = None, reduce: Sizes | None = None, **keys: Any
) -> Any:
    """Gives dx, dscale and dbias, or with no scale dx alone. After a residual, x is the sum, and `dsum` is added to dx."""
    return run("layernorm_bwd", x=x, dy=dy, scale=scale, mean=mean, inv_std=inv_std, dsum=dsum, reduce=axes_of(x, reduce), **keys)


def rmsnorm_fwd(
    x: Array, scale: Array = None, *, residual: Array = None, eps: float = 1e-5, reduce: Sizes | None = None, **keys: Any
) -> tuple[Array, ...]:
    """As `layernorm_fwd`, with no mean and no bias. Gives y and inv_std, and with a residual the sum."""
    return run("rmsnorm_fwd", x=x, residual=residual, scale=scale, eps=eps, reduce=axes_of(x, reduce), **keys)


def rmsnorm_bwd(x: Array, dy: Array, scale: Array, inv_std: Array, *, dsum: Array = None, reduce: Sizes | None = None, **keys: Any) -> Any:
    """Gives dx and dscale, or with no scale dx alone."""
    return run("rmsnorm_bwd", x=x, dy=dy, scale=scale, inv_std=inv_std, dsum=dsum, reduce=axes_of(x, reduce), **keys)


def groupnorm_fwd(
    x: Array, scale: Array = None, bias: Array = None, *, groups: int, eps: float = 1e-5, fn: str | None = None, **keys: Any
) -> tuple[Array, ...]:
    """Normalises each group of channels of x [N, C, ...], and applies `fn`. Gives y, mean and inv_std."""
    return run("groupnorm_fwd", x=x, scale=scale, bias=bias, groups=groups, eps=eps, fn=fn, **keys)


def groupnorm_bwd(x: Array, dy: Array, scale: Array, mean: Array, inv_std: Array, *, groups: int, **keys: Any) -> Any:
    """Gives dx, dscale and dbias, or with no scale dx alone."""
    return run("groupnorm_bwd", x=x, dy=dy, scale=scale, mean=mean, inv_std=inv_std, groups=groups, **keys)
