-- Finds the algorithms: every OP/NAME/algorithm.lua under the given folders.
local files = require("kiln.files")
local lists = require("kiln.lists")

local algorithms = {}

---@class kiln.Rule
---@field name string what must hold; dropped combinations are counted by it
---@field holds fun(p: table<string, any>, target: kiln.Build): boolean

--- What an algorithm.lua returns.
---@class kiln.Definition
---@field doc string
---@field runs_on "gpu"|"cpu"
---@field general? boolean takes every problem: never filtered out, and built for every function
---@field kernels string[] the entry points of kernel.c
---@field frames? string[] CPU sources that its instances share, compiled once for each level
---@field parameters kiln.Parameter[] in the order in which names show them
---@field rules? kiln.Rule[]
---@field threads? fun(p: table<string, any>): integer a GPU block's
---@field shared_bytes? fun(p: table<string, any>): integer a GPU block's
---@field dynamic_shared? boolean the launch asks for those bytes; the image does not hold them
---@field expects? fun(p: table<string, any>): kiln.Expected what the audit looks for, by kernel
---@field resident? fun(p: table<string, any>): integer blocks whose registers must fit one unit
---@field amd_flags? string more for clang, on AMD's targets
---@field defines? fun(p: table<string, any>): string[] macros that C cannot derive: "NAME body"

---@class kiln.Algorithm: kiln.Definition
---@field path string "elementwise/stream", as specs name it
---@field op string
---@field name string
---@field symbol string "elementwise_stream"
---@field root integer which of the folders holds it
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
---@return table<string, kiln.Algorithm> by path
function algorithms.load(roots)
  -- An algorithm may require what it shares with the op's others.
  for _, root in ipairs(roots) do
    package.path = ("%s;%s/?.lua"):format(package.path, root)
  end
  local found = {}
  for index, root in ipairs(roots) do
    for _, file in ipairs(files.under(root)) do
      local op, name = file:match("^([%l][%w_]*)/([%l][%w_]*)/algorithm%.lua$")
      if op then
        local algorithm = dofile(root .. "/" .. file)
        algorithm.op, algorithm.name, algorithm.root = op, name, index
        algorithm.path, algorithm.symbol = op .. "/" .. name, op .. "_" .. name
        algorithm.rules = lists.join(algorithm.rules or {}, limit_rules(algorithm))
        found[algorithm.path] = algorithm
      end
    end
  end
  return found
end

return algorithms
