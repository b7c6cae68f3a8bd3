local forward, backward = { second = "residual", result = "y" }, { second = "dy", result = "dx" }

return {
  "layernorm_fwd",
  "layernorm_bwd",
  "rmsnorm_fwd",
  "rmsnorm_bwd",
  "groupnorm_fwd",
  "groupnorm_bwd",
  -- A spec may use the op's own names for its algorithms' tensors, as in `dy_type`.
  tensor_names = {
    layernorm_fwd = forward,
    layernorm_bwd = backward,
    rmsnorm_fwd = forward,
    rmsnorm_bwd = backward,
    groupnorm_fwd = forward,
    groupnorm_bwd = backward,
  },
}
