local common = require("common.parameters")
local gpu = require("gemm.gpu.parameters")
local shared = require("gemm.parameters")
local types = require("kiln.types")

-- An SM's shared memory, of which each block costs 1024 bytes more than it asks for.
local UNIT_BYTES, BARRIER_BYTES, MOST_STAGES = 233472, 256, 16

--- The scales that a row of weights has in a stage.
---@param p table<string, any>
---@return integer
local function groups_of(p)
  return p.group == 0 and 0 or math.max(p.tile.k // p.group, 1)
end

--- How many a lane loads together: the most that divide its share, and fit its registers.
---@param p table<string, any>
---@return integer
local function scale_loads(p)
  local share = math.max(p.tile.m * groups_of(p) // 32, 1)
  local count = math.min((p.rebalanced and p.mma == "wgmma" or p.resident > 1) and 8 or 16, share)
  while share % count ~= 0 do
    count = count - 1
  end
  return count
end

---@param p table<string, any>
---@return integer
local function stage_bytes(p)
  return p.tile.m * (p.tile.k * p.weight_bits // 8 + groups_of(p) * p.entry_bytes)
    + p.tile.n * p.tile.k * 2
end

---@param p table<string, any>
---@return integer
local function other_bytes(p)
  return 4 * p.consumers * p.warp_bytes + BARRIER_BYTES
end

---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  return p.stages * stage_bytes(p) + other_bytes(p)
end

--- A consumer thread's accumulators, its two slices of fragments, and its words and scales.
---@param p table<string, any>
---@return integer
local function registers_of(p)
  if p.mma == "sync" then
    return (p.tile.m // (16 * p.consumers) + 5) * p.tile.n // 2
  end
  return p.tile.m // (64 * p.consumers) * (p.tile.n // 2 + p.slice // 2 + 8)
end

---@type kiln.Definition
return {
  doc = "Weights of 4 or 8 bits under 16-bit activations. TMA loads them as they are, and they are "
    .. "widened in the registers that `wgmma` reads. Here M counts the weights' columns, and N the "
    .. "activations' rows.",
  runs_on = "gpu",
  takes_nibbles = true,
  kernels = { "run", "finish", "permute" },
  threads = gpu.threads,
  resident = gpu.resident_of,
  shared_bytes = shared_bytes,
  dynamic_shared = true,
  expects = function()
    return { run = { loads = true, matrix = true } }
  end,
  defines = function()
    return { "KILN_INDEX_BITS 32" }
  end,
  parameters = {
    shared.epilogue,
    { name = "type", kind = "type", headline = true, doc = "The activations' type." },
    { name = "weight_type", kind = "type", headline = true, doc = "The weights' type." },
    shared.scaled_d_type,
    common.derived("sum_type", "type", "f32"),
    common.derived("compute", "type", "f32"),
    gpu.tile,
    {
      name = "group",
      kind = "integer",
      default = 0,
      least = 0,
      most = 256,
      tag = "g",
      doc = "The weights along K that it gives one scale and one zero. A problem's blocks are "
        .. "multiples of it. With 0, it takes scales by tensor or column, and rounds no weight.",
    },
    {
      name = "mma",
      kind = "choice",
      choices = { "wgmma", "sync" },
      default = function(p)
        return p.tile.n <= 16 and "sync" or "wgmma"
      end,
      default_doc = "`sync` where N is up to 16",
      doc = "`wgmma` scales the weights, and needs a launch that reorders the activations. "
        .. "`sync` is `mma.sync`, and scales each group's sums.",
    },
    {
      name = "consumers",
      kind = "integer",
      default = function(p)
        return p.mma == "sync" and 2 or math.min(p.tile.m // 64, p.tile.n > 64 and 2 or 4)
      end,
      default_doc = "2 with `sync`; else one for each 64 of M, but at most 2 where N passes 64",
      most = 4,
      tag = "w",
      doc = "The warpgroups that divide the tile's M.",
    },
    {
      name = "slice",
      kind = "integer",
      default = function(p)
        return p.tile.k > 64 and p.tile.n <= 32 and 64 or 32
      end,
      default_doc = "64 where N is up to 32, or else 32",
      tag = "l",
      doc = "The terms that are widened together.",
    },
    gpu.split,
    gpu.resident,
    gpu.fixed_choice("groups", { "none", "n" }, "none"),
    shared.two_batch_axes,
    gpu.fixed_choice("a_vector_dim", { "m", "k" }, "k"),
    gpu.fixed_choice("b_vector_dim", { "n", "k" }, "k"),
    gpu.fixed_choice("d_vector_dim", { "m", "n" }, "m"),
    common.derived("d_vector", "integer", 8),
    common.derived("weight_bits", "integer", function(p)
      return types.bits[p.weight_type]
    end),
    common.derived("entry_bytes", "integer", function(p)
      return types.is_integer(p.weight_type) and 8 or 4
    end),
    -- 16 padded columns; or 16 rows' partial sums from each of four warps.
    common.derived("warp_bytes", "integer", function(p)
      return p.mma == "sync" and 256 * p.tile.n or 1280
    end),
    {
      name = "stages",
      kind = "integer",
      default = function(p)
        local room = UNIT_BYTES // p.resident - 1024 - other_bytes(p)
        return math.min(room // stage_bytes(p), MOST_STAGES)
      end,
      default_doc = "as many as fit",
      least = 3,
      most = MOST_STAGES,
      tag = "s",
      doc = "Steps in shared memory.",
    },
    common.derived("rebalanced", "boolean", function(p)
      local most = p.mma == "sync" and p.group > 0 and 60 or 120
      return p.consumers == 2 and p.resident == 1 and registers_of(p) > most
    end),
    common.derived("producer_registers", "integer", function(p)
      return p.mma == "sync" and 88 or 72
    end),
    common.derived("consumer_registers", "integer", function(p)
      return (504 - p.producer_registers) // 2
    end),
    common.derived("scale_loads", "integer", scale_loads),
    common.derived("block", "integer", function(p)
      return 128 * p.consumers + ((p.rebalanced or p.group > 0) and 128 or 32)
    end),
    common.derived("shared_bytes", "integer", shared_bytes),
  },
  rules = {
    shared.epilogue_rule,
    shared.float_result_rule,
    {
      name = "the target has Hopper's matrix cores",
      holds = function(_, target)
        return target.matrix == "hopper"
      end,
    },
    {
      name = "the weights have 4 or 8 bits, which the activations' f16 or bf16 holds",
      holds = function(p)
        return shared.widens(p.weight_type, p.type)
      end,
    },
    {
      name = "M is at most 256, and a multiple of 64 for each consumer, or with `sync` of 16",
      holds = function(p)
        local rows = (p.mma == "sync" and 16 or 64) * p.consumers
        return rows > 0 and p.tile.m % rows + p.tile.m % 32 == 0 and p.tile.m <= 256
      end,
    },
    {
      name = "the tile's N is 8, or a multiple of 16 up to 256",
      holds = function(p)
        return p.tile.n == 8 or p.tile.n % 16 == 0 and p.tile.n <= 256
      end,
    },
    {
      name = "a step has 64 terms or more, in 32, 64 or 128 bytes, and an even number of slices",
      holds = function(p)
        local bytes = p.tile.k * p.weight_bits // 8
        local slices = p.slice % 16 == 0 and p.tile.k % (2 * p.slice) == 0
        return p.tile.k >= 64 and common.is_power_of_two(p.tile.k) and bytes <= 128 and slices
      end,
    },
    {
      name = "with `sync`, N is at most 16 and a step has 128 bytes",
      holds = function(p)
        return p.mma == "wgmma" or p.tile.n <= 16 and p.tile.k * p.weight_bits == 1024
      end,
    },
    {
      name = "a group is 0, or a power of two from 32 on",
      holds = function(p)
        return p.group == 0 or p.group >= 32 and common.is_power_of_two(p.group)
      end,
    },
    {
      name = "the accumulators fit the registers, and 3 stages fit shared memory",
      holds = function(p)
        local warps = (p.resident * p.block // 32 + 3) // 4
        local most = p.rebalanced and p.consumer_registers or math.min(64 // warps * 8, 255)
        return registers_of(p) + 24 <= most and p.stages >= 3
      end,
    },
  },
}
