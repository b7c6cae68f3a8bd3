-- A planner's source: the names of one op's parameters and planner, and then its plan.c.
local text = require("kiln.emit.text")

---@param algorithm kiln.Algorithm
---@return string
return function(algorithm)
  local out = text.c()
  out:add('#include "algorithms/%s.h"', algorithm.symbol)
  out:add("typedef %s_params kiln_params;", algorithm.symbol)
  out:add("#define KILN_PLANNER %s_planner", algorithm.symbol)
  out:add('#include "%s"', algorithm.plan_file)
  return out:finish()
end
