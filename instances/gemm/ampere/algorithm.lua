local common = require("common.parameters")
local gpu = require("gemm.gpu.parameters")
local lists = require("kiln.lists")
local matrix = require("gemm.matrix.algorithm")
local shared = require("gemm.parameters")

--- The stages, or else 16 rows of accumulators from every warp.
---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  local stages = p.stages * (p.tile.m + p.tile.n) * p.tile.k * shared.size(p)
  return math.max(stages, p.waves.m * 16 * (p.tile.n + 8 * p.waves.n) * 4)
end

return shared.extended(matrix, {
  doc = "For `mma.sync`: `cp.async` spread among the MMAs, and a main loop with no branch.",
  kernels = { "run", "finish", "realign" },
  shared_bytes = shared_bytes,
  expects = function()
    return { run = { loads = true, matrix = true } }
  end,
  defines = function(p)
    -- The epilogue takes several vectors together, where its function leaves registers for that.
    local is_light = p.compute == "f32" and p.epilogue.cost <= 8
    local vectors = is_light and p.tile.n // (16 * p.waves.n) or 1
    return lists.join({ "AT_ONCE " .. vectors }, assert(matrix.defines)(p))
  end,
  parameters = {
    lanes = { common.derived("lanes", "integer", 32) },
    stages = {
      shared.changed(
        shared.parameter(matrix, "stages"),
        { default = 3, least = 3, doc = "Steps in shared memory." }
      ),
    },
    prefetch = {},
    batch_axes = { shared.two_batch_axes },
    index = { shared.changed(common.index, { derived = true, doc = "" }) },
    shared_bytes = { common.derived("shared_bytes", "integer", shared_bytes) },
  },
  rules = {
    ["the target's matrix cores take the type"] = {
      {
        name = "the target is NVIDIA's, and the type is f16, bf16, i8 or TF32",
        holds = function(p, target)
          local usual = not p.tf32 and (p.type == "f16" or p.type == "bf16" or p.type == "i8")
          return target.family == "nvidia" and (usual or p.tf32 and p.type == "f32")
        end,
      },
    },
    ["the lanes are the target's wave"] = {},
    ["the tile's sides and the waves are powers of two"] = {
      {
        name = "there are 2, 4, 8 or 16 waves",
        holds = function(p)
          return common.is_power_of_two(p.block) and p.block >= 64 and p.block <= 512
        end,
      },
    },
    ["a wave's part is whole MMAs of 16 x 16, with a byte along K for each lane"] = {
      {
        name = "a wave's part is whole MMAs of 16 x 16, and a step has 64 or 128 bytes along K",
        holds = function(p)
          local bytes = p.tile.k * shared.size(p)
          return p.tile.m % (16 * p.waves.m) == 0
            and p.tile.n % (16 * p.waves.n) == 0
            and (bytes == 64 or bytes == 128)
        end,
      },
    },
    ["prefetch needs two MMAs along a step"] = {
      {
        name = "every thread copies as many vectors of each operand",
        holds = gpu.for_both(function(p, side)
          return p.tile[gpu.outer[side]] * p.tile.k * shared.size(p) % (16 * p.block) == 0
        end),
      },
      {
        name = "an operand that is not contiguous along K has 16 bits, and a multiple of 64 rows",
        holds = gpu.for_both(function(p, side)
          local panels = shared.size(p) == 2 and p.tile[gpu.outer[side]] % 64 == 0
          return p[side .. "_vector_dim"] == "k" or panels
        end),
      },
    },
    [gpu.accumulators_rule.name] = {
      {
        name = "a thread has at most 192 accumulators",
        holds = function(p)
          return p.tile.m * p.tile.n <= 192 * p.block
        end,
      },
    },
    ["each vector is a power of two, of at most 16 bytes"] = {
      {
        name = "each vector has 16 bytes",
        holds = gpu.for_both(function(p, side)
          return p[side .. "_vector"] * shared.size(p) == 16
        end),
      },
    },
  },
})
