local define = require("attention.matrix.definition")
local shared = require("attention.parameters")

---@param op string
---@return kiln.Definition?
return function(op)
  local doc = "For a few queries. The heads of a GQA group share one tile, the waves divide each "
    .. "step's keys, and blocks that split the keys are merged by their `lse`."
  return not shared.is_backward(op) and define(false, true, doc) or nil
end
