"""The ops that pass over memory once: elementwise functions, reductions, softmax, cross-entropy, pools and quantize."""

from collections.abc import Sequence
from typing import Any, Literal

from kiln import registry
from kiln._core import run
from kiln.ops import Array, Sizes, axes_of, shaped_like

Kind = Literal["sum", "mean", "prod", "max", "min", "absmax", "norm1", "norm2", "var", "logsumexp", "argmax", "argmin"]


def elementwise(fn: str, *inputs: Array, perm: Sequence[int] | None = None, **keys: Any) -> Any:
    """Applies a function, such as "add" or "silu_mul", to inputs that broadcast. Its scalars are keywords: `alpha=2`.

    `perm` transposes the result. A function of several outputs gives a named tuple."""
    names = registry.function(fn).inputs
    if len(inputs) > len(names):
        raise ValueError(f"{fn} takes {', '.join(names)}, and got {len(inputs)} inputs")
    return run("elementwise", fn=fn, **dict(zip(names, inputs)), perm=perm, **keys)


def reduce(x: Array, kind: Kind = "sum", reduce: Sizes | None = None, *, correction: float | None = None, **keys: Any) -> Array:
    """Combines the elements along the last axis, or along `reduce`. A variance divides by n - `correction`."""
    return run("reduce", x=x, kind=kind, reduce=axes_of(x, reduce), correction=correction, **keys)


def softmax_fwd(x: Array, reduce: Sizes | None = None, *, scale: float = 1.0, mask: Array = None, log: bool = False, **keys: Any) -> Array:
    """softmax(scale x + mask), or its logarithm, along the last axis or along `reduce`. A bool mask keeps where it is true."""
    return run("softmax_fwd", x=x, mask=mask, reduce=axes_of(x, reduce), scale=scale, log=log, **keys)


def softmax_bwd(y: Array, dy: Array, reduce: Sizes | None = None, *, scale: float = 1.0, log: bool = False, **keys: Any) -> Array:
    """The gradient of x, from the forward call's y and settings."""
    return run("softmax_bwd", y=y, dy=dy, reduce=axes_of(y, reduce), scale=scale, log=log, **keys)


def cross_entropy_fwd(x: Array, target: Array, *, ignore: int = -100, smoothing: float = 0.0, **keys: Any) -> tuple[Array, Array]:
    """Gives each row's loss and lse, for logits x of [rows, classes] and the rows' classes."""
    return run("cross_entropy_fwd", x=x, target=target, ignore=ignore, smoothing=smoothing, **keys)


def cross_entropy_bwd(
    x: Array, target: Array, lse: Array, dloss: Array, *, ignore: int = -100, smoothing: float = 0.0, **keys: Any
) -> Array:
    """The gradient of the logits. With `dx=x` it overwrites them."""
    return run("cross_entropy_bwd", x=x, target=target, lse=lse, dloss=dloss, ignore=ignore, smoothing=smoothing, **keys)


def pool_fwd(
    x: Array,
    window: Sizes,
    kind: Literal["max", "avg"] = "max",
    *,
    stride: Sizes | None = None,
    pad: Sizes | None = None,
    dilation: Sizes = 1,
    ceil: bool = False,
    **keys: Any,
) -> Any:
    """Each window's maximum or average, for x of [N, C, spatial...]. With `indices="i32"` it gives y and the maxima's places."""
    return run("pool_fwd", x=x, window=window, kind=kind, stride=stride, pad=pad, dilation=dilation, ceil=ceil, **keys)


def pool_bwd(
    dy: Array,
    shape: Sequence[int],
    window: Sizes,
    kind: Literal["max", "avg"] = "max",
    *,
    indices: Array = None,
    stride: Sizes | None = None,
    pad: Sizes | None = None,
    dilation: Sizes = 1,
    ceil: bool = False,
    dx: Array = None,
    **keys: Any,
) -> Array:
    """The gradient of x, whose `shape` is given. A maximum needs the forward call's indices."""
    return run(
        "pool_bwd",
        dy=dy,
        indices=indices,
        dx=shaped_like(dy, shape) if dx is None else dx,
        window=window,
        kind=kind,
        stride=stride,
        pad=pad,
        dilation=dilation,
        ceil=ceil,
        **keys,
    )


def quantize(x: Array, y: Any, block: Sequence[int] | None = None, **keys: Any) -> tuple[Array, Array]:
    """Gives y = x / scale in a narrow type, and a scale for each block. `y` is that type, such as "f8e4m3", or an array of it."""
    return run("quantize", x=x, y=y, block=block, **keys)
