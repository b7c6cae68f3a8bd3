"""Fused attention."""

from typing import Any, Literal

from kiln._core import run
from kiln.ops import Array

Causal = Literal["no", "top_left", "bottom_right"]


def attention_fwd(
    q: Array,
    k: Array,
    v: Array,
    *,
    causal: Causal = "no",
    scale: float | None = None,
    mask: Array = None,
    window: tuple[int, int] | None = None,
    softcap: float | None = None,
    sinks: Array = None,
    **keys: Any,
) -> tuple[Array, Array]:
    """o = softmax(scale q kᵀ + mask) v, for q of [B, Hq, Sq, D], and k and v of [B, Hk, Sk, D]. Gives o and lse.

    docs/attention.md has the keys for packed sequences and a paged cache, such as `cu_seqlens_q` and `block_table`."""
    return run("attention_fwd", q=q, k=k, v=v, causal=causal, scale=scale, mask=mask, window=window, softcap=softcap, sinks=sinks, **keys)


def attention_bwd(
    q: Array,
    k: Array,
    v: Array,
    o: Array,
    do: Array,
    lse: Array,
    *,
    causal: Causal = "no",
    scale: float | None = None,
    mask: Array = None,
    window: tuple[int, int] | None = None,
    softcap: float | None = None,
    sinks: Array = None,
    **keys: Any,
) -> tuple[Array, ...]:
    """Gives dq, dk and dv, and with sinks dsinks. The settings are the forward call's."""
    return run(
        "attention_bwd",
        q=q,
        k=k,
        v=v,
        o=o,
        do=do,
        lse=lse,
        causal=causal,
        scale=scale,
        mask=mask,
        window=window,
        softcap=softcap,
        sinks=sinks,
        **keys,
    )
