-- An algorithm's parameters: how each kind is read from a spec, named, and written in C.
local lists = require("kiln.lists")
local read = require("kiln.read")

local parameters = {}

---@class kiln.Parameter
---@field name string
---@field kind "function"|"type"|"integer"|"boolean"|"choice"|"tile"
---@field doc string
---@field default? any a value, or a function of the parameters before it; without one, required
---@field default_doc? string what a default that is a function gives
---@field derived? boolean always its default: specs cannot set it, and names do not show it
---@field headline? boolean names always show it
---@field tag? string what stands before its value in a name
---@field joined? boolean in a name, no "_" stands before it
---@field per_tensor? boolean one value for each of the function's tensors
---@field macro? string the instance defines this macro, instead of a constant
---@field least? integer
---@field most? integer
---@field choices? string[]
---@field axes? string[] a tile's

--- The key that names an algorithm's function, if it fuses one.
---@param algorithm kiln.Algorithm
---@return string?
function parameters.function_key(algorithm)
  for _, parameter in ipairs(algorithm.parameters) do
    if parameter.kind == "function" and not parameter.derived then
      return parameter.name
    end
  end
  return nil
end

--- The keys that a spec may set for an algorithm.
---@param algorithm kiln.Algorithm
---@param functions kiln.Function[] whose tensors give it keys such as `x_type`
---@return table<string, kiln.Parameter> keys
---@return table<string, string> aliases more keys, in the op's own names: `dw_type` for `d_type`
function parameters.keys(algorithm, functions)
  local keys, aliases = {}, {}
  for _, parameter in ipairs(algorithm.parameters) do
    keys[parameter.name] = not parameter.derived and parameter or nil
    for _, fn in ipairs(parameter.per_tensor and not parameter.derived and functions or {}) do
      for _, tensor in ipairs(lists.join({ "input", "output" }, fn.tensors)) do
        keys[tensor .. "_" .. parameter.name] = parameter
      end
    end
  end
  for key in pairs(keys) do
    local role, rest = key:match("^([^_]+)(_.+)$")
    local alias = algorithm.tensor_names[role] and algorithm.tensor_names[role] .. rest
    if alias and not keys[alias] then
      aliases[alias] = key
    end
  end
  return keys, aliases
end

--- Those of the keys that set a type, in order.
---@param algorithm kiln.Algorithm
---@param fn kiln.Function
---@return string[]
function parameters.type_keys(algorithm, fn)
  local keys, aliases = parameters.keys(algorithm, { fn })
  local names = lists.join(lists.sorted_keys(keys), lists.sorted_keys(aliases))
  return lists.filter(names, function(name)
    return keys[aliases[name] or name].kind == "type"
  end)
end

--- Any kind but "function", whose choices come from the specs.
---@param parameter kiln.Parameter
---@param node kiln.Node
---@param key string
---@return any
function parameters.read(parameter, node, key)
  if parameter.kind == "integer" then
    return read.integer(node, key, parameter.least, parameter.most)
  elseif parameter.kind == "choice" then
    return read.choice(node, key, parameter.choices)
  elseif parameter.kind == "tile" then
    return read.tile(node, key, parameter.axes)
  end
  return read[parameter.kind](node, key)
end

---@param parameter kiln.Parameter
---@param p table<string, any> the parameters before it
---@return any
function parameters.default(parameter, p)
  if type(parameter.default) == "function" then
    return parameter.default(p)
  end
  return parameter.default
end

--- One value, as a spec would write it.
---@param value any
---@return string
function parameters.text(value)
  if type(value) == "table" then
    return value.name or table.concat(value, "x")
  end
  return tostring(value)
end

--- A parameter's value; for one per tensor, a single text where they agree.
---@param parameter kiln.Parameter
---@param value any
---@param separator string
---@return string
function parameters.show(parameter, value, separator)
  if not parameter.per_tensor then
    return parameters.text(value)
  end
  local texts = lists.map(value, parameters.text)
  for _, text in ipairs(texts) do
    if text ~= texts[1] then
      return table.concat(texts, separator)
    end
  end
  return texts[1]
end

--- What a parameter adds to an instance's name. Defaults add nothing, so that a new parameter
--- renames nothing.
---@param parameter kiln.Parameter
---@param p table<string, any>
---@return string?
function parameters.name_part(parameter, p)
  local value = p[parameter.name]
  local text = parameters.show(parameter, value, parameter.kind == "type" and "_" or "x")
  local usual = not parameter.headline and text == parameters.text(parameters.default(parameter, p))
  if parameter.derived or usual then
    return nil
  elseif parameter.kind == "boolean" then
    return (value and "" or "no_") .. (parameter.tag or parameter.name)
  end
  return (parameter.tag or "") .. text
end

--- One value as a C initialiser.
---@param parameter kiln.Parameter
---@param value any
---@return string
function parameters.c(parameter, value)
  ---@param one any
  ---@return string
  local function scalar(one)
    if parameter.kind == "type" then
      return "KILN_" .. one:upper()
    elseif parameter.kind == "choice" then
      return tostring(lists.find(parameter.choices, one) - 1)
    end
    return tostring(one == true and 1 or one or 0)
  end
  if parameter.per_tensor or parameter.kind == "tile" then
    return "{" .. table.concat(lists.map(value, scalar), ", ") .. "}"
  end
  return scalar(value)
end

return parameters
