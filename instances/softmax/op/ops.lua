return {
  "softmax_fwd",
  "softmax_bwd",
  "cross_entropy_fwd",
  "cross_entropy_bwd",
  -- A spec may use the op's own names for its algorithms' tensors, as in `dy_type`.
  tensor_names = {
    softmax_fwd = { second = "mask", result = "y" },
    softmax_bwd = { x = "y", second = "dy", result = "dx" },
    cross_entropy_bwd = { result = "dx" },
  },
}
