"""The peers of products with narrow operands, scales or groups, all through PyTorch."""
from collections.abc import Callable
from typing import Any

Tensors = dict[str, Any]
Peer = Callable[[Tensors], Tensors]

E2M1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6]


def serves(problem: Any) -> bool:
    names = {each.name for each in problem.inputs}
    return bool(problem.op == "grouped_gemm" or problem.op == "gemm" and names & {"a_scale", "b_scale"})


def codes_of(b: Any, data: Any, torch: Any) -> Any:
    """K x N, from 4-bit weights that are packed along K."""
    return torch.stack([data & 15, data >> 4], -1).reshape(b.shape[::-1]).T


def widened(problem: Any, t: Tensors, torch: Any) -> Any:
    """b's values in a's type, contiguous along K."""
    b, (rows, columns) = problem.inputs[1], map(int, (problem.option("b_block") or "1,1").split(","))
    values = t["b"].float() if b.bits == 8 else codes_of(b, t["b"], torch).float()
    if b.type == "f4e2m1":
        values = torch.tensor(E2M1 + [-each for each in E2M1], device=values.device)[values.int()]
    elif b.type == "i4":
        values = (values + 8) % 16 - 8

    def spread(name: str) -> Any:
        blocks = torch.atleast_2d(t[name].float()).repeat_interleave(rows, 0).repeat_interleave(columns, 1)
        return blocks[:b.shape[0], :b.shape[1]]

    values = (values - spread("b_zero") if "b_zero" in t else values) * spread("b_scale")
    return values.to(t["a"].dtype).T.contiguous().T


def cublas_peers(problem: Any, torch: Any, sets: list[Tensors]) -> list[Peer]:
    """On weights that were widened beforehand, through both of its interfaces."""
    for t in sets:
        t["widened"] = widened(problem, t, torch)

    def peer_for(interface: str) -> Peer:
        def peer(t: Tensors) -> Tensors:
            torch.backends.cuda.preferred_blas_library(interface)
            return {"d": torch.matmul(t["a"], t["widened"], out=t["d"])}
        return peer

    return [peer_for("cublas"), peer_for("cublaslt")]


def cpu_peers(problem: Any, torch: Any, sets: list[Tensors]) -> list[Peer]:
    """PyTorch's kernels for int4 and int8 weights. The first takes them packed in its own way."""
    aten, b = torch.ops.aten, problem.inputs[1]
    if b.type == "i8":
        for t in sets:
            t["scales"] = t["b_scale"].reshape(-1).to(t["a"].dtype)
        return [lambda t: {"d": aten._weight_int8pack_mm(t["a"], t["b"].T, t["scales"])}]
    if b.type != "u4" or "b_zero" not in sets[0]:
        return []
    group = int(problem.option("b_block").split(",")[0])
    for t in sets:
        t["packed"] = aten._convert_weight_to_int4pack_for_cpu(codes_of(b, t["b"], torch).T.int().contiguous(), 1)
        shift = (8 - t["b_zero"].float()) * t["b_scale"].float()
        t["scales"] = torch.stack([t["b_scale"], shift.to(t["b_scale"].dtype)], -1).contiguous()
    return [lambda t: {"d": aten._weight_int4pack_mm_for_cpu(t["a"], t["packed"], group, t["scales"])}]


def peers_of(problem: Any, torch: Any, sets: list[Tensors]) -> list[Peer]:
    """Each set of tensors holds on to its results, so that they too rotate through memory."""
    a, names = problem.inputs[0], {each.name for each in problem.inputs}
    if problem.function != "copy" or names & {"c", "rows"}:
        return []
    if problem.op == "gemm" and a.bits == 16:
        return (cublas_peers if sets[0]["a"].is_cuda else cpu_peers)(problem, torch, sets)

    def product(t: Tensors) -> Any:
        if problem.op == "gemm":
            return torch._scaled_mm(t["a"], t["b"], t["a_scale"], t["b_scale"], out_dtype=t["d"].dtype,
                                    use_fast_accum=problem.option("math") == "fast")
        if a.bits == 16:
            return torch._grouped_mm(t["a"], t["b"], t["offsets"])
        return torch._scaled_grouped_mm(t["a"], t["b"], t["a_scale"].squeeze(1), t["b_scale"].squeeze(1), t["offsets"],
                                        out_dtype=t["d"].dtype)

    def peer(t: Tensors) -> Tensors:
        t["result"] = product(t)
        return {"d": t["result"]}

    return [peer] if a.type == problem.inputs[1].type else []


def align_groups(problem: Any, sets: list[Tensors]) -> None:
    """PyTorch needs groups of terms to start at multiples of 16 bytes."""
    for t in sets if problem.op == "grouped_gemm" and len(problem.outputs[0].shape) == 3 else []:
        t["offsets"][:-1] &= -8
