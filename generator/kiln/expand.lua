-- Expands an entry into instances: the product of its axes, with defaults, less what rules drop.
local errors = require("kiln.errors")
local lists = require("kiln.lists")
local parameters = require("kiln.parameters")
local types = require("kiln.types")

local expand = {}

---@class kiln.Instance
---@field name string
---@field algorithm kiln.Algorithm
---@field p table<string, any> every parameter's value
---@field settings kiln.Settings those that its entry gave
---@field fn kiln.Function
---@field builds table<string, boolean> by id
---@field added? table<string, boolean> once merged: those of them for which a pack holds it
---@field at kiln.Place where it was first declared

---@class kiln.Expansion
---@field entry kiln.Entry
---@field instances kiln.Instance[]
---@field dropped table<string, table<string, integer>> counts, by rule and then by build

local LISTED_TYPE = "the function lists the type"
local HAS_TENSOR = "the function has each tensor that the entry names"

--- All the parts' settings. A later part's value replaces an earlier one's.
---@param parts kiln.Settings[]
---@return kiln.Settings
function expand.overlay(parts)
  local settings = {}
  for _, part in ipairs(parts) do
    for key, value in pairs(part) do
      settings[key] = value
    end
  end
  return settings
end

---@param axes kiln.Axis[]
---@param visit fun(settings: kiln.Settings)
local function each_combination(axes, visit)
  local chosen = {}
  ---@param depth integer
  local function descend(depth)
    if depth > #axes then
      visit(expand.overlay(chosen))
      return
    end
    for _, part in ipairs(axes[depth]) do
      chosen[depth] = part
      descend(depth + 1)
    end
  end
  descend(1)
end

---@param entry kiln.Entry
---@param names string[]
---@param hint? string
local function fail_for_missing(entry, names, hint)
  local listed = table.concat(names, '", "'):gsub('^(.*)", "', '%1" or "')
  local format = 'the entry has no "%s", which %s needs%s'
  errors.fail(entry.at, format, listed, entry.algorithm.path, hint or "")
end

--- Names together every key that has no default and that some variant leaves out.
---@param entry kiln.Entry
local function check_required(entry)
  local missing, hint = {}, nil
  for _, parameter in ipairs(entry.algorithm.parameters) do
    for _, axes in ipairs(entry.variants) do
      local given = expand.overlay(lists.map(axes, function(axis)
        return axis[1] or {}
      end))[parameter.name]
      -- A value for each tensor may come from its own key, or from the function's list.
      local needed = parameter.default == nil and not parameter.per_tensor
      if given == nil and needed and missing[#missing] ~= parameter.name then
        table.insert(missing, parameter.name)
      elseif given and parameter.kind == "function" and given.name ~= "copy" then
        local format = ". To use Kiln's own tiles, write {fuse: %s, into: %s}"
        hint = parameter.default and format:format(given.name, entry.algorithm.op)
      end
    end
  end
  if #missing > 0 then
    fail_for_missing(entry, missing, #missing > 1 and hint or nil)
  end
end

--- The first of `keys` that is set, else the default.
---@param entry kiln.Entry
---@param parameter kiln.Parameter
---@param keys string[] from the most specific
---@param settings kiln.Settings
---@param p table<string, any>
---@return any
local function value_of(entry, parameter, keys, settings, p)
  for _, key in ipairs(keys) do
    if settings[key] ~= nil then
      return settings[key]
    end
  end
  if parameter.default == nil then
    fail_for_missing(entry, { parameter.name })
  end
  return parameters.default(parameter, p)
end

--- Most algorithms count in bytes.
---@param entry kiln.Entry
---@param names string[] of types
local function check_whole_bytes(entry, names)
  for _, name in ipairs(entry.algorithm.takes_nibbles and {} or names) do
    if types.bits[name] == 4 then
      errors.fail(entry.at, "%s has 4 bits, and this algorithm takes only whole bytes", name)
    end
  end
end

---@param entry kiln.Entry
---@param settings kiln.Settings
---@return table<string, any> p
---@return kiln.Function? fn
---@return boolean all_used
local function resolve(entry, settings)
  local p, fn, known = {}, nil, { from_all = true, builds = true }
  for _, parameter in ipairs(entry.algorithm.parameters) do
    local name = parameter.name
    known[name] = true
    if parameter.per_tensor and fn then
      p[name] = lists.map(fn.tensors, function(tensor, index)
        local own, side =
          tensor .. "_" .. name, (index <= #fn.inputs and "input_" or "output_") .. name
        known[own], known[side] = true, true
        return value_of(entry, parameter, { own, side, name }, settings, p)
      end)
    else
      p[name] = value_of(entry, parameter, { name }, settings, p)
    end
    if parameter.kind == "type" then
      check_whole_bytes(entry, parameter.per_tensor and fn and p[name] or { p[name] })
    end
    fn = parameter.kind == "function" and p[name] or fn
  end
  for key in pairs(settings) do
    if not known[key] then
      return p, fn, false
    end
  end
  return p, fn, true
end

--- Where the entry leaves a function's types open, one copy of the settings for each of them.
---@param algorithm kiln.Algorithm
---@param settings kiln.Settings
---@return kiln.Settings[]
local function with_types(algorithm, settings)
  local fn, open = nil, false
  for _, parameter in ipairs(algorithm.parameters) do
    fn = parameter.kind == "function" and settings[parameter.name] or fn
    open = open or parameter.name == "type" and parameter.per_tensor == true and not settings.type
  end
  if not (fn and open) then
    return { settings }
  end
  return lists.map(fn.types, function(name)
    return expand.overlay({ { type = name }, settings })
  end)
end

---@param algorithm kiln.Algorithm
---@param p table<string, any>
---@return string
local function name_of(algorithm, p)
  local name = algorithm.symbol
  for _, parameter in ipairs(algorithm.parameters) do
    local part = parameters.name_part(parameter, p)
    name = part and name .. (parameter.joined and "" or "_") .. part or name
  end
  return name
end

---@param algorithm kiln.Algorithm
---@param p table<string, any>
---@param build kiln.Build
---@return string? rule
local function first_broken(algorithm, p, build)
  for _, rule in ipairs(algorithm.rules) do
    if not rule.holds(p, build) then
      return rule.name
    end
  end
  return nil
end

---@param expansion kiln.Expansion
---@param settings kiln.Settings
---@param seen table<string, boolean>
local function add(expansion, settings, seen)
  local entry = expansion.entry
  local p, fn, all_used = resolve(entry, settings)
  local unlisted = settings.from_all
    and fn
    and settings.type
    and not lists.find(fn.types, settings.type)
  local broken = not all_used and HAS_TENSOR or unlisted and LISTED_TYPE or nil
  local name = name_of(entry.algorithm, p)
  -- Variants with targets of their own may declare one instance for different builds.
  local key = name .. tostring(settings.builds)
  if not broken and seen[key] then
    return
  end
  seen[key] = seen[key] or not broken

  local builds = {}
  for _, build in ipairs(settings.builds or entry.builds) do
    local rule = broken or first_broken(entry.algorithm, p, build)
    if rule then
      local counts = expansion.dropped[rule] or {}
      expansion.dropped[rule], counts[build.id] = counts, (counts[build.id] or 0) + 1
    else
      builds[build.id] = true
    end
  end
  if next(builds) then
    table.insert(expansion.instances, {
      name = name,
      algorithm = entry.algorithm,
      p = p,
      settings = settings,
      fn = fn,
      builds = builds,
      at = entry.at,
    })
  end
end

---@param entry kiln.Entry
---@return kiln.Expansion
function expand.entry(entry)
  check_required(entry)
  local expansion, seen = { entry = entry, instances = {}, dropped = {} }, {}
  for _, axes in ipairs(entry.variants) do
    each_combination(axes, function(combination)
      for _, settings in ipairs(with_types(entry.algorithm, combination)) do
        add(expansion, settings, seen)
      end
    end)
  end
  return expansion
end

--- Fails unless one of an entry's expansions has an instance.
---@param expansions kiln.Expansion[]
---@param otherwise string the cause, where no rule dropped anything
function expand.check_built(expansions, otherwise)
  local rules = {}
  for _, expansion in ipairs(expansions) do
    if #expansion.instances > 0 then
      return
    end
    rules = expand.overlay({ rules, expansion.dropped })
  end
  local names = table.concat(lists.sorted_keys(rules), '", "')
  local cause = next(rules) and ('every combination breaks a rule: "%s"'):format(names) or otherwise
  errors.fail(expansions[1].entry.at, "the entry builds nothing on any target: %s", cause)
end

return expand
