local conv = require("conv.definitions")
local shared = require("gemm.parameters")

---@param op string
---@return kiln.Definition
return function(op)
  local definition = conv.gathering("matrix", conv.direction[op])
  -- A narrow tile has few MMAs to hide its loads behind, so it needs four blocks on an SM. Left to
  -- itself, ptxas sometimes takes a few registers too many for that.
  definition.resident = function(p)
    local narrow = p.tile.n == 16 and p.tile.m <= 128 and p.tile.k <= 64 and p.block == 128
    return narrow and p.a_vector * shared.size(p) == 16 and math.max(p.resident, 4) or p.resident
  end
  return definition
end
