-- The `tuning` section: what measurements say that planners' estimates miss. docs/selection.md has
-- the format, and runtime/model.c evaluates it.
local errors = require("kiln.errors")
local limits = require("kiln.limits")
local lists = require("kiln.lists")
local read = require("kiln.read")

local corrections = {}

---@class kiln.Correction
---@field target string
---@field algorithms string[]
---@field names string[] the traits'
---@field ranges number[][] each trait's least and most
---@field first number[][] each unit's bias and weights
---@field second number[][]
---@field last number[]

local keys = { "target", "algorithms", "measured", "traits", "first", "second", "last" }

---@param node kiln.Node
---@param key string
---@param count integer
---@return kiln.Node[]
local function list_of(node, key, count)
  local items = read.container(node, key, "list").items
  if #items ~= count then
    errors.fail(node, "%s must have %d items, but it has %d", key, count, #items)
  end
  return items
end

---@param node kiln.Node
---@param key string
---@param count integer
---@return number[]
local function numbers(node, key, count)
  return lists.map(list_of(node, key, count), function(item)
    return read.number(item, key)
  end)
end

---@param entry kiln.Node
---@param key string
---@param inputs integer
---@return number[][]
local function layer(entry, key, inputs)
  local units = list_of(read.required(entry, key, "a correction"), key, limits.units[key])
  return lists.map(units, function(unit)
    return numbers(unit, "a unit of " .. key, 1 + inputs)
  end)
end

---@param map kiln.Node
---@return number[][]
local function ranges_of(map)
  local count = #read.container(map, "traits", "map").keys
  if count == 0 or count > limits.traits then
    errors.fail(map, "there are %d traits, not from 1 to the limit of %d", count, limits.traits)
  end
  return lists.map(map.keys, function(key)
    local range = numbers(map.fields[key.value], key.value, 2)
    if range[1] > range[2] then
      errors.fail(key, "the range of %s ends before it starts", errors.quote(key.value))
    end
    return range
  end)
end

---@param node kiln.Node
---@param specs kiln.Specs
---@param found kiln.Errors
---@return kiln.Correction
function corrections.read(node, specs, found)
  read.only(read.container(node, "a correction", "map"), keys, found)
  local target = read.required(node, "target", "a correction")
  local algorithms = read.each(read.required(node, "algorithms", "a correction"))
  local ranges = ranges_of(read.required(node, "traits", "a correction"))
  return {
    target = read.choice(target, "target", lists.sorted_keys(specs.targets)),
    algorithms = lists.map(algorithms, function(item)
      return read.choice(item, "algorithm", lists.sorted_keys(specs.algorithms))
    end),
    names = lists.map(node.fields.traits.keys, function(key)
      return read.name(key, "a trait's name")
    end),
    ranges = ranges,
    first = layer(node, "first", #ranges),
    second = layer(node, "second", limits.units.first),
    last = numbers(read.required(node, "last", "a correction"), "last", 1 + limits.units.second),
  }
end

return corrections
