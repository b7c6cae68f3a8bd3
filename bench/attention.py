"""Attention in PyTorch: each back end of SDPA, variable-length attention, and compiled FlexAttention.

A way that cannot express a problem is left out. The peer of the backward op is autograd's pass over
a graph that was built beforehand. A paged cache is full, and the peer gets an unpaged copy of it.
"""
import math
import warnings
from collections.abc import Callable
from typing import Any

from eager import Tensors, integers

Peer = Callable[[Tensors], Tensors]
Forward = Callable[[Any, Any, Any, Tensors], Any]
BACK_ENDS = {"cudnn": "CUDNN_ATTENTION", "flash": "FLASH_ATTENTION", "efficient": "EFFICIENT_ATTENTION"}


def serves(problem: Any) -> bool:
    return bool(problem.op.startswith("attention"))


class Variant:
    """What a problem asks for, and the sizes of one sequence."""

    def __init__(self, problem: Any, tensors: Tensors) -> None:
        q, k = tensors["q"], tensors["k"]
        self.names, self.scale = set(tensors), problem.scalars["scale"]
        self.packed, self.paged = "cu_seqlens_q" in tensors, "block_table" in tensors
        self.queries = int(problem.option("max_seqlen_q") or q.shape[2])
        self.keys = int(problem.option("max_seqlen_k") or k.shape[2]) * (tensors["block_table"].shape[1] if self.paged else 1)
        self.softcap, self.grouped = float(problem.option("softcap") or 0), q.shape[1] != k.shape[1]
        self.left, self.right = integers(problem, "window") or (-1, -1)
        self.causal = problem.option("causal") != "no" and (self.queries > 1 or problem.option("causal") == "top_left")
        self.right = 0 if self.causal else self.right
        self.shift = 0 if problem.option("causal") == "top_left" else self.keys - self.queries
        self.windowed = bool(problem.option("window"))

    def sees(self, query: Any, key: Any, shift: int) -> Any:
        far = self.queries + self.keys
        ahead = key - query - shift
        return (ahead >= -(self.left if self.left >= 0 else far)) & (ahead <= (self.right if self.right >= 0 else far))


def flops_of(problem: Any, tensors: Tensors) -> float:
    """Of the scores that are seen. Backward counts five products."""
    variant, q, v = Variant(problem, tensors), tensors["q"], tensors["v"]
    lengths = [(variant.queries, variant.keys)] * q.shape[0]
    if variant.packed:
        lengths = list(zip(tensors["cu_seqlens_q"].diff().tolist(), tensors["cu_seqlens_k"].diff().tolist()))
    pairs = 0
    for queries, keys in set(lengths):
        places = range(keys - queries, keys) if variant.shift else range(queries)
        pairs += lengths.count((queries, keys)) * sum(
            max(0, min(keys, place + variant.right + 1 if variant.right >= 0 else keys)
                - max(0, place - variant.left if variant.left >= 0 else 0)) for place in places)
    sizes = 3 * q.shape[-1] + 2 * v.shape[-1] if problem.op == "attention_bwd" else q.shape[-1] + v.shape[-1]
    return float(2 * pairs * q.shape[1] * sizes)


def by_sdpa(torch: Any, variant: Variant, back_end: str, device: Any) -> list[Forward]:
    from torch.nn.attention import SDPBackend, bias, sdpa_kernel  # type: ignore[import-not-found]

    if variant.packed or variant.softcap or "sinks" in variant.names:
        return []
    plain = not variant.windowed and not (variant.causal and (variant.shift or "mask" in variant.names))
    masks = [None]
    if not plain:
        places = torch.arange(variant.queries, device=device)[:, None], torch.arange(variant.keys, device=device)
        masks = [] if "mask" in variant.names else [variant.sees(*places, variant.shift)]
        masks += [bias.causal_lower_right(variant.queries, variant.keys)] * (bool(masks) and not variant.windowed)

    def way(band: Any) -> Forward:
        def forward(q: Any, k: Any, v: Any, tensors: Tensors) -> Any:
            with sdpa_kernel(getattr(SDPBackend, BACK_ENDS[back_end])):
                return torch.nn.functional.scaled_dot_product_attention(
                    q, k, v, tensors.get("mask", band), is_causal=plain and variant.causal, scale=variant.scale,
                    enable_gqa=variant.grouped)

        return forward

    return [way(band) for band in masks]


def by_varlen(variant: Variant) -> Forward:
    def forward(q: Any, k: Any, v: Any, tensors: Tensors) -> Any:
        from torch.nn.attention.varlen import varlen_attn  # type: ignore[import-not-found]

        return varlen_attn(q, k, v, tensors["cu_seqlens_q"], tensors["cu_seqlens_k"], variant.queries, variant.keys,
                           scale=variant.scale, window_size=(variant.left, variant.right))

    return forward


def by_flex(torch: Any, variant: Variant, tensors: Tensors) -> Forward:
    from torch.nn.attention import flex_attention as flex  # type: ignore[import-not-found]

    torch.compiler.reset()
    attend = torch.compile(flex.flex_attention, dynamic=False)
    q, blocks = tensors["q"], None
    if variant.packed:
        owner = torch.repeat_interleave(tensors["cu_seqlens_q"].diff())
        blocks = flex.create_block_mask(lambda _, __, i, j: (owner[i] == owner[j]) & variant.sees(i, j, 0),
                                        None, None, len(q), len(q), device=q.device)
    elif variant.causal or variant.windowed:
        blocks = flex.create_block_mask(lambda _, __, i, j: variant.sees(i, j, variant.shift),
                                        None, None, variant.queries, variant.keys, device=q.device)

    def with_sinks(q: Any, k: Any, v: Any, sinks: Any, **settings: Any) -> Any:
        o, lse = flex.flex_attention(q, k, v, return_lse=True, **settings)
        return (o * torch.sigmoid(lse - sinks[:, None])[..., None]).to(o.dtype)

    attend_with_sinks = torch.compile(with_sinks, dynamic=False)

    def forward(q: Any, k: Any, v: Any, tensors: Tensors) -> Any:
        mask = tensors["mask"].expand(*q.shape[:3], variant.keys) if "mask" in tensors else None

        def modify(score: Any, batch: Any, head: Any, i: Any, j: Any) -> Any:
            score = variant.softcap * torch.tanh(score / variant.softcap) if variant.softcap else score
            if mask is None:
                return score
            return torch.where(mask[batch, head, i, j], score, -math.inf) if mask.dtype == torch.bool else score + mask[batch, head, i, j]

        settings = {"score_mod": modify, "block_mask": blocks, "scale": variant.scale, "enable_gqa": variant.grouped}
        if variant.packed:
            return attend(*(each.transpose(0, 1)[None] for each in (q, k, v)), **settings)[0].transpose(0, 1)
        return attend_with_sinks(q, k, v, tensors["sinks"], **settings) if "sinks" in tensors else attend(q, k, v, **settings)

    return forward


def operands_of(variant: Variant, tensors: Tensors) -> list[Any]:
    if not variant.paged:
        return [tensors[name] for name in "qkv"]
    pages = tensors["block_table"].long()
    return [tensors["q"], *(tensors[name][pages].transpose(2, 3).flatten(1, 2).transpose(1, 2) for name in "kv")]


def peer_of(torch: Any, forward: Forward, operands: dict[int, list[Any]], sets: list[Tensors]) -> Peer:
    if "do" not in sets[0]:
        return lambda tensors: {"o": forward(*operands[id(tensors)], tensors)}  # type: ignore[call-arg]
    graphs = {}
    for tensors in sets:
        q, k, v = (each.detach().requires_grad_() for each in operands[id(tensors)])
        graphs[id(tensors)] = forward(q, k, v, tensors), (q, k, v)
    return lambda tensors: {"dq": torch.autograd.grad(*graphs[id(tensors)], tensors["do"], retain_graph=True)[0]}


def fill_lengths(problem: Any, sets: list[Tensors]) -> None:
    for tensors in sets:
        if "seqlens_k" in tensors:
            tensors["seqlens_k"].fill_(Variant(problem, tensors).keys)


def peers_of(problem: Any, torch: Any, sets: list[Tensors], only: str | None) -> list[Peer]:
    """With `only`, just that back end of SDPA."""
    variant, device = Variant(problem, sets[0]), sets[0]["q"].device
    back_ends = [only] if only else list(BACK_ENDS) if device.type == "cuda" else ["flash"]
    ways = [way for back_end in back_ends for way in by_sdpa(torch, variant, back_end, device)]
    unusual = variant.windowed or variant.softcap or variant.packed or variant.names & {"mask", "sinks"}
    if not only and device.type == "cuda" and not variant.paged and (unusual or (variant.causal and variant.shift)):
        torch._functorch.config.donated_buffer = False
        ways += [by_flex(torch, variant, sets[0])] + [by_varlen(variant)] * variant.packed
    operands = {id(tensors): operands_of(variant, tensors) for tensors in sets}
    peers = []
    for way in ways:
        try:
            with warnings.catch_warnings(action="ignore"):
                peer = peer_of(torch, way, operands, sets)
                peer(sets[0])
            peers.append(peer)
        except RuntimeError as refusal:
            if "No available kernel" not in str(refusal) and "No viable backend" not in str(refusal):
                warnings.warn(f"a peer failed on {problem.line}: {refusal}", stacklevel=1)
    return peers
