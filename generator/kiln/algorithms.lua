-- Finds the algorithms: every FAMILY/NAME/algorithm.lua under the given folders, once for each op
-- that it serves.
local errors = require("kiln.errors")
local families = require("kiln.families")
local files = require("kiln.files")
local lists = require("kiln.lists")
local read_definition = require("kiln.definition")

local algorithms = {}

---@class kiln.Algorithm: kiln.Definition
---@field path string "conv_fwd/matrix", as specs name it
---@field kernel_file string
---@field plan_file string
---@field op string
---@field tensor_names table<string, string> the op's own name for a tensor that keys name
---@field name string
---@field symbol string "conv_fwd_matrix"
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
---@param folder string "conv/matrix"
---@param op string
---@return kiln.Algorithm? algorithm none if it does not serve the op
---@return string? fault
local function load_for(roots, index, folder, op)
  local where, name = roots[index] .. "/" .. folder, folder:match("/(.*)")
  local definition, fault = read_definition(where .. "/algorithm.lua", op)
  if not definition then
    return nil, fault
  end
  local algorithm = definition --[[@as kiln.Algorithm]]
  algorithm.op, algorithm.name, algorithm.root = op, name, index
  algorithm.path, algorithm.symbol = op .. "/" .. name, op .. "_" .. name
  algorithm.kernel_file = algorithm.kernel_file or folder .. "/kernel.c"
  algorithm.plan_file = algorithm.plan_file or folder .. "/plan.c"
  algorithm.rules = lists.join(algorithm.rules or {}, limit_rules(algorithm))
  algorithm.source_roots = {}
  local frames = lists.map(algorithm.frames or {}, function(frame)
    return type(frame) == "string" and frame or frame.file
  end)
  local sources = lists.join({ algorithm.kernel_file, algorithm.plan_file }, frames)
  for _, source in ipairs(sources) do
    algorithm.source_roots[source] = root_with(roots, source)
    if not algorithm.source_roots[source] then
      return nil, ("%s: it needs %s, which is missing"):format(where, source)
    end
  end
  return algorithm
end

--- Adds one folder's algorithm to `found`, for each op that it serves.
---@param roots string[]
---@param index integer
---@param folder string
---@param served table<string, string[]>
---@param found table<string, kiln.Algorithm>
---@return string? fault
local function load_folder(roots, index, folder, served, found)
  local where, head = roots[index] .. "/" .. folder, folder:match("^(%l[%w_]*)/%l[%w_]*$")
  local taken = "%s: there is already an algorithm %s: rename the folder"
  if not head then
    return where .. ": an algorithm's folder is OP/NAME, in letters, digits and _"
  elseif not served[head] then
    local unknown = errors.unknown("op", head, lists.sorted_keys(served))
    return ("%s: %s. A new op needs %s/op/ops.lua"):format(where, unknown, head)
  elseif root_with(roots, folder .. "/algorithm.lua") ~= index then
    return taken:format(where, folder)
  end
  for _, op in ipairs(served[head]) do
    local algorithm, fault = load_for(roots, index, folder, op)
    if fault then
      return fault
    elseif algorithm and found[algorithm.path] then
      return taken:format(where, algorithm.path)
    elseif algorithm then
      found[algorithm.path] = algorithm
    end
  end
  return nil
end

---@param roots string[]
---@param known table<string, kiln.Family>
---@return table<string, kiln.Algorithm> by path
---@return string[] faults
function algorithms.load(roots, known)
  -- An algorithm may require what it shares with the op's others.
  for _, root in ipairs(roots) do
    package.path = ("%s;%s/?.lua"):format(package.path, root)
  end
  local found, faults, served = {}, {}, families.ops_by_folder(known)
  for index, root in ipairs(roots) do
    for _, file in ipairs(files.under(root)) do
      local folder = ("/" .. file):match("^/?(.*)/algorithm%.lua$")
      faults[#faults + 1] = folder and load_folder(roots, index, folder, served, found)
    end
  end
  local tensor_names = families.tensor_names(known)
  for _, algorithm in pairs(found) do
    algorithm.tensor_names = tensor_names[algorithm.op]
  end
  return found, faults
end

return algorithms
