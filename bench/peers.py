"""Each op as its peers do it, into outputs that exist already.

A peer is a function of the tensors by name. It returns its outputs by name, unless it wrote them in
place.
"""


def elementwise_peers(problem, library, gelu):
    alpha, beta = problem.scalars.get("alpha"), problem.scalars.get("beta")
    on_gpu = library.__name__ == "torch"
    calls = {
        "copy": lambda x, y: y.copy_(x) if on_gpu else library.copyto(y, x),
        "scale": lambda x, y: library.multiply(x, alpha, out=y),
        "square_scale": lambda x, y: library.multiply(library.multiply(x, x, out=y), alpha, out=y),
        "relu": lambda x, y: library.clamp_min(x, 0, out=y) if on_gpu else library.maximum(x, 0, out=y),
        "gelu": gelu,
        "add": lambda a, b, y: library.add(a, b, out=y),
        "mul": lambda a, b, y: library.multiply(a, b, out=y),
        "axpby": lambda a, b, y: (library.multiply(a, alpha, out=y).add_(b, alpha=beta) if on_gpu
                                  else library.add(library.multiply(a, alpha, out=y), beta * b, out=y)),
        "fma": lambda a, b, c, y: (library.addcmul(c, a, b, out=y) if on_gpu
                                   else library.add(library.multiply(a, b, out=y), c, out=y)),
        "sum_diff": lambda a, b, total, diff: (library.add(a, b, out=total), library.subtract(a, b, out=diff)),
    }
    call = calls.get(problem.function)
    if not call or not on_gpu and any(each.type == "bf16" for each in problem.inputs + problem.outputs):
        return []
    perm = [int(axis) for axis in problem.option("perm").split(",") if axis]

    def viewed(tensor):
        return tensor if not perm else tensor.permute(perm) if on_gpu else tensor.transpose(perm)

    def peer(tensors):
        call(*(viewed(tensors[each.name]) for each in problem.inputs),
             *(tensors[each.name] for each in problem.outputs))

    return [peer]


def peers_of(problem, platform):
    """The ways in which the platform's libraries solve a problem. The fastest one counts."""
    if hasattr(platform, "torch"):
        torch = platform.torch
        return elementwise_peers(problem, torch, lambda x, y: torch.ops.aten.gelu.out(x, out=y))
    return elementwise_peers(problem, platform.numpy, None)
