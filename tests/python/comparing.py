"""Runs a function in Kiln and in PyTorch, and compares the values and the gradients."""

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import kiln


def random(*shape, device="cpu", dtype=torch.float64, grad=True):
    return torch.randn(shape, dtype=dtype, device=device).requires_grad_(grad)


def channels_last(image):
    order = [0, *range(2, image.dim()), 1]
    return image.detach().permute(order).contiguous().movedim(-1, 1).requires_grad_(image.requires_grad)


def copied(tensor, dtype=None):
    """With the same strides, gaps too."""
    dtype = dtype if dtype and tensor.is_floating_point() else tensor.dtype
    span = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride())) if tensor.numel() else 0
    flat = tensor.detach().as_strided([span], [1]).to(dtype, copy=True)
    return flat.as_strided(tensor.shape, tensor.stride()).detach().requires_grad_(tensor.requires_grad)


def outcome(function, arguments, dtype=None):
    """The results, the gradients, and the arguments as the call left them."""
    arguments = tree_map_only(torch.Tensor, lambda each: copied(each, dtype), arguments)
    tensors = [each for each in tree_leaves(arguments) if torch.is_tensor(each)]
    results = tree_leaves(function(*arguments))
    varying = [each for each in results if each.requires_grad]
    seeds = [torch.arange(each.numel(), device=each.device).mul(0.37).cos().bfloat16().view(each.shape).to(each.dtype) for each in varying]
    leaves = [each for each in tensors if each.requires_grad and each.is_leaf]
    gradients = torch.autograd.grad(varying, leaves, seeds, materialize_grads=True) if varying else []
    return results, list(gradients), tensors


def long_strides(tensor):
    return [stride for size, stride in zip(tensor.shape, tensor.stride()) if size > 1]


def agree(ours, theirs, *arguments, strides=False, tolerance=1e-9):
    """Returns the ops that Kiln ran."""
    with kiln.record() as problems:
        got = outcome(ours, arguments)
    wanted = outcome(theirs, arguments)
    torch.testing.assert_close(got, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)
    if strides:
        ours, theirs = ([long_strides(each) for each in results] for results in (got[0], wanted[0]))
        assert ours == theirs, f"the strides are {ours}, and not {theirs}"
    return [line.split()[0] for line in problems]


def distance(tensors, exact):
    """Each one's error, against the size of them all."""
    got, wanted = (torch.cat([each.detach().double().flatten() for each in group]) for group in (tensors, exact))
    return float((got - wanted).norm() / wanted.norm())
