return {
  "conv_fwd",
  "conv_bwd_data",
  "conv_bwd_weight",
  -- The algorithms' keys name GEMM's tensors. A spec may use the op's own, as in `dw_type`.
  tensor_names = {
    conv_fwd = { a = "x", b = "w", d = "y" },
    conv_bwd_data = { a = "dy", b = "w", d = "dx" },
    conv_bwd_weight = { a = "x", b = "dy", d = "dw" },
  },
}
