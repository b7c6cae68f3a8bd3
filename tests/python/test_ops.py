"""The function of each op, on NumPy's arrays, against PyTorch."""

import numpy as np
import torch
from torch.nn import functional as F

import kiln

from comparing import random


def arrays(*tensors):
    return [each.detach().numpy() for each in tensors]


def same(ours, theirs):
    ours, theirs = (each if isinstance(each, tuple | list) else [each] for each in (ours, theirs))
    for one, other in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(one, other.detach().numpy(), rtol=1e-9, atol=1e-9)


def gradients(y, *inputs):
    """A gradient for y as an array, and the inputs' gradients."""
    dy = torch.randn_like(y)
    return dy.numpy(), torch.autograd.grad(y, inputs, dy)


OPS = list(kiln.registry.ops())  # before any test loads a pack


def test_every_op_has_a_function():
    assert all(getattr(kiln, op).__doc__ for op in OPS)


def test_gemm():
    a, b, c, bias = random(2, 5, 7), random(7, 3), random(5, 3), random(3)
    same(kiln.gemm(*arrays(a, b, c), alpha=2.0, beta=-0.5, bias=arrays(bias)[0], epilogue="gelu"), F.gelu(2 * a @ b - c / 2 + bias))
    same(kiln.gemm(*arrays(a, b), epilogue="silu_mul", operands=arrays(c)), F.silu(a @ b) * c)


def test_grouped_gemm():
    a, b = random(5, 7), random(3, 7, 4)
    same(kiln.grouped_gemm(*arrays(a, b), np.int32([2, 2, 5]), epilogue="relu"), torch.cat([a[:2] @ b[0], a[2:] @ b[2]]).relu())


def test_conv():
    x, w, bias, settings = random(2, 4, 9, 8), random(6, 2, 3, 2), random(6), {"stride": (2, 1), "pad": 1, "groups": 2}
    y = F.conv2d(x, w, bias, (2, 1), 1, groups=2)
    dy, wanted = gradients(y, x, w)
    same(kiln.conv_fwd(*arrays(x, w, bias), epilogue="relu", **settings), y.relu())
    same([kiln.conv_bwd_data(dy, *arrays(w), x.shape, **settings), kiln.conv_bwd_weight(*arrays(x), dy, w.shape, **settings)], wanted)


def test_batchnorm():
    x, scale, bias = random(4, 3, 5), random(3), random(3)
    ours, theirs = np.ones((2, 3)), torch.ones(2, 3, dtype=torch.float64)
    y = F.batch_norm(x, *theirs, scale, bias, True)
    dy, wanted = gradients(y, x, scale, bias)
    got = kiln.batchnorm_fwd(*arrays(x, scale, bias), *ours)
    same([got.y, ours], [y, theirs])
    same(kiln.batchnorm_bwd(*arrays(x), dy, *arrays(scale), got.mean, got.inv_std), wanted)
    same(kiln.batchnorm_infer(*arrays(x, scale, bias), *ours, fn="relu"), F.batch_norm(x, *theirs, scale, bias).relu())


def test_norms():
    x, residual, scale, bias = random(3, 6, 6), random(3, 6, 6), random(6), random(6)
    y = F.layer_norm(x + residual, [6], scale, bias)
    dy, wanted = gradients(y, x, scale, bias)
    got = kiln.layernorm_fwd(*arrays(x, scale, bias), residual=arrays(residual)[0], reduce=-1)
    same([got.y, *kiln.layernorm_bwd(got.sum, dy, *arrays(scale), got.mean, got.inv_std)], [y, *wanted])
    y = F.rms_norm(x, [6], scale, 1e-5)
    dy, wanted = gradients(y, x, scale)
    got = kiln.rmsnorm_fwd(*arrays(x, scale))
    same([got.y, *kiln.rmsnorm_bwd(*arrays(x), dy, *arrays(scale), got.inv_std)], [y, *wanted])
    y = F.group_norm(x, 2, scale, bias)
    dy, wanted = gradients(y, x, scale, bias)
    got = kiln.groupnorm_fwd(*arrays(x, scale, bias), groups=2)
    same([got.y, *kiln.groupnorm_bwd(*arrays(x), dy, *arrays(scale), got.mean, got.inv_std, groups=2)], [y, *wanted])


def test_attention():
    q, k, v = random(2, 4, 5, 8), random(2, 2, 7, 8), random(2, 2, 7, 8)
    o = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    do, wanted = gradients(o, q, k, v)
    got = kiln.attention_fwd(*arrays(q, k, v), causal="top_left")
    same([got.o, *kiln.attention_bwd(*arrays(q, k, v), got.o, do, got.lse, causal="top_left")], [o, *wanted])


def test_softmax_and_cross_entropy():
    x, target = random(4, 9), torch.tensor([0, 8, -100, 3])
    y = F.log_softmax(x / 2, 0)
    dy, wanted = gradients(y, x)
    got = kiln.softmax_fwd(*arrays(x), -2, scale=0.5, log=True)
    same([got, kiln.softmax_bwd(got, dy, 0, scale=0.5, log=True)], [y, *wanted])
    loss = F.cross_entropy(x, target, reduction="none", label_smoothing=0.1)
    dloss, wanted = gradients(loss, x)
    got = kiln.cross_entropy_fwd(*arrays(x, target), smoothing=0.1)
    same([got.loss, kiln.cross_entropy_bwd(*arrays(x, target), got.lse, dloss, smoothing=0.1)], [loss, *wanted])


def test_pool():
    x = random(2, 3, 7, 8)
    y = F.max_pool2d(x, 3, 2, 1)
    dy, wanted = gradients(y, x)
    got = kiln.pool_fwd(*arrays(x), 3, stride=2, pad=1, indices="i32")
    same([got.y, kiln.pool_bwd(dy, x.shape, 3, indices=got.indices, stride=2, pad=1)], [y, *wanted])


def test_elementwise_reduce_and_quantize():
    a, b = random(3, 4), random(4)
    same(kiln.elementwise("sum_diff", *arrays(a, b)), [a + b, a - b])
    same(kiln.reduce(*arrays(a), "var", [0, -1], correction=1), a.var())
    y, scale = kiln.quantize(np.float32([[1, -2], [127, 50]]), "i8", (1, 2))
    assert y.tolist() == [[64, -127], [127, 50]] and scale[1] == 1
