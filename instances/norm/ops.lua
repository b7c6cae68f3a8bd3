-- What the algorithms on rows need to know of each op.

---@param reduction string
---@return kiln.RowsOp
local function forward(reduction)
  return {
    formula = "norm/forward",
    reduction = reduction,
    result = "y",
    second = "residual",
    optional = "residual",
    scaled = true,
    fuses = "after",
  }
end

---@param reduction string
---@return kiln.RowsOp
local function backward(reduction)
  return {
    formula = "norm/backward",
    reduction = reduction,
    result = "dx",
    second = "dy",
    optional = "dsum",
    scaled = true,
    sums_columns = true,
    staged = true,
  }
end

---@type table<string, kiln.RowsOp>
return {
  layernorm_fwd = forward("moments"),
  layernorm_bwd = backward("add_two"),
  rmsnorm_fwd = forward("add"),
  rmsnorm_bwd = backward("add"),
  groupnorm_fwd = {
    formula = "norm/group_forward",
    reduction = "moments",
    result = "y",
    fuses = "after",
    staged = true,
    grouped = true,
  },
  groupnorm_bwd = {
    formula = "norm/group_backward",
    reduction = "add_two",
    result = "dx",
    second = "dy",
    staged = true,
    grouped = true,
  },
}
