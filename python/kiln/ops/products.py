"""GEMM and convolution."""

from collections.abc import Sequence
from typing import Any

from kiln._core import run
from kiln.ops import Array, Sizes, fused, shaped_like


def _biased(bias: Array, epilogue: str | None, operands: Sequence[Array]) -> dict[str, Any]:
    if bias is None:
        return fused("epilogue", epilogue, operands) if epilogue or operands else {}
    if operands:
        raise ValueError("with an epilogue that has operands, give the bias as c")
    return {"epilogue": f"bias_{epilogue}" if epilogue else "bias", "epilogue.bias": bias}


def gemm(
    a: Array,
    b: Array,
    c: Array = None,
    *,
    bias: Array = None,
    epilogue: str | None = None,
    operands: Sequence[Array] = (),
    alpha: float | None = None,
    beta: float | None = None,
    **keys: Any,
) -> Array:
    """d = epilogue(alpha a b + beta c + bias), for a of [batch..., M, K] and b of [batch..., K, N].

    With a bias, the epilogue is "relu", "gelu", "gelu_tanh" or "silu". Without, it is any function, and `operands` are its further
    inputs. docs/scales.md has the keys for fp8 and narrow weights, such as `b_scale`."""
    return run("gemm", a=a, b=b, c=c, alpha=alpha, beta=beta, **_biased(bias, epilogue, operands), **keys)


def grouped_gemm(
    a: Array,
    b: Array,
    offsets: Array,
    *,
    rows: Array = None,
    bias: Array = None,
    epilogue: str | None = None,
    operands: Sequence[Array] = (),
    **keys: Any,
) -> Array:
    """A product for each group: rows offsets[g - 1] to offsets[g] of a [T, K] use b[g] of [G, K, N].

    With `rows`, row t of the product reads a[rows[t]]. With a of [M, T] and b of [T, N], it gives the weights' gradient."""
    return run("grouped_gemm", a=a, b=b, offsets=offsets, rows=rows, **_biased(bias, epilogue, operands), **keys)


def conv_fwd(
    x: Array,
    w: Array,
    bias: Array = None,
    *,
    stride: Sizes = 1,
    pad: Sizes | None = None,
    dilation: Sizes = 1,
    groups: int = 1,
    epilogue: str | None = None,
    operands: Sequence[Array] = (),
    **keys: Any,
) -> Array:
    """y = epilogue(x ⋆ w + bias), for x of [N, C, spatial...] and w of [K, C / groups, filter...]. Channels last is fastest."""
    return run(
        "conv_fwd",
        x=x,
        w=w,
        bias=bias,
        stride=stride,
        pad=pad,
        dilation=dilation,
        groups=groups,
        **fused("epilogue", epilogue, operands),
        **keys,
    )


def conv_bwd_data(
    dy: Array,
    w: Array,
    shape: Sequence[int],
    *,
    stride: Sizes = 1,
    pad: Sizes | None = None,
    dilation: Sizes = 1,
    groups: int = 1,
    dx: Array = None,
    **keys: Any,
) -> Array:
    """The gradient of a convolution's x, whose `shape` is given. It is also a transposed convolution."""
    return run(
        "conv_bwd_data",
        dy=dy,
        w=w,
        dx=shaped_like(dy, shape) if dx is None else dx,
        stride=stride,
        pad=pad,
        dilation=dilation,
        groups=groups,
        **keys,
    )


def conv_bwd_weight(
    x: Array,
    dy: Array,
    shape: Sequence[int],
    *,
    stride: Sizes = 1,
    pad: Sizes | None = None,
    dilation: Sizes = 1,
    groups: int = 1,
    dw: Array = None,
    **keys: Any,
) -> Array:
    """The gradient of a convolution's w, whose `shape` is given."""
    return run(
        "conv_bwd_weight",
        x=x,
        dy=dy,
        dw=shaped_like(x, shape) if dw is None else dw,
        stride=stride,
        pad=pad,
        dilation=dilation,
        groups=groups,
        **keys,
    )
