-- An instance's source: its parameters, and then its algorithm's kernel.
local parameters = require("kiln.parameters")
local text = require("kiln.emit.text")
local types = require("kiln.types")

---@param out kiln.Text
---@param parameter kiln.Parameter
---@param value any
local function add_constant(out, parameter, value)
  local name, c = parameter.name:upper(), parameters.c(parameter, value)
  if parameter.per_tensor then
    out:add(
      "static const %s %s[] = %s;",
      parameter.kind == "type" and "kiln_type" or "int",
      name,
      c
    )
  elseif parameter.kind == "type" then
    out:add("#define %s %s", name, c)
    out:add("typedef %s %s_t;", types.c[value], (parameter.name:gsub("_type$", "")))
  elseif parameter.kind == "tile" then
    for index, axis in ipairs(parameter.axes) do
      out:add("enum { %s_%s = %d };", name, axis:upper(), value[index])
    end
  elseif parameter.kind == "choice" then
    for _, choice in ipairs(parameter.choices) do
      out:add("enum { %s_IS_%s = %d };", name, choice:upper(), choice == value and 1 or 0)
    end
  else
    out:add("enum { %s = %s };", name, c)
  end
end

--- It holds no spec position and no target, so that only a change of meaning recompiles it.
---@param instance kiln.Instance
---@return string
return function(instance)
  local algorithm, p, out = instance.algorithm, instance.p, text.c()
  out:add("#define KILN_INSTANCE %s", instance.name)
  if algorithm.threads then
    out:add("#define KILN_THREADS %d", algorithm.threads(p))
  end
  for _, parameter in ipairs(algorithm.parameters) do
    if parameter.macro then
      out:add("#define %s %s", parameter.macro, parameters.text(p[parameter.name]))
    end
  end
  for _, macro in ipairs(algorithm.defines and algorithm.defines(p) or {}) do
    out:add("#define %s", macro)
  end
  out:add('#include "functions/%s.h"', instance.fn.name)
  for _, parameter in ipairs(algorithm.parameters) do
    if parameter.kind ~= "function" and not parameter.macro then
      add_constant(out, parameter, p[parameter.name])
    end
  end
  out:add('#include "%s"', algorithm.kernel_file)
  return out:finish()
end
