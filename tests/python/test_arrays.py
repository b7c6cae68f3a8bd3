"""kiln.run on each library's arrays, and what it says to bad ones."""

import pickle
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

import kiln

X = np.arange(24, dtype="f4").reshape(2, 3, 4) - 7


def test_importing_needs_no_pytorch():
    subprocess.run([sys.executable, "-c", "import sys, kiln; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "i4", "i1", "u1", "?", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_each_type_of_numpy_comes_back(dtype):
    x = abs(X).astype(dtype)
    y = kiln.run("elementwise", fn="copy", x=x)
    assert y.dtype == x.dtype and not np.shares_memory(x, y)
    np.testing.assert_array_equal(y, x)


@pytest.mark.parametrize(
    "x",
    [X.T, X[:, 1:, ::2], X[1, 2, 3, ...], X[:0], np.broadcast_to(X[0], (5, 3, 4)), X[:1][::-1]],
    ids=["transposed", "gaps", "scalar", "empty", "read-only", "reversed axis of one"],
)
def test_views_are_read_where_they_are(x):
    np.testing.assert_array_equal(kiln.run("elementwise", fn="scale", x=x, alpha=2), 2 * x)


def test_every_alignment_gets_a_plan_that_allows_it():
    memory = np.arange(4096 + 80, dtype="f4")
    for start in range(80):
        x = memory[start : start + 4096].reshape(4, 16, 64)
        y = kiln.batchnorm_infer(x, *np.float32([[2] * 16, [0] * 16, [0] * 16, [1] * 16]), eps=0.0)
        np.testing.assert_array_equal(y, 2 * x)


def test_a_named_output_is_written_in_place():
    whole = np.zeros((2, 3, 8), "f8")
    part = whole[..., ::2]
    assert kiln.run("elementwise", fn="relu", x=X, y=part) is part
    np.testing.assert_array_equal(whole[..., ::2], np.maximum(X, 0))
    assert not whole[..., 1::2].any()
    x = X.copy()
    assert kiln.run("elementwise", fn="relu", x=x, y="same:x") is x and x.min() == 0


def test_several_outputs_are_a_named_tuple():
    result = kiln.run("layernorm_fwd", x=X, scale=None)
    result = pickle.loads(pickle.dumps(result))
    assert result._fields == ("y", "mean", "inv_std")
    np.testing.assert_array_equal(result.mean, X.mean(-1))


@pytest.mark.parametrize("given", ["f16", "float16", np.float16, np.dtype("f2")])
def test_a_type_may_be_named_in_numpys_ways(given):
    assert kiln.run("elementwise", fn="copy", x=X, y=given).dtype == np.float16


def test_settings_may_be_lists_and_numpys_numbers():
    y = kiln.run("elementwise", fn="scale", x=X, alpha=np.float32(0.5), perm=[np.int64(2), 0, 1])
    np.testing.assert_array_equal(y, X.transpose(2, 0, 1) / 2)


def test_four_bit_types_are_held_in_bytes():
    values = np.float32([[0, 1, 2, 3], [15, 14, 13, 12]])
    packed = kiln.run("elementwise", fn="copy", x=values, y="u4")
    np.testing.assert_array_equal(packed.array, [[0x10, 0x32], [0xEF, 0xCD]])
    np.testing.assert_array_equal(kiln.run("elementwise", fn="copy", x=packed, y="f32"), values)
    weights = kiln.Typed(packed.array.T, "u4", axis=0)
    np.testing.assert_array_equal(kiln.gemm(np.ones((1, 4), "f4"), weights, b_scale=np.float32([[2]]), d="f32"), [[12, 108]])


def test_any_object_with_dlpack_is_read():
    class Foreign:
        def __dlpack__(self, **keywords):
            return X.copy().__dlpack__(**keywords)

    np.testing.assert_array_equal(kiln.run("elementwise", fn="add", a=Foreign(), b=X), 2 * X)


def frozen(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": X, "fn": "rleu"}, "fn=rleu: unknown function"),
        ({"x": X, "fn": "relu y=f16"}, "unknown function"),
        ({"x": X, "fn": "relu\0"}, "null character"),
        ({"x": X, "fn": "r" * 20000}, "too long"),
        ({"x": X, "beta": 1.5}, 'unknown key "beta"'),
        ({"x": X, "perm": (2**70, 0, 1)}, "overflows 64 bits"),
        ({"x": [1.5, 2.5]}, "x is a list"),
        ({"x": "f32:4"}, "no argument is an array"),
        ({"x": "f32:2x3x4", "y": X.copy()}, "needs an array for x"),
        ({"x": X[::-1]}, "x has a negative stride along axis 0"),
        ({"x": X.astype("c8")}, "x has the type complex64"),
        ({"x": X.astype("i2")}, "x has the type int16"),
        ({"x": X.astype(">f4")}, "x has the other byte order"),
        ({"x": X.astype(ml_dtypes.int4)}, "pack two in each"),
        ({"x": np.zeros(4, "u1,f4")["f1"]}, "no whole number of elements"),
        ({"x": np.zeros([1] * 9)}, "x has 9 axes"),
        ({"x": X, "y": frozen(X)}, "y is written to, but its array is read-only"),
        ({"x": X[0, :, :3], "y": X[0, :, :3].T}, "y overlaps x"),
        ({"x": X[..., :3], "y": "u4"}, "even size"),
        ({"x": kiln.Typed(X, "bf16")}, "32 bits, which cannot be read as bf16"),
        ({"x": kiln.Typed(X, "f33")}, 'unknown type "f33"'),
        ({"x": kiln.Typed(X.astype("u1"), "u4", 0)}, "stride of 1 along axis 0"),
        ({"x": kiln.Typed(X.astype("u1"), "u4", 3)}, "no axis 3"),
        ({"x": X} | {f"key{i}": i for i in range(60)}, "at most 48 keys"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    before = X.copy()
    with pytest.raises(ValueError, match=message):
        kiln.run("elementwise", **{"fn": "copy"} | arguments)
    np.testing.assert_array_equal(X, before)


def test_calls_keep_no_references():
    x, typed = X.copy(), kiln.Typed(X.astype("u1"), "f8e4m3")
    before = [sys.getrefcount(each) for each in (x, typed, typed.array)]
    for _ in range(10):
        kiln.run("elementwise", fn="copy", x=typed, y=x)
        with pytest.raises(ValueError):
            kiln.run("elementwise", fn="none", x=typed, y=x)
    assert [sys.getrefcount(each) for each in (x, typed, typed.array)] == before
    results = kiln.run("layernorm_fwd", x=x)
    y = results.y
    del results
    assert sys.getrefcount(y) == sys.getrefcount(x)


@pytest.mark.parametrize(
    "name", ["float64", "float32", "float16", "bfloat16", "int64", "int32", "int8", "uint8", "bool", "float8_e4m3fn", "float8_e5m2"]
)
def test_pytorchs_tensors_stay_on_their_device(device, name):
    import torch

    x = torch.from_numpy(abs(X)).to(device, getattr(torch, name))[:, 1:].mT
    y = kiln.run("elementwise", fn="copy", x=x)
    assert (y.dtype, y.device) == (x.dtype, x.device) and torch.equal(y.double(), x.double())
    assert kiln.run("elementwise", fn="copy", x=x, y=torch.float64).dtype == torch.float64


def test_pytorchs_unusual_tensors(device):
    import torch

    weight = torch.nn.Parameter(torch.ones(3, device=device))
    with torch.inference_mode():
        kiln.run("elementwise", fn="relu", x=weight)
    y = kiln.run("elementwise", fn="relu", x=weight)
    assert y.tolist() == [1, 1, 1] and type(y) is torch.Tensor and not y.requires_grad and not y.is_inference()
    for unreadable in torch.ones(3, device="meta"), torch.ones(3).to_sparse():
        with pytest.raises(ValueError, match="x is not a dense array in memory"):
            kiln.run("elementwise", fn="copy", x=unreadable)
    with pytest.raises(ValueError, match="negated view"):
        kiln.run("elementwise", fn="copy", x=torch.complex(weight, weight).conj().imag)


def test_arrays_of_two_libraries_may_be_mixed():
    torch = pytest.importorskip("torch")
    assert torch.equal(kiln.run("elementwise", fn="add", a=X, b=torch.from_numpy(X)), torch.from_numpy(2 * X))


def test_jaxs_arrays_are_read_and_never_written():
    numpy = pytest.importorskip("jax.numpy")
    x = numpy.asarray(X, dtype=numpy.bfloat16)
    first, second = (kiln.run("elementwise", fn="scale", x=x, alpha=alpha) for alpha in (2.0, 3.0))
    assert isinstance(first, type(x)) and first.dtype == x.dtype
    assert (first == 2 * x).all() and (second == 3 * x).all()
    with pytest.raises(ValueError, match="read-only"):
        kiln.run("elementwise", fn="relu", x=x, y=first)
    with pytest.raises(ValueError, match="jax_enable_x64"):
        kiln.reduce(x, "argmax")


def test_cupys_arrays_run_on_its_current_stream(gpu):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.ones((4096, 4096), "f4")
        x = x @ x
        y = kiln.run("elementwise", fn="scale", x=x.T, alpha=2.0)
        assert isinstance(y, cupy.ndarray) and (y == 8192).all()


def test_the_stream_is_read_at_each_call(gpu):
    import torch

    x, graph = torch.ones(1024, device=gpu), torch.cuda.CUDAGraph()
    kiln.run("elementwise", fn="scale", x=x, alpha=2.0)
    with torch.cuda.graph(graph):
        y = kiln.run("elementwise", fn="scale", x=x, alpha=2.0)
    kiln.configure(most_plans=0)
    x.fill_(5)
    graph.replay()
    assert (y == 10).all()


def test_the_tensors_device_is_used_and_not_the_current_one(gpu):
    import torch

    with pytest.raises(ValueError, match="a and b are on different devices"):
        kiln.run("elementwise", fn="add", a=torch.ones(4), b=torch.ones(4, device=gpu))
    if torch.cuda.device_count() < 2:
        pytest.skip("there is only one GPU")
    y = kiln.run("elementwise", fn="scale", x=torch.ones(4, device="cuda:1"), alpha=2.0)
    assert (y.device.index, y.tolist(), torch.cuda.current_device()) == (1, [2] * 4, 0)
