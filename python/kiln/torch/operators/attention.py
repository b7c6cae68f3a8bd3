"""Fused attention."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from kiln.torch.operators.define import Call, Gradients, Run, gradient, has_no_gradient, operator
from kiln.torch.operators.results import empty_in_order_of, empty_statistic, or_nothing

SETTINGS = (
    "mask",
    "causal",
    "scale",
    "window",
    "softcap",
    "sinks",
    "seqlens_k",
    "cu_seqlens_q",
    "cu_seqlens_k",
    "max_seqlen_q",
    "max_seqlen_k",
)


def with_packed_rows(tensor: Tensor) -> Tensor:
    """The tuned instances read whole rows."""
    return tensor if tensor.stride(-1) == 1 else tensor.contiguous()


def _keys(*values: Any) -> dict[str, Any]:
    keys = dict(zip(SETTINGS, values, strict=True))
    return keys | {"window": tuple(keys["window"]) if keys["window"] else None}


def _result_like(tensor: Tensor, shape: Sequence[int], packed: bool) -> Tensor:
    """Kiln does not write the tokens outside every packed sequence."""
    result = empty_in_order_of(tensor, shape)
    return result.zero_() if packed else result


@operator()
def attention_fwd(
    run: Run,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    causal: str = "no",
    scale: float | None = None,
    window: Sequence[int] | None = None,
    softcap: float | None = None,
    sinks: Tensor | None = None,
    seqlens_k: Tensor | None = None,
    cu_seqlens_q: Tensor | None = None,
    cu_seqlens_k: Tensor | None = None,
    max_seqlen_q: int | None = None,
    max_seqlen_k: int | None = None,
    block_table: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    packed = cu_seqlens_q is not None
    o = _result_like(q, [*q.shape[:-1], v.size(-1)], packed)
    lse = empty_statistic(q, [q.size(1), q.size(0)]).zero_() if packed else empty_statistic(q, q.shape[:-1])
    run(
        "attention_fwd",
        q=q,
        k=k,
        v=v,
        o=o,
        lse=lse,
        block_table=block_table,
        **_keys(mask, causal, scale, window, softcap, sinks, seqlens_k, cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k),
    )
    return o, lse


@operator()
def attention_bwd(
    run: Run,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    o: Tensor,
    do: Tensor,
    lse: Tensor,
    mask: Tensor | None = None,
    causal: str = "no",
    scale: float | None = None,
    window: Sequence[int] | None = None,
    softcap: float | None = None,
    sinks: Tensor | None = None,
    seqlens_k: Tensor | None = None,
    cu_seqlens_q: Tensor | None = None,
    cu_seqlens_k: Tensor | None = None,
    max_seqlen_q: int | None = None,
    max_seqlen_k: int | None = None,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    dq, dk, dv = (_result_like(each, each.shape, cu_seqlens_q is not None) for each in (q, k, v))
    dsinks = None if sinks is None else sinks.new_empty(sinks.shape)
    run(
        "attention_bwd",
        q=q,
        k=k,
        v=v,
        o=o,
        do=do,
        lse=lse,
        dq=dq,
        dk=dk,
        dv=dv,
        dsinks=dsinks,
        **_keys(mask, causal, scale, window, softcap, sinks, seqlens_k, cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k),
    )
    return dq, dk, dv, or_nothing(dsinks, q)


@gradient(
    attention_fwd,
    "o lse",
    lambda _: ("q", "k", "v", "o", "lse", "mask", "sinks", "seqlens_k", "cu_seqlens_q", "cu_seqlens_k"),
    constant="lse",
)
def _attention(call: Call, do: Tensor) -> Gradients:
    if "mask" in call.needs or "block_table" in call.shapes:
        raise NotImplementedError("kiln::attention_fwd has no gradient for a mask, or through a paged cache")
    found = attention_bwd(call.q, call.k, call.v, call.o, with_packed_rows(do), call.lse, *(getattr(call, name) for name in SETTINGS))
    return dict(zip(("q", "k", "v", "sinks"), found))


has_no_gradient(attention_bwd, "dq dk dv dsinks")
