-- Reads an entry of a spec's `instances` into axes of settings.
local errors = require("kiln.errors")
local limits = require("kiln.limits")
local lists = require("kiln.lists")
local parameters = require("kiln.parameters")
local read = require("kiln.read")
local targets = require("kiln.targets")

local entries = {}

---@alias kiln.Settings table<string, any> values by spec key
---@alias kiln.Axis kiln.Settings[] an instance takes one of them

---@class kiln.Entry
---@field at kiln.Place
---@field algorithm kiln.Algorithm
---@field builds kiln.Build[]
---@field variants kiln.Axis[][] the entry is the union, over these, of each one's product

---@class kiln.EntryReader
---@field specs kiln.Specs
---@field keys table<string, kiln.Parameter> what each spec key sets
---@field found kiln.Errors

--- The functions that an entry or its variants name, whose tensors give it keys such as `x_type`.
---@param maps kiln.Node[]
---@param parameter kiln.Parameter?
---@param specs kiln.Specs
---@return kiln.Function[]
local function named_functions(maps, parameter, specs)
  local named = {}
  for _, map in ipairs(maps) do
    local node = parameter and map.fields[parameter.name]
    for _, item in ipairs(node and read.each(node) or {}) do
      named[item.value or ""] = specs.functions[item.value]
      if not specs.functions[item.value] then
        return lists.sorted_values(specs.functions)
      end
    end
  end
  return lists.sorted_values(next(named) and named or specs.functions)
end

---@param algorithm kiln.Algorithm
---@param maps kiln.Node[]
---@param specs kiln.Specs
---@return table<string, kiln.Parameter>
local function keys_of(algorithm, maps, specs)
  local keys, fused = {}, nil
  for _, parameter in ipairs(algorithm.parameters) do
    fused = parameter.kind == "function" and parameter or fused
    if not parameter.derived then
      keys[parameter.name] = parameter
    end
    if parameter.per_tensor and not parameter.derived then
      for _, fn in ipairs(named_functions(maps, fused, specs)) do
        for _, tensor in ipairs(lists.join({ "input", "output" }, fn.tensors)) do
          keys[tensor .. "_" .. parameter.name] = parameter
        end
      end
    end
  end
  return keys
end

---@param reader kiln.EntryReader
---@param key string
---@param node kiln.Node
---@return kiln.Axis
local function read_value(reader, key, node)
  local parameter, specs = reader.keys[key], reader.specs
  if parameter.kind ~= "function" then
    return { { [key] = parameters.read(parameter, node, key) } }
  end
  local name = read.choice(node, "function", lists.join({ "all" }, specs.function_names))
  local all = name == "all"
  -- A function that is missing here had an error of its own.
  local chosen = all and lists.sorted_values(specs.functions) or { specs.functions[name] }
  return lists.map(chosen, function(fn)
    return { [key] = fn, from_all = all }
  end)
end

---@param reader kiln.EntryReader
---@param map kiln.Node
---@param others string[] keys that are no parameter's
---@return table<string, kiln.Axis> by key
local function read_axes(reader, map, others)
  read.only(map, lists.join(others, lists.sorted_keys(reader.keys)), reader.found)
  local axes = {}
  for _, key in ipairs(map.keys) do
    local name, node = key.value, map.fields[key.value]
    if reader.keys[name] then
      local axis = {}
      if #read.each(node) == 0 then
        reader.found:add(node, "%s is an empty list, so the entry would build nothing", name)
      end
      for _, item in ipairs(read.each(node)) do
        local values = reader.found:try(read_value, reader, name, item) or {}
        table.move(values, 1, #values, #axis + 1, axis)
      end
      axes[name] = axis
    end
  end
  return axes
end

---@param node kiln.Node
---@param algorithm kiln.Algorithm
---@param all kiln.Build[]
---@return kiln.Build[]
local function read_builds(node, algorithm, all)
  local usable = lists.filter(all, function(build)
    return (build.family == "cpu") == (algorithm.runs_on == "cpu")
  end)
  if not node.fields.targets then
    return usable
  elseif #read.each(node.fields.targets) == 0 then
    errors.fail(node.fields.targets, "targets is an empty list, so the entry would build nothing")
  end
  local words, chosen = targets.all_words(all), {}
  for _, item in ipairs(read.each(node.fields.targets)) do
    local word = read.choice(item, "target", words)
    local matching = lists.filter(usable, function(build)
      return lists.find(targets.words(build), word)
    end)
    if #matching == 0 then
      errors.fail(item, "%s does not run on %s", algorithm.path, word)
    end
    for _, build in ipairs(matching) do
      chosen[build] = true
    end
  end
  return lists.filter(usable, function(build)
    return chosen[build]
  end)
end

---@param node kiln.Node
---@return kiln.Node[]
local function read_variants(node)
  local variants = node.fields.variants
  if variants and #read.container(variants, "variants", "list").items == 0 then
    errors.fail(variants, "variants is an empty list, so the entry would build nothing")
  end
  return lists.map(variants and variants.items or {}, function(item)
    return read.container(item, "a variant", "map")
  end)
end

---@param entry kiln.Entry
local function check_size(entry)
  local total = 0.0
  for _, axes in ipairs(entry.variants) do
    local product = 1.0
    for _, axis in ipairs(axes) do
      product = product * #axis
    end
    total = total + product
  end
  if total > limits.combinations then
    local format = "the entry has %.0f combinations, past the limit of %d instances for one entry"
    errors.fail(entry.at, format, total, limits.combinations)
  end
end

---@param node kiln.Node
---@param specs kiln.Specs
---@param found kiln.Errors
---@return kiln.Entry
function entries.read(node, specs, found)
  if node.value == "" or node.keys and #node.keys == 0 then
    errors.fail(node, 'the entry is empty: it needs at least an "algorithm"')
  end
  read.container(node, "an entry", "map")
  if not node.fields.algorithm then
    for _, key in ipairs(node.keys) do
      local message = errors.unknown("key", key.value, { "algorithm" })
      if message:find("did you mean", 1, true) then
        errors.fail(key, "%s", message)
      end
    end
  end
  local path = read.required(node, "algorithm", "the entry")
  local algorithm =
    specs.algorithms[read.choice(path, "algorithm", lists.sorted_keys(specs.algorithms))]
  local variants = found:try(read_variants, node) or {}
  local keys = keys_of(algorithm, lists.join({ node }, variants), specs)
  local reader = { specs = specs, keys = keys, found = found }

  local shared = read_axes(reader, node, { "algorithm", "targets", "variants" })
  for key, parameter in pairs(keys) do
    if parameter.kind == "function" and parameter.default and not shared[key] then
      local implied = setmetatable({ value = parameter.default }, { __index = path })
      shared[key] = read_value(reader, key, implied)
    end
  end
  local entry = { at = node, algorithm = algorithm, variants = {} }
  entry.builds = found:try(read_builds, node, algorithm, specs.builds) or {}
  for _, variant in ipairs(#variants > 0 and variants or { false }) do
    local axes = variant and read_axes(reader, variant, { "targets" }) or {}
    if variant and variant.fields.targets then
      axes.targets = { { builds = found:try(read_builds, variant, algorithm, entry.builds) } }
    end
    for key, axis in pairs(shared) do
      axes[key] = axes[key] or axis
    end
    table.insert(entry.variants, lists.sorted_values(axes))
  end
  check_size(entry)
  return entry
end

return entries
