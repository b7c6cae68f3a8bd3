"""Softmax, cross-entropy, norms, reductions and pools in PyTorch, eager and compiled.

Each op is written as its forward pass. The peer of a backward op is autograd's pass over a graph
that was built beforehand, and whose saved results Kiln is given too.
"""
import math
from collections.abc import Callable
from typing import Any

from eager import Tensors, functions, integers

Peer = Callable[[Tensors], Tensors]
FAMILIES = ("softmax", "cross_entropy", "layernorm", "rmsnorm", "groupnorm", "reduce", "pool")


def serves(problem: Any) -> bool:
    return bool(problem.op.startswith(FAMILIES))


def softmax(torch: Any, problem: Any) -> Callable[..., Any]:
    axis, scale = integers(problem, "reduce")[0], problem.scalars["scale"]
    call = torch.log_softmax if problem.option("log") == "yes" else torch.softmax

    def forward(x: Any, mask: Any = None) -> Any:
        x = x if scale == 1 else x * scale
        if mask is not None:
            x = x.masked_fill(~mask, -math.inf) if mask.dtype == torch.bool else x + mask
        return call(x, axis)

    return forward


def cross_entropy(torch: Any, problem: Any) -> Callable[..., Any]:
    ignore, smoothing = int(problem.option("ignore")), problem.scalars["smoothing"]
    return lambda x, target: torch.nn.functional.cross_entropy(
        x, target, reduction="none", ignore_index=ignore, label_smoothing=smoothing)


def norm(torch: Any, problem: Any) -> Callable[..., Any]:
    functional, op, eps = torch.nn.functional, problem.op, problem.scalars["eps"]
    function, axes = functions(torch)[problem.function], integers(problem, "reduce")
    groups, rank = int(problem.option("groups") or 0), len(problem.inputs[0].shape)
    last = list(range(rank - len(axes), rank))

    def forward(x: Any, residual: Any = None, scale: Any = None, bias: Any = None) -> Any:
        total = x if residual is None else x + residual
        scale, bias = (each if each is None else each.to(x.dtype) for each in (scale, bias))
        if groups:
            return function(functional.group_norm(total, groups, scale, bias, eps))
        moved = total.movedim(axes, last)
        shape = moved.shape[rank - len(axes):]
        y = (functional.rms_norm(moved, shape, scale, eps) if op.startswith("rms")
             else functional.layer_norm(moved, shape, scale, bias, eps))
        y = function(y.movedim(last, axes))
        return y if residual is None else (y, total)

    return forward


def reduce(torch: Any, problem: Any) -> Callable[..., Any]:
    axes, function = integers(problem, "reduce"), functions(torch)[problem.function]
    correction, norms = problem.scalars.get("correction"), torch.linalg.vector_norm
    kinds: dict[str, Callable[[Any], Any]] = {
        "sum": lambda x: x.sum(axes), "mean": lambda x: x.mean(axes), "prod": lambda x: x.prod(axes[0]),
        "max": lambda x: x.amax(axes), "min": lambda x: x.amin(axes), "absmax": lambda x: norms(x, math.inf, axes),
        "norm1": lambda x: norms(x, 1, axes), "norm2": lambda x: norms(x, 2, axes),
        "var": lambda x: x.var(axes, correction=correction), "logsumexp": lambda x: x.logsumexp(axes),
        "argmax": lambda x: x.argmax(axes[0]), "argmin": lambda x: x.argmin(axes[0])}
    kind, scalars = kinds[problem.option("kind")], [value for key, value in problem.scalars.items() if key != "correction"]
    return lambda **inputs: kind(function(*inputs.values(), *scalars))


def pool(torch: Any, problem: Any) -> Callable[..., Any]:
    window, stride, pad, dilation = (integers(problem, key) for key in ("window", "stride", "pad_lo", "dilation"))
    call = getattr(torch.nn.functional, f"{problem.option('kind')}_pool{len(window)}d")
    ceil, count_pad = (problem.option(key) == "yes" for key in ("ceil", "count_pad"))
    if problem.option("kind") == "avg":
        return lambda x: call(x, window, stride, pad, ceil, count_pad)
    indexed = any(each.name == "indices" for each in problem.inputs + problem.outputs)
    return lambda x: call(x, window, stride, pad, dilation, ceil_mode=ceil, return_indices=indexed)


def forward_of(torch: Any, problem: Any) -> Callable[..., Any]:
    family = problem.op.removesuffix("_fwd").removesuffix("_bwd")
    return {"softmax": softmax, "cross_entropy": cross_entropy, "reduce": reduce, "pool": pool}.get(family, norm)(torch, problem)


def first_of(results: Any) -> Any:
    return results[0] if isinstance(results, tuple) else results


def forward_peer(problem: Any, forward: Callable[..., Any], torch: Any, compiled: bool) -> Peer:
    names, result = [each.name for each in problem.inputs], problem.outputs[0].name

    def whole(dtype: Any, **inputs: Any) -> Any:
        results = forward(**inputs)
        # A loss stays as PyTorch gives it: its conversion would be one more launch.
        return first_of(results) if result == "loss" else first_of(results).to(dtype), results

    call = torch.compile(whole, dynamic=False) if compiled else whole

    def peer(t: Tensors) -> Tensors:
        # Each set of tensors holds on to its results, so that they too rotate through memory.
        t["results"] = call(t[result].dtype, **{name: t[name] for name in names})
        return {result: t["results"][0]}

    return peer


def save_forward(torch: Any, problem: Any, t: Tensors) -> Tensors:
    """Gives the forward pass's inputs, and writes what Kiln's backward op takes from that pass."""
    if problem.op == "softmax_bwd":
        inputs = {"x": t["y"].clone()}
        t["y"].copy_(forward_of(torch, problem)(**inputs))
    elif problem.op == "pool_bwd":
        inputs = {"x": torch.rand_like(t["dx"])}
        if "indices" in t:
            t["indices"].copy_(forward_of(torch, problem)(**inputs)[1])
    elif problem.op == "cross_entropy_bwd":
        inputs = {"x": t["x"], "target": t["target"]}
        t["lse"].copy_(t["x"].float().logsumexp(1))
    else:
        inputs = {name: t[name] for name in ("x", "scale") if name in t}
        x, axes = t["x"].float(), integers(problem, "reduce")
        x, axes = (x, axes) if axes else (x.reshape(*t["mean"].shape, -1), [2])
        if "mean" in t:
            t["mean"].copy_(x.mean(axes))
        t["inv_std"].copy_(((x.var(axes, correction=0) if "mean" in t else x.square().mean(axes)) + problem.scalars["eps"]).rsqrt())
        if "dbias" in t:
            inputs["bias"] = torch.zeros_like(t["scale"])
    return {name: each.detach().requires_grad_(each.is_floating_point()) for name, each in inputs.items()}


def backward_peer(forward: Callable[..., Any], torch: Any, sets: list[tuple[Tensors, Tensors]]) -> Peer:
    graphs = {}
    for t, inputs in sets:
        y = first_of(forward(**inputs))
        graphs[id(t)] = y, [each for each in inputs.values() if each.requires_grad], t["dloss" if "dloss" in t else "dy"].to(y.dtype)

    def peer(t: Tensors) -> Tensors:
        t["results"] = torch.autograd.grad(*graphs[id(t)], retain_graph=True)
        return {"dx": t["results"][0] + t["dsum"] if "dsum" in t else t["results"][0]}

    return peer


def peers_of(problem: Any, torch: Any, sets: list[Tensors], compiles: bool) -> list[Peer]:
    forward, ways = forward_of(torch, problem), [False, True][:1 + compiles]
    if compiles:
        torch.compiler.reset()
        # A compiled backward pass may otherwise run only once.
        torch._functorch.config.donated_buffer = False
    if not problem.op.endswith("_bwd"):
        return [forward_peer(problem, forward, torch, compiled) for compiled in ways]
    saved = [(t, save_forward(torch, problem, t)) for t in sets]
    return [backward_peer(torch.compile(forward, dynamic=False) if compiled else forward, torch, saved) for compiled in ways]
