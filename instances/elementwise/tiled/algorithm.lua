local common = require("common.parameters")
local shared = require("elementwise.parameters")
local types = require("kiln.types")

---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  local bytes = 0
  for input = 1, #p.fn.inputs do
    bytes = bytes + p.tile.a * p.tile.b * types.bytes[p.type[input]]
  end
  return bytes
end

---@type kiln.Definition
return {
  doc = "Transposes through shared memory, so that reads and writes are both wide. Side A is "
    .. "contiguous in the transposed inputs, and side B in the outputs.",
  runs_on = "gpu",
  kernels = { "run" },
  threads = shared.threads,
  shared_bytes = shared_bytes,
  expects = shared.expects,
  parameters = {
    shared.fn,
    shared.type,
    shared.block,
    {
      name = "tile",
      kind = "tile",
      axes = { "a", "b" },
      default = { 64, 64, a = 64, b = 64 },
      headline = true,
      tag = "t",
      doc = "A block's elements, A x B.",
    },
    shared.vector,
    {
      name = "fold",
      kind = "integer",
      default = 4,
      most = 4,
      tag = "f",
      doc = "The most axes that may be folded into one side, to fill tiles when axes are short.",
    },
    common.index,
    shared.compute,
    {
      name = "chunk",
      kind = "integer",
      derived = true,
      default = function(p)
        return math.max(table.unpack(p.vector, #p.fn.inputs + 1))
      end,
      doc = "Consecutive elements of one thread, along B.",
    },
    {
      name = "staged_bytes",
      kind = "integer",
      derived = true,
      default = shared_bytes,
      doc = "Shared memory for a tile of each input.",
    },
  },
  rules = {
    shared.vector_rule,
    {
      name = "the block and the tile's sides are powers of two",
      holds = function(p)
        return common.is_power_of_two(p.block * p.tile.a * p.tile.b)
      end,
    },
    {
      name = "each side holds a vector, and each thread gets from one vector to 64 elements",
      holds = function(p)
        local vector = math.max(table.unpack(p.vector))
        local each = p.tile.a * p.tile.b // p.block
        return math.min(p.tile.a, p.tile.b, each) >= math.max(vector, 4) and each <= 64
      end,
    },
    {
      name = "the staged tiles take at most 48 KiB",
      holds = function(p)
        return p.staged_bytes <= 48 * 1024
      end,
    },
  },
}
