-- Finds the algorithms: every OP/NAME/algorithm.lua under the given folders.
local errors = require("kiln.errors")
local files = require("kiln.files")
local lists = require("kiln.lists")
local read_definition = require("kiln.definition")

local algorithms = {}

---@class kiln.Algorithm: kiln.Definition
---@field path string "elementwise/stream", as specs name it
---@field op string
---@field name string
---@field symbol string "elementwise_stream"
---@field root integer which of the folders holds it
---@field source_roots table<string, integer> which holds each of its C files
---@field rules kiln.Rule[] its own, and then the target's limits

---@param definition kiln.Definition
---@return kiln.Rule[]
local function limit_rules(definition)
  if definition.runs_on ~= "gpu" then
    return {}
  end
  return {
    {
      name = "the block is whole waves, within the target's limit",
      holds = function(p, target)
        local threads = definition.threads(p)
        return threads % target.wave == 0 and threads <= target.max_threads
      end,
    },
    {
      name = "shared memory is within the target's limit",
      holds = function(p, target)
        return not definition.shared_bytes or definition.shared_bytes(p) <= target.shared_bytes
      end,
    },
  }
end

---@param roots string[]
---@param path string
---@return integer? root the first that has the file
local function root_with(roots, path)
  for index, root in ipairs(roots) do
    if files.read(root .. "/" .. path, 0) then
      return index
    end
  end
  return nil
end

---@param roots string[]
---@param index integer
---@param path string
---@return kiln.Algorithm? algorithm
---@return string? fault
local function load_one(roots, index, path)
  local folder, op, name = roots[index] .. "/" .. path, path:match("^(%l[%w_]*)/(%l[%w_]*)$")
  if not op then
    return nil, folder .. ": an algorithm's folder is OP/NAME, in letters, digits and _"
  elseif root_with(roots, path .. "/algorithm.lua") ~= index then
    return nil, ("%s: there is already an algorithm %s: rename the folder"):format(folder, path)
  end
  local definition, fault = read_definition(folder .. "/algorithm.lua")
  if not definition then
    return nil, fault
  end
  local algorithm = definition --[[@as kiln.Algorithm]]
  algorithm.op, algorithm.name, algorithm.root = op, name, index
  algorithm.path, algorithm.symbol = path, op .. "_" .. name
  algorithm.rules = lists.join(algorithm.rules or {}, limit_rules(algorithm))
  algorithm.source_roots = {}
  local sources = lists.join({ path .. "/kernel.c", path .. "/plan.c" }, algorithm.frames or {})
  for _, source in ipairs(sources) do
    algorithm.source_roots[source] = root_with(roots, source)
    if not algorithm.source_roots[source] then
      return nil, ("%s: it needs %s, which is missing"):format(folder, source)
    end
  end
  return algorithm
end

---@param roots string[]
---@param pack? boolean the first root is Kiln's, and the others may add no op
---@return table<string, kiln.Algorithm> by path
---@return string[] faults
function algorithms.load(roots, pack)
  -- An algorithm may require what it shares with the op's others.
  for _, root in ipairs(roots) do
    package.path = ("%s;%s/?.lua"):format(package.path, root)
  end
  local found, faults, ops = {}, {}, {}
  for index, root in ipairs(roots) do
    for _, file in ipairs(files.under(root)) do
      local path = ("/" .. file):match("^/?(.*)/algorithm%.lua$")
      if path then
        local algorithm, fault = load_one(roots, index, path)
        if algorithm and pack and index > 1 and not ops[algorithm.op] then
          local unknown = errors.unknown("op", algorithm.op, lists.sorted_keys(ops))
          fault = ("%s/%s: %s"):format(root, path, unknown)
        elseif algorithm then
          found[path], ops[algorithm.op] = algorithm, true
        end
        faults[#faults + 1] = fault
      end
    end
  end
  return found, faults
end

return algorithms
