"""Kiln's tuned tensor kernels, on the arrays of NumPy, PyTorch, CuPy and JAX. docs/python.md is the manual.

    d = kiln.gemm(a, b, bias=bias, epilogue="relu")
    y, mean, inv_std = kiln.run("layernorm_fwd", x=x, scale=w, bias=b)

`kiln.torch` has operators with gradients, and the back end of `torch.compile(model, backend="kiln")`."""

from kiln import _core, registry
from kiln._arrays import Typed
from kiln._calls import Workload, configure, load_pack, record, use_tuning
from kiln._command import PREFIX, explain, tune
from kiln._core import run
from kiln.ops.attention import attention_bwd, attention_fwd
from kiln.ops.norms import (
    batchnorm_bwd,
    batchnorm_fwd,
    batchnorm_infer,
    groupnorm_bwd,
    groupnorm_fwd,
    layernorm_bwd,
    layernorm_fwd,
    rmsnorm_bwd,
    rmsnorm_fwd,
)
from kiln.ops.products import conv_bwd_data, conv_bwd_weight, conv_fwd, gemm, grouped_gemm
from kiln.ops.streaming import (
    cross_entropy_bwd,
    cross_entropy_fwd,
    elementwise,
    pool_bwd,
    pool_fwd,
    quantize,
    reduce,
    softmax_bwd,
    softmax_fwd,
)

__version__ = _core.version()
__all__ = [
    "PREFIX",
    "Typed",
    "Workload",
    "configure",
    "explain",
    "load_pack",
    "record",
    "registry",
    "run",
    "tune",
    "use_tuning",
    "attention_bwd",
    "attention_fwd",
    "batchnorm_bwd",
    "batchnorm_fwd",
    "batchnorm_infer",
    "conv_bwd_data",
    "conv_bwd_weight",
    "conv_fwd",
    "cross_entropy_bwd",
    "cross_entropy_fwd",
    "elementwise",
    "gemm",
    "grouped_gemm",
    "groupnorm_bwd",
    "groupnorm_fwd",
    "layernorm_bwd",
    "layernorm_fwd",
    "pool_bwd",
    "pool_fwd",
    "quantize",
    "reduce",
    "rmsnorm_bwd",
    "rmsnorm_fwd",
    "softmax_bwd",
    "softmax_fwd",
]
