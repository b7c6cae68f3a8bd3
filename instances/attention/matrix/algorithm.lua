local define = require("attention.matrix.definition")
local shared = require("attention.parameters")

---@param op string
---@return kiln.Definition
return function(op)
  local doc = "Each wave takes some rows of a tile through MFMA, WMMA or `mma.sync`, and keeps "
    .. "their probabilities in its registers."
  return define(shared.is_backward(op), false, doc)
end
