"""Each operator passes opcheck, and its gradient agrees with finite differences or with PyTorch's."""

import pytest
import torch
from torch.utils._pytree import tree_leaves

import kiln.torch
from kiln.torch.operators.elementwise import DERIVATIVES

from comparing import agree, channels_last, random

ops = torch.ops.kiln
OPS = list(kiln.registry.ops())  # before any test loads a pack
CONV = [2, 1], [1, 0], [1, 2], [1, 2], 2
POOL = [3, 2], [2, 2], [1, 0], [1, 1], True
KINDS = "sum", "mean", "prod", "max", "min", "absmax", "norm1", "norm2", "var", "logsumexp"


def samples(device):
    """The operators' names, with arguments. A tensor needs a gradient only where the operator has one."""

    def r(*shape):
        return random(*shape, device=device)

    def k(*shape):
        return random(*shape, device=device, grad=False)

    def i32(*values):
        return torch.tensor(values, dtype=torch.int32, device=device)

    target, image = torch.tensor([1, -100, 4], device=device), channels_last(r(2, 4, 5, 6))
    for fn in DERIVATIVES:
        declared = kiln.registry.function(fn)
        inputs = [r(3, 2).T, r(3), r(2, 1), r(2, 3)][: len(declared.inputs)]
        yield "elementwise", (fn, *inputs, *[None] * (4 - len(inputs)), [0.5, -2.0][: len(declared.scalars)])
    for kind in KINDS:
        yield "reduce", (r(3, 2, 4), kind, [0, -1], 1.0)
    yield "reduce", (k(3, 4), "argmax", [1])
    yield "gemm", (r(2, 3, 4), r(5, 4).T, r(3, 1), "bias_gelu", r(5), 0.5, 2.0)
    yield "gemm", (r(3, 4), r(2, 4, 5), None, "add_relu", r(2, 3, 5))
    yield "gemm", (r(3, 4), r(4, 5), None, "silu_mul", r(3, 5))
    yield (
        "scaled_gemm",
        (r(3, 8), torch.randint(256, (5, 4), dtype=torch.uint8, device=device).T, None, k(2, 5), k(2, 5), None, [4, 1], "u4", r(5)),
    )
    yield "scaled_gemm", (k(3, 8).to(torch.float8_e4m3fn), k(5, 8).to(torch.float8_e4m3fn).T, k(3, 1).float(), k(1, 5).float())
    yield "grouped_gemm", (r(6, 4), r(3, 5, 4).mT, i32(2, 2, 5))
    yield "grouped_gemm", (r(3, 4), r(2, 4, 5), i32(1, 4), i32(2, 0, 0, 1))
    yield "grouped_gemm", (r(3, 6), r(6, 4), i32(2, 2, 5))
    yield "quantize", (k(4, 6).float(), torch.int8, [1, 4])
    yield "conv_fwd", (image, r(6, 2, 3, 2), *CONV, r(6), "silu")
    yield "conv_fwd", (r(2, 4, 5, 6), r(6, 2, 3, 2), *CONV, None, "add_relu", r(2, 6, 3, 6))
    yield "conv_bwd_data", (r(2, 6, 3, 6), r(6, 2, 3, 2), *CONV, [2, 4, 5, 6], True)
    yield "conv_bwd_weight", (image, r(2, 6, 3, 6), *CONV, [6, 2, 3, 2])
    yield "pool_fwd", (image, "max", *POOL, False, torch.int32)
    yield "pool_fwd", (image, "max", *POOL)
    yield "pool_fwd", (r(2, 4, 5, 6), "avg", *POOL, True)
    yield "pool_bwd", (k(2, 4, 3, 3), "avg", *POOL, False, [2, 4, 5, 6])
    for fn, operand in (None, None), ("relu", None), ("silu", None), ("add_relu", r(2, 4, 5, 6)):
        yield "batchnorm_fwd", (image, r(4), r(4), k(4), k(4).abs(), 0.1, 1e-5, fn, operand)
        yield "batchnorm_infer", (image, r(4), r(4), k(4), k(4).abs(), 1e-2, fn, operand)
    yield "batchnorm_fwd", (r(5, 4), r(4), r(4), None, None)
    yield "batchnorm_bwd", (k(5, 4), k(5, 4), k(4), k(4), k(4).abs())
    yield "layernorm_fwd", (r(2, 3, 4), r(3, 4), r(3, 4), r(2, 3, 4), 2)
    yield "layernorm_fwd", (r(4, 3).T, None, r(4))
    yield "layernorm_bwd", (k(3, 4), k(3, 4), k(4), k(3), k(3), k(3, 4))
    yield "rmsnorm_fwd", (r(3, 4), r(4), r(3, 4))
    yield "rmsnorm_fwd", (r(3, 4),)
    yield "rmsnorm_bwd", (k(3, 4), k(3, 4), None, k(3))
    yield "groupnorm_fwd", (image, 2, r(4), r(4), 1e-5, "silu")
    yield "groupnorm_fwd", (r(2, 4, 3), 2, None, r(4))
    yield "groupnorm_bwd", (k(2, 4, 3), k(2, 4, 3), 2, k(4), k(2, 2), k(2, 2))
    yield "softmax_fwd", (r(3, 4), [0], r(4), 0.5, True)
    yield "softmax_fwd", (r(3, 4), [-1], torch.tensor([True, False, True, True], device=device), 2.0)
    yield "softmax_bwd", (k(3, 4), k(3, 4), [1])
    yield "cross_entropy_fwd", (r(3, 5), target, -100, 0.1)
    yield "cross_entropy_bwd", (k(3, 5), target, k(3), k(3))
    yield "attention_fwd", (r(2, 3, 4, 4).transpose(1, 2), r(2, 2, 5, 4), r(2, 2, 5, 2), k(3, 5), "bottom_right", 0.7, [2, 0], 3.0, r(4))
    yield "attention_fwd", (r(6, 2, 4), r(7, 1, 4), r(7, 1, 4), *[None, "no"] + [None] * 5, i32(0, 2, 5), i32(0, 3, 6))
    yield "attention_bwd", (k(1, 2, 3, 4), k(1, 2, 5, 4), k(1, 2, 5, 4), k(1, 2, 3, 4), k(1, 2, 3, 4), k(1, 2, 3))


NAMES = [name for name, _ in samples("cpu")]
each_sample = pytest.mark.parametrize("place", range(len(NAMES)), ids=NAMES)


def test_every_op_is_an_operator_with_a_sample():
    assert set(OPS) <= set(NAMES)


@each_sample
def test_opcheck(device, place):
    name, arguments = list(samples(device))[place]
    tests = ["test_autograd_registration", "test_faketensor", "test_aot_dispatch_dynamic"]
    # The test of the schema compares tensors by ops that PyTorch lacks for fp8.
    if not any(torch.is_tensor(each) and each.dtype == torch.float8_e4m3fn for each in arguments):
        tests.append("test_schema")
    torch.library.opcheck(getattr(ops, name).default, arguments, test_utils=tests)


@pytest.mark.parametrize(
    "place",
    [
        place
        for place, (_, arguments) in enumerate(samples("cpu"))
        if any(torch.is_tensor(each) and each.requires_grad for each in arguments)
    ],
    ids=NAMES.__getitem__,
)
def test_gradients_match_finite_differences(device, place):
    name, arguments = list(samples(device))[place]
    varying = [index for index, each in enumerate(tree_leaves(getattr(ops, name)(*arguments))) if each.requires_grad and each.numel()]
    assert torch.autograd.gradcheck(
        lambda *given: [tree_leaves(getattr(ops, name)(*given))[index] for index in varying], arguments, fast_mode=True
    )


def test_products_have_second_derivatives(device):
    x, w = random(2, 4, 5, 6, device=device), random(6, 2, 3, 2, device=device)
    assert torch.autograd.gradgradcheck(lambda x, w: ops.conv_fwd(x, w, *CONV, None, "relu"), (x, w), fast_mode=True)
    assert torch.autograd.gradgradcheck(kiln.torch.linear, (x, random(3, 6, device=device), random(3, device=device)), fast_mode=True)


def test_a_missing_gradient_is_an_error_and_not_a_zero(device):
    x = random(3, 4, device=device)
    [dx] = torch.autograd.grad(kiln.torch.layer_norm(x, [4]).square().sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="layernorm_bwd.* has no gradient"):
        dx.sum().backward()
    q = random(1, 1, 3, 4, device=device)
    with pytest.raises(NotImplementedError, match="no gradient for a mask"):
        ops.attention_fwd(q, q, q, random(3, 3, device=device))[0].sum().backward()


def test_a_product_with_a_zero_has_its_gradient(device):
    x = torch.tensor([[2.0, 0, 3], [0, 0, 5], [1, 2, 3]], dtype=torch.float64, device=device, requires_grad=True)
    agree(lambda x: ops.reduce(x, "prod", [1]), lambda x: x.prod(1), x)
    agree(lambda x: ops.reduce(x, "min", [1]), lambda x: x.amin(1), x)


def test_four_bit_weights_are_unpacked_along_their_axis_of_stride_one(device):
    packed, a = torch.randint(256, (5, 4), dtype=torch.uint8, device=device), random(3, 8, device=device)
    weights, scale = torch.stack([packed & 15, packed >> 4], -1).flatten(1).double(), random(1, 5, device=device, grad=False)
    agree(lambda a: ops.scaled_gemm(a, packed.T, b_scale=scale, b_type="u4"), lambda a: a @ weights.T * scale, a)
