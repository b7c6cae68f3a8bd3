-- Entries that start from other instances, so that they need no tile of their own. `like` names
-- instances, and `into` takes those that the specs list as `fusable` for an op.
local entries = require("kiln.entries")
local errors = require("kiln.errors")
local expand = require("kiln.expand")
local lists = require("kiln.lists")
local parameters = require("kiln.parameters")
local read = require("kiln.read")

local derived = {}

local own_keys = { "into", "like", "targets" }

--- The key that makes an entry a derived one, if it has one.
---@param node kiln.Node
---@return string?
function derived.kind(node)
  local fields = node.fields or {}
  if fields.algorithm then
    return nil
  end
  return fields.like and "like" or (fields.into or fields.fuse) and "into" or nil
end

---@param expansions kiln.Expansion[]
---@param keep fun(instance: kiln.Instance): any
---@return kiln.Instance[]
local function instances_of(expansions, keep)
  local kept = {}
  for _, expansion in ipairs(expansions) do
    local own = lists.filter(expansion.instances, keep)
    table.move(own, 1, #own, #kept + 1, kept)
  end
  return kept
end

---@param item kiln.Node
---@param specs kiln.Specs
---@return kiln.Instance[] one for each entry that declares it
local function named_models(item, specs)
  local name = read.text(item, "like", "an instance's name")
  local models = instances_of(specs.expansions, function(instance)
    return instance.name == name
  end)
  if #models == 0 then
    errors.fail(item, "no spec declares an instance %s (kiln list names them)", errors.quote(name))
  end
  return models
end

---@param item kiln.Node
---@param specs kiln.Specs
---@return kiln.Instance[]
local function fusable_models(item, specs)
  local words = {}
  for _, expansion in ipairs(specs.fusable) do
    words[expansion.entry.algorithm.op], words[expansion.entry.algorithm.path] = true, true
  end
  if not next(words) then
    errors.fail(item, 'no spec has a section "fusable", from which "into" takes its instances')
  end
  local word = read.choice(item, "fusable op", lists.sorted_keys(words))
  return instances_of(specs.fusable, function(instance)
    return instance.algorithm.op == word or instance.algorithm.path == word
  end)
end

--- Whether the model has one of each axis's values.
---@param model kiln.Instance
---@param axes table<string, kiln.Axis>
---@return boolean
local function matches(model, axes)
  for _, parameter in ipairs(model.algorithm.parameters) do
    local axis, value = axes[parameter.name], model.p[parameter.name]
    local texts = lists.map(axis or {}, function(settings)
      return parameters.text(settings[parameter.name])
    end)
    if axis and not lists.find(texts, parameters.show(parameter, value, ",")) then
      return false
    end
  end
  return true
end

--- What the model's own entry set, for those of the builds that have the model.
---@param model kiln.Instance
---@param builds kiln.Build[]
---@return kiln.Settings
local function settings_of(model, builds)
  local settings = expand.overlay({ model.settings })
  settings.from_all = nil
  settings.builds = lists.filter(builds, function(build)
    return model.builds[build.id]
  end)
  return settings
end

--- One algorithm's share of the entry. With `like`, the entry's keys replace the models' values.
--- With `into`, they choose among the models.
---@param node kiln.Node
---@param models kiln.Instance[] of one algorithm
---@param axes table<string, kiln.Axis>
---@param builds kiln.Build[]
---@return kiln.Entry
local function entry_of(node, models, axes, builds)
  local entry = { at = node, algorithm = models[1].algorithm, builds = builds, variants = {} }
  local changes = node.fields.like and lists.sorted_values(axes) or { axes.fuse }
  for _, model in ipairs(models) do
    if node.fields.like or matches(model, axes) then
      table.insert(entry.variants, lists.join({ { settings_of(model, builds) } }, changes))
    end
  end
  entries.check_size(entry)
  return entry
end

---@param node kiln.Node
---@param specs kiln.Specs
---@param found kiln.Errors
---@return kiln.Instance[][] models by algorithm, in order of its name
local function read_models(node, specs, found)
  local kind, by_path = assert(derived.kind(node)), {}
  if kind == "like" and node.fields.into then
    errors.fail(node.fields.into, 'an entry takes "like" or "into", not both')
  elseif kind == "into" then
    read.required(node, "fuse", 'an entry with "into"')
  end
  local items = read.each(read.required(node, kind, 'an entry with "fuse"'))
  if #items == 0 then
    errors.fail(node.fields[kind], "%s is an empty list, so the entry would build nothing", kind)
  end
  local find = kind == "like" and named_models or fusable_models
  for _, item in ipairs(items) do
    for _, model in ipairs(found:try(find, item, specs) or {}) do
      by_path[model.algorithm.path] = by_path[model.algorithm.path] or {}
      table.insert(by_path[model.algorithm.path], model)
    end
  end
  return lists.sorted_values(by_path)
end

---@param node kiln.Node
---@param specs kiln.Specs
---@param found kiln.Errors
---@return kiln.Expansion[] one for each algorithm
local function expand_one(node, specs, found)
  local before, known, made = #found.list, {}, {}
  local groups = read_models(node, specs, found)
  local builds = entries.read_targets(node, specs.builds)
  for _, models in ipairs(groups) do
    local axes, keys = entries.read_changes(node, models[1], specs, found)
    if node.fields.like then
      entries.check_keys(node, own_keys, keys, found)
    end
    for _, key in ipairs(keys) do
      known[key] = true
    end
    table.insert(made, entry_of(node, models, axes, builds))
  end
  if #groups > 0 and not node.fields.like then
    entries.check_keys(node, own_keys, lists.sorted_keys(known), found)
  end
  if #found.list > before then
    return {}
  end
  local expansions = lists.map(made, expand.entry)
  local none = node.fields.like and "none of its targets has the instance that it is like"
    or "no fusable instance has its targets and values"
  expand.check_built(expansions, none)
  return lists.filter(expansions, function(expansion)
    return #expansion.instances > 0 or next(expansion.dropped)
  end)
end

--- Expands the entries, each after those that declare the instances which it is like.
---@param nodes kiln.Node[]
---@param specs kiln.Specs
---@param found kiln.Errors
function derived.add(nodes, specs, found)
  while #nodes > 0 do
    local declared, ready, waiting = {}, {}, {}
    for _, expansion in ipairs(specs.expansions) do
      for _, instance in ipairs(expansion.instances) do
        declared[instance.name] = true
      end
    end
    for _, node in ipairs(nodes) do
      local names = node.fields.like and read.each(node.fields.like) or {}
      local missing = lists.filter(names, function(item)
        return not declared[item.value]
      end)
      table.insert(#missing == 0 and ready or waiting, node)
    end
    -- With none ready, the others can only report what they lack.
    for _, node in ipairs(#ready > 0 and ready or waiting) do
      local made = found:try(expand_one, node, specs, found) or {}
      table.move(made, 1, #made, #specs.expansions + 1, specs.expansions)
    end
    nodes = #ready > 0 and waiting or {}
  end
end

return derived
