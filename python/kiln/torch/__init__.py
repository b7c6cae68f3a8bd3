"""Kiln in PyTorch: operators under torch.ops.kiln, drop-in functions, and the back end of torch.compile. docs/pytorch.md is the manual."""

from kiln.torch import operators
from kiln.torch.functional import (
    batch_norm,
    conv1d,
    conv2d,
    conv3d,
    cross_entropy,
    group_norm,
    layer_norm,
    linear,
    rms_norm,
    scaled_dot_product_attention,
)
from kiln.torch.reports import Report, report
from kiln.torch.sync_batchnorm import SyncBatchNorm

__all__ = [
    "Report",
    "SyncBatchNorm",
    "batch_norm",
    "conv1d",
    "conv2d",
    "conv3d",
    "cross_entropy",
    "group_norm",
    "layer_norm",
    "linear",
    "operators",
    "report",
    "rms_norm",
    "scaled_dot_product_attention",
]
