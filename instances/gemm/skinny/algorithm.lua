local common = require("common.parameters")
local gpu = require("gemm.gpu.parameters")
local shared = require("gemm.parameters")

--- A thread's part of b in one step.
---@param p table<string, any>
---@return table
local function patch(p)
  local along_k = p.b_vector_dim == "k"
  return shared.tile_of(
    { "n", "k" },
    along_k and p.loads or p.b_vector,
    along_k and p.b_vector or p.loads
  )
end

---@param p table<string, any>
---@return integer
local function threads_k(p)
  return p.block // math.max(p.tile.n // p.patch.n, 1)
end

--- Two steps of a, or else the accumulators of a few rows from every thread.
---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  local staged = 2 * p.tile.m * p.step
  return math.max(staged, p.reduced_rows * p.block * p.patch.n) * gpu.accumulator_bytes(p)
end

return shared.tuned({
  doc = "For M or N up to 16. The long operand, which it calls b, streams straight into registers.",
  runs_on = "gpu",
  kernels = { "run", "finish" },
  threads = gpu.threads,
  resident = gpu.resident_of,
  shared_bytes = shared_bytes,
  dynamic_shared = true,
  expects = function(p)
    return { run = { loads = gpu.loads_wide(p) } }
  end,
  parameters = {
    gpu.fixed_choice("a_vector_dim", { "m", "k", "none" }, "none"),
    gpu.vector_dim("b"),
    {
      name = "tile",
      kind = "tile",
      axes = { "m", "n" },
      headline = true,
      tag = "t",
      doc = "The most that the short side may be, and a block's part of the long one.",
    },
    gpu.block,
    gpu.vector("b"),
    {
      name = "loads",
      kind = "integer",
      default = 4,
      most = 16,
      tag = "l",
      doc = "A thread's loads of b in one step.",
    },
    gpu.split,
    gpu.resident,
    gpu.batch_axes,
    gpu.d_vector_dim,
    common.derived("d_vector", "integer", 1),
    common.index,
    {
      name = "patch",
      kind = "tile",
      axes = { "n", "k" },
      default = patch,
      derived = true,
      doc = "",
    },
    common.derived("step", "integer", function(p)
      return threads_k(p) * p.patch.k
    end),
    common.derived("reduced_rows", "integer", function(p)
      return gpu.gcd(p.tile.m, 4)
    end),
    common.derived("shared_bytes", "integer", shared_bytes),
  },
  rules = {
    {
      name = "the tile's sides, the block and the loads are powers of two, and M is at most 16",
      holds = function(p)
        return common.is_power_of_two(p.tile.m * p.tile.n * p.block * p.loads) and p.tile.m <= 16
      end,
    },
    {
      name = "the vector is a power of two, of at most 16 bytes",
      holds = function(p)
        return gpu.is_vector(p, p.b_vector)
      end,
    },
    {
      name = "the tile is from one thread's patch to the whole block's wide",
      holds = function(p)
        return p.tile.n >= p.patch.n and p.tile.n <= p.patch.n * p.block
      end,
    },
    {
      name = "a thread has at most 512 bytes of accumulators, and stages at most 16 elements of a",
      holds = function(p)
        local bytes = p.tile.m * p.patch.n * gpu.accumulator_bytes(p)
        return bytes <= 512 and p.tile.m * p.step <= 16 * p.block
      end,
    },
  },
})
