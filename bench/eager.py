"""Any problem as an eager PyTorch program would write it, with as many calls as that takes.

Mixed operands are first widened to a type that holds both, as Kiln must. Results are left in the
tensors that PyTorch allocates.
"""
from collections.abc import Callable
from typing import Any

Tensors = dict[str, Any]


def functions(torch: Any) -> dict[str, Callable[..., Any]]:
    """Each takes its inputs and then its scalars."""
    gelu, silu = torch.nn.functional.gelu, torch.nn.functional.silu
    return {
        "copy": lambda x: x,
        "scale": lambda x, alpha: x * alpha,
        "relu": torch.relu,
        "gelu": gelu,
        "gelu_tanh": lambda x: gelu(x, approximate="tanh"),
        "silu": silu,
        "sigmoid": torch.sigmoid,
        "tanh": torch.tanh,
        "add": torch.add,
        "sub": torch.sub,
        "mul": torch.mul,
        "div": torch.div,
        "axpby": lambda a, b, alpha, beta: torch.add(a if alpha == 1 else a * alpha, b, alpha=beta),
        "add_relu": lambda a, b: torch.add(a, b).relu_(),
        "silu_mul": lambda a, b: silu(a) * b,
        "gelu_mul": lambda a, b: gelu(a) * b,
        "bias": torch.add,
        "bias_relu": lambda x, bias: torch.add(x, bias).relu_(),
        "bias_gelu": lambda x, bias: gelu(x + bias),
        "bias_gelu_tanh": lambda x, bias: gelu(x + bias, approximate="tanh"),
        "bias_silu": lambda x, bias: silu(x + bias),
    }


def integers(problem: Any, key: str) -> list[int]:
    return [int(value) for value in problem.option(key).split(",") if value]


def widened(torch: Any, *operands: Any) -> list[Any]:
    common = torch.promote_types(operands[0].dtype, operands[1].dtype)
    return [operand.to(common) for operand in operands]


def gemm(torch: Any, problem: Any, t: Tensors) -> tuple[Any, str]:
    """The result, and the function that is still to be applied to it."""
    (a, b), function = widened(torch, t["a"], t["b"]), problem.function
    alpha, flat = problem.scalars["alpha"], a.dim() == b.dim() == 2
    bias = t.get("epilogue.bias")
    if a.dtype == torch.int8:
        product = torch._int_mm(a, b)
    elif flat and bias is not None and bias.dtype == a.dtype == t["d"].dtype and alpha == 1:
        product, function = torch.addmm(bias, a, b), function.removeprefix("bias").lstrip("_") or "copy"
    elif flat and a.is_cuda and a.element_size() == 2 and t["d"].dtype == torch.float32:
        product = torch.mm(a, b, out_dtype=torch.float32)
    else:
        product = torch.matmul(a, b)
    product = product if alpha == 1 else product * alpha
    return torch.add(product, t["c"], alpha=problem.scalars["beta"]) if "c" in t else product, function


def convolution(torch: Any, problem: Any, t: Tensors) -> Any:
    stride, pad = integers(problem, "stride"), integers(problem, "pad_lo")
    settings = stride, pad, integers(problem, "dilation"), False, [0] * len(pad), int(problem.option("groups"))
    first, second = widened(torch, *(t[each.name] for each in problem.inputs[:2]))
    if problem.op == "conv_fwd":
        bias = t["bias"].to(first.dtype) if "bias" in t else None
        return torch.ops.aten.convolution(first, second, bias, *settings)
    # Of the tensor whose gradient is sought, only the shape, order and type are read.
    name = problem.outputs[0].name
    if "like" not in t:
        t["like"] = torch.empty_like(t[name], dtype=first.dtype)
    dy, x, w = (first, t["like"], second) if name == "dx" else (second, first, t["like"])
    wanted = [name == "dx", name == "dw", False]
    return torch.ops.aten.convolution_backward(dy, x, w, None, *settings, wanted)[name == "dw"]


def batchnorm(torch: Any, problem: Any, t: Tensors) -> Any:
    training, eps = problem.op == "batchnorm_fwd", problem.scalars["eps"]
    mean, var = (None, None) if training else (t["mean"], t["var"])
    return torch.nn.functional.batch_norm(t["x"], mean, var, t["scale"], t["bias"], training, eps=eps)


def stored(torch: Any, value: Any, like: Any) -> Any:
    if value.is_floating_point() and not like.is_floating_point():
        limits = torch.iinfo(like.dtype)
        value = value.round().clamp_(limits.min, limits.max)
    return value.to(like.dtype)


def peers_of(problem: Any, torch: Any) -> list[Callable[[Tensors], Tensors]]:
    known, name = functions(torch), problem.outputs[0].name
    if problem.function not in known or problem.op == "batchnorm_bwd":
        return []
    elementwise = problem.op == "elementwise"
    others = [each.name for each in problem.inputs[1:] if elementwise or "." in each.name]
    scalars = [value for key, value in problem.scalars.items() if elementwise or "." in key]
    perm = integers(problem, "perm")

    def peer(t: Tensors) -> Tensors:
        function = problem.function
        if elementwise:
            value = t[problem.inputs[0].name]
        elif problem.op == "gemm":
            value, function = gemm(torch, problem, t)
        else:
            value = (convolution if problem.op.startswith("conv") else batchnorm)(torch, problem, t)
        value = known[function](value, *(t[other] for other in others if function == problem.function), *scalars)
        # Each set of tensors holds on to its result, so that results too rotate through memory.
        t["result"] = t[name].copy_(value.permute(perm)) if perm else stored(torch, value, t[name])
        return {name: t["result"]}

    return [peer]
