-- What one build makes: the specs' instances, each once, narrowed by the build's options.
local errors = require("kiln.errors")
local lists = require("kiln.lists")
local parameters = require("kiln.parameters")

local catalogue = {}

---@class kiln.Catalogue
---@field targets kiln.Target[]
---@field builds kiln.Build[]
---@field members table<string, kiln.Instance[]> by build id, in order of name
---@field instances kiln.Instance[] those in any build
---@field algorithms kiln.Algorithm[] those with an instance
---@field functions kiln.Function[]
---@field corrections kiln.Correction[]

--- An instance's settable parameters, as "key=value".
---@param instance kiln.Instance
---@return string[]
function catalogue.settings(instance)
  local settable = lists.filter(instance.algorithm.parameters, function(parameter)
    return not parameter.derived
  end)
  return lists.map(settable, function(parameter)
    return parameter.name .. "=" .. parameters.show(parameter, instance.p[parameter.name], ",")
  end)
end

--- Merges the entries. An instance declared twice is built once, for the targets of both.
---@param specs kiln.Specs
---@param found kiln.Errors
---@return kiln.Instance[]
function catalogue.merge(specs, found)
  local by_name = {}
  for _, expansion in ipairs(specs.expansions) do
    for _, instance in ipairs(expansion.instances) do
      local first = by_name[instance.name]
      if not first then
        by_name[instance.name] = setmetatable({ builds = {} }, { __index = instance })
      elseif
        first.algorithm ~= instance.algorithm
        or table.concat(catalogue.settings(first), " ")
          ~= table.concat(catalogue.settings(instance), " ")
      then
        local format = "a different instance from %s is also named %s: rename a function"
        found:add(instance.at, format, errors.where(first.at), instance.name)
      end
      for id in pairs(instance.builds) do
        by_name[instance.name].builds[id] = true
      end
    end
  end
  return lists.sorted_values(by_name)
end

---@param instance kiln.Instance
---@param options kiln.Options
---@return boolean
local function passes_filters(instance, options)
  if instance.algorithm.general then
    return true
  elseif options.ops and not lists.find(options.ops, instance.algorithm.op) then
    return false
  end
  for _, parameter in ipairs(instance.algorithm.parameters) do
    local value = instance.p[parameter.name]
    if options.types and parameter.kind == "type" and not parameter.derived then
      for _, name in ipairs(parameter.per_tensor and value or { value }) do
        if not lists.find(options.types, name) then
          return false
        end
      end
    end
  end
  return true
end

--- A few instances that between them have every value of every parameter of every algorithm.
---@param instances kiln.Instance[]
---@return kiln.Instance[]
local function sample(instances)
  local features, covered, chosen = {}, {}, {}
  for _, instance in ipairs(instances) do
    features[instance] = lists.map(catalogue.settings(instance), function(setting)
      return instance.algorithm.path .. " " .. setting
    end)
  end
  repeat
    local best, most = nil, 0
    for _, instance in ipairs(instances) do
      local new = 0
      for _, feature in ipairs(features[instance]) do
        new = new + (covered[feature] and 0 or 1)
      end
      if new > most then
        best, most = instance, new
      end
    end
    if best then
      chosen[best] = true
      for _, feature in ipairs(features[best]) do
        covered[feature] = true
      end
    end
  until not best
  return lists.filter(instances, function(instance)
    return chosen[instance] or instance.algorithm.general
  end)
end

---@param specs kiln.Specs
---@param options kiln.Options
---@return kiln.Build[]
function catalogue.builds(specs, options)
  return lists.filter(specs.builds, function(build)
    local level = not build.level or not options.levels or lists.find(options.levels, build.level)
    return level and (not options.targets or lists.find(options.targets, build.name))
  end)
end

---@param specs kiln.Specs
---@param merged kiln.Instance[]
---@param options kiln.Options
---@return kiln.Catalogue
function catalogue.select(specs, merged, options)
  local wanted = lists.filter(merged, function(instance)
    return passes_filters(instance, options)
  end)
  local builds = catalogue.builds(specs, options)
  local members, instances, algorithms, targets = {}, {}, {}, {}
  for _, build in ipairs(builds) do
    local own = lists.filter(wanted, function(instance)
      return instance.builds[build.id]
    end)
    members[build.id] = options.catalogue == "sample" and sample(own) or own
    targets[build.name] = specs.targets[build.name]
    for _, instance in ipairs(members[build.id]) do
      instances[instance.name], algorithms[instance.algorithm.path] = instance, instance.algorithm
    end
  end
  return {
    targets = lists.sorted_values(targets),
    builds = builds,
    members = members,
    instances = lists.sorted_values(instances),
    algorithms = lists.sorted_values(algorithms),
    functions = lists.sorted_values(specs.functions),
    corrections = specs.corrections,
  }
end

return catalogue
