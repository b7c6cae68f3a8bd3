"""Which of PyTorch's calls Kiln may take, and what autocast would make of their types."""

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor

import kiln

FLOATS = torch.float64, torch.float32, torch.float16, torch.bfloat16
MOST_AXES = 8
# Any other subclass gives ops its own meaning.
PLAIN = Tensor, torch.nn.Parameter, FakeTensor, FunctionalTensor
# PyTorch calls AMD's GPUs "cuda" too.
BUILT = {
    "cpu" if target == "cpu" else "cuda"
    for target in kiln.registry.targets()
    if target == "cpu" or target.startswith("gfx") == bool(torch.version.hip)
}
# The ops that autocast runs in f32. The lists differ between devices and releases, so the dispatcher is asked.
IN_F32 = {
    (device, op)
    for device in ("cpu", "cuda")
    for op in ("layer_norm", "rms_norm", "group_norm", "softmax.int", "log_softmax.int")
    if torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{op}", f"Autocast{device.upper()}")
}


class Unsupported(ValueError):
    """PyTorch should run this call itself."""


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


def require_plain(tensor: Tensor) -> None:
    require(type(tensor) in PLAIN and tensor.layout == torch.strided and not tensor.is_nested, "a tensor is not a plain dense one")


def admit(*floats: Tensor | None, others: tuple[Tensor | None, ...] = ()) -> None:
    """Raises Unsupported unless Kiln can read them all."""
    require(
        not torch._C._are_functorch_transforms_active() and torch.autograd.forward_ad._current_level < 0,
        "Kiln has no rules for torch.func or for forward-mode gradients",
    )
    first = floats[0]
    if first is None:
        raise Unsupported("the input is missing")
    for tensor in (*floats, *others):
        if tensor is not None:
            require_plain(tensor)
            require(tensor.device == first.device and tensor.device.type in BUILT, "Kiln was not built for a tensor's device")
            require(tensor.dim() <= MOST_AXES and tensor.numel() > 0, "a tensor is empty, or has more than 8 axes")
    require(all(tensor is None or tensor.dtype in FLOATS for tensor in floats), "a tensor is not of f64, f32, f16 or bf16")


def is_autocast(tensor: Tensor) -> bool:
    return torch.is_autocast_enabled(tensor.device.type) and tensor.dtype != torch.float64


def lowered_type(tensor: Tensor) -> torch.dtype:
    """What a product reads it as."""
    return torch.get_autocast_dtype(tensor.device.type) if is_autocast(tensor) else tensor.dtype


def lowered(tensor: Tensor) -> Tensor:
    return tensor.to(lowered_type(tensor))


def admit_product(first: Tensor, *others: Tensor | None) -> None:
    admit(first, *others)
    require(all(each is None or lowered_type(each) == lowered_type(first) for each in others), "the operands' types differ")


def result_type(op: str, tensor: Tensor) -> torch.dtype:
    """Kiln computes in f32 anyway, so the input needs no cast."""
    return torch.float32 if is_autocast(tensor) and (tensor.device.type, op) in IN_F32 else tensor.dtype
