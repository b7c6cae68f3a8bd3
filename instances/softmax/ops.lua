-- What the algorithms on rows need to know of each op.

---@type table<string, kiln.RowsOp>
return {
  softmax_fwd = {
    formula = "softmax/forward",
    reduction = "logsumexp",
    result = "y",
    second = "mask",
    optional = "mask",
  },
  softmax_bwd = { formula = "softmax/backward", reduction = "add", result = "dx", second = "dy" },
  cross_entropy_fwd = { formula = "softmax/loss", reduction = "logsumexp_add" },
  cross_entropy_bwd = { formula = "softmax/loss_backward", reduction = "none", result = "dx" },
}
