-- BatchNorm's GPU algorithms, for each op.
local common = require("common.parameters")
local lists = require("kiln.lists")
local shared = require("batchnorm.parameters")
local types = require("kiln.types")

local definitions = {}

---@param p table<string, any>
---@return integer
local function along_vector(p)
  return p.slice[p.vector_dim == "m" and 1 or 2]
end

---@param name string
---@param derived? boolean
---@return kiln.Parameter
local function vector_of(name, derived)
  return {
    name = name .. "_vector",
    kind = "integer",
    tag = name .. "v",
    default = shared.like("vector"),
    default_doc = "`vector`",
    derived = derived,
    doc = ("The same for %s alone."):format(name),
  }
end

---@param op kiln.BatchnormOp
---@param general boolean
---@return kiln.Parameter[]
local function tiling(op, general)
  local result = shared.result(op)
  return {
    {
      name = "threads",
      kind = "tile",
      axes = { "m", "k" },
      default = general and { 8, 32 } or nil,
      headline = true,
      tag = "t",
      doc = "Threads along M and K. Their ids run along the vector axis first.",
    },
    {
      name = "slice",
      kind = "tile",
      axes = { "m", "k" },
      default = general and { 1, 1 } or nil,
      headline = true,
      tag = "s",
      doc = "Elements along M and K that a thread holds at a time.",
    },
    {
      name = "block",
      kind = "integer",
      tag = "b",
      default = function(p)
        return p.threads[1] * p.threads[2]
      end,
      default_doc = "the threads' product",
      doc = "Threads in a block.",
    },
    shared.vector_dim("v", general and "m" or nil),
    {
      name = "vector",
      kind = "integer",
      headline = true,
      joined = true,
      default = function(p)
        return math.min(math.floor(16 / shared.widest(p)), along_vector(p))
      end,
      default_doc = "16 bytes of the widest type, or the slice",
      doc = "Elements in one load or store of an M × K tensor.",
    },
    vector_of("x"),
    vector_of("dy", op ~= "bwd"),
    vector_of(result),
    common.derived("result_vector", "integer", shared.like(result .. "_vector")),
    common.derived("chunk", "integer", function(p)
      return math.max(p.x_vector, p.result_vector, op == "bwd" and p.dy_vector or 1)
    end),
    {
      name = "channel_vector",
      kind = "integer",
      tag = "cv",
      default = 1,
      doc = "Elements in one load of a per-channel tensor.",
    },
    {
      name = "ragged",
      kind = "boolean",
      default = false,
      doc = "Vectors along K stay aligned in memory, and are masked at the ends of each "
        .. "plane. It suits odd planes that are too large to fold.",
    },
    {
      name = "folded",
      kind = "boolean",
      default = false,
      doc = "For channels first with small planes, such as 7×7: vectors along M run through "
        .. "the planes of neighbouring channels. `threads` is then the channels in a tile × "
        .. "the threads for each.",
    },

    {
      name = "rank",
      kind = "integer",
      tag = "r",
      most = 4,
      default = function(p)
        return p.vector_dim == "m" and 1 or 2
      end,
      default_doc = "1 along M, 2 along K",
      doc = "The most reduced axes that the problem may have after merging.",
    },
    {
      name = "kept_rank",
      kind = "integer",
      tag = "kr",
      most = 2,
      default = 1,
      doc = "The same for the kept axes.",
    },
    general and setmetatable({ default = "64" }, { __index = common.index }) or common.index,
  }
end

--- The bytes of the tables through which gpu/reduce.h passes values between threads.
---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  local channels = p.threads[1] * p.slice[1]
  local staged = (channels + (channels >= 32 and not p.folded and 4 or 0)) * p.threads[2]
  local by_wave = 5 * math.ceil(p.block / 32)
  return (staged + 2 * channels + by_wave) * types.bytes[p.acc_type]
end

---@param p table<string, any>
---@return kiln.Expected
local function expects(p)
  local reads = { loads = p.x_vector * types.bytes[p.x_type] == 16 }
  local stores = p.result_vector * types.bytes[p.result_type] == 16
  local writes = { loads = reads.loads, stores = stores }
  return { measure = reads, sum = reads, finish = writes, run = writes }
end

---@type kiln.Rule[]
local rules = {
  shared.function_rule,
  shared.type_rule,
  {
    name = "the threads fill the block",
    holds = function(p)
      return p.block == p.threads[1] * p.threads[2]
    end,
  },
  {
    name = "the threads along K are a power of two, which the slice along M divides",
    holds = function(p)
      return common.is_power_of_two(p.threads[2]) and p.threads[2] % p.slice[1] == 0
    end,
  },
  {
    name = "the slice has at most 256 elements",
    holds = function(p)
      return p.slice[1] * p.slice[2] <= 256
    end,
  },
  {
    name = "each vector is a power of two, of at most 16 bytes",
    holds = function(p)
      local widths = {
        x = p.x_vector,
        result = p.result_vector,
        dy = p.backward and p.dy_vector or 1,
        scale = p.channel_vector,
        grad = p.backward and p.channel_vector or 1,
        stat = p.channel_vector,
      }
      for name, width in pairs(widths) do
        if not common.is_power_of_two(width) or width * types.bytes[p[name .. "_type"]] > 16 then
          return false
        end
      end
      return true
    end,
  },
  {
    name = "each vector divides the slice",
    holds = function(p)
      return along_vector(p) % p.chunk == 0
    end,
  },
  {
    name = "channel_vector divides the widest vector along M",
    holds = function(p)
      return (p.vector_dim == "m" and p.chunk or 1) % p.channel_vector == 0
    end,
  },
  {
    name = "ragged vectors run along K, and are wider than 1",
    holds = function(p)
      return not p.ragged or p.vector_dim == "k" and p.chunk > 1
    end,
  },
  {
    name = "folded, one vector is the slice along M, and the kept axes and the channels' "
      .. "vectors are single",
    holds = function(p)
      return not p.folded
        or p.vector_dim == "m"
          and p.chunk == p.slice[1]
          and p.kept_rank == 1
          and p.channel_vector == 1
    end,
  },
  {
    name = "the block's tables fit in 48 KiB",
    holds = function(p)
      return shared_bytes(p) <= 48 * 1024
    end,
  },
}

---@class kiln.BatchnormAlgorithm
---@field doc string
---@field kernel_file? string
---@field plan_file? string
---@field kernels string[]
---@field general? boolean
---@field per_unit? integer

---@param op kiln.BatchnormOp
---@param about kiln.BatchnormAlgorithm
---@return kiln.Definition
function definitions.of(op, about)
  local general = about.general or false
  ---@type kiln.Parameter
  local per_unit = {
    name = "per_unit",
    kind = "integer",
    tag = "u",
    most = 64,
    default = about.per_unit or 0,
    derived = not about.per_unit,
    doc = "K is split until each multiprocessor has about this many blocks.",
  }
  return {
    doc = about.doc,
    runs_on = "gpu",
    general = general,
    kernel_file = about.kernel_file,
    plan_file = about.plan_file,
    kernels = about.kernels,
    parameters = shared.parameters(
      op,
      "gpu",
      general,
      lists.join(tiling(op, general), { per_unit })
    ),
    rules = general and { shared.function_rule } or rules,
    threads = shared.like("block"),
    shared_bytes = shared_bytes,
    expects = not general and expects or nil,
  }
end

return definitions
