"""Kiln's ops as PyTorch operators. Importing this registers them under torch.ops.kiln."""

from kiln.torch.operators import attention, batchnorm, elementwise, norms, products, rows, windows

__all__ = ["attention", "batchnorm", "elementwise", "norms", "products", "rows", "windows"]
