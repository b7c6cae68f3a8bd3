-- The header through which an algorithm's plan.c reads an instance's parameters.
local limits = require("kiln.limits")
local text = require("kiln.emit.text")

---@param algorithm kiln.Algorithm
---@return string
return function(algorithm)
  local out, guard = text.c(), ("KILN_%s_H"):format(algorithm.symbol:upper())
  out:add("#ifndef %s\n#define %s\n", guard, guard)
  out:add('#include "kiln/algorithm.h"\n')
  out:add("typedef struct %s_params {", algorithm.symbol)
  out:add("  int block_threads; /* 0 on the CPU */")
  for _, parameter in ipairs(algorithm.parameters) do
    local c = parameter.kind == "type" and "kiln_type" or "int"
    if parameter.kind == "tile" then
      out:add("  struct { int %s; } %s;", table.concat(parameter.axes, ", "), parameter.name)
    elseif parameter.per_tensor then
      out:add("  %s %s[%d];", c, parameter.name, limits.tensors)
    elseif parameter.kind ~= "function" then
      out:add("  %s %s;", c, parameter.name)
    end
  end
  out:add("} %s_params;\n", algorithm.symbol)
  for _, parameter in ipairs(algorithm.parameters) do
    for index, choice in ipairs(parameter.choices or {}) do
      local name = ("%s_%s_%s"):format(algorithm.symbol, parameter.name, choice):upper()
      out:add("enum { %s = %d };", name, index - 1)
    end
  end
  -- Hidden, so that a plan.c which defines another name fails to link.
  local hidden = '__attribute__((visibility("hidden")))'
  out:add("extern %s const kiln_planner %s_planner;", hidden, algorithm.symbol)
  out:add("extern const kiln_algorithm %s_algorithm;\n", algorithm.symbol)
  out:add("#endif")
  return out:finish()
end
