local common = require("common.parameters")
local gpu = require("gemm.gpu.parameters")
local matrix = require("gemm.matrix.algorithm")
local shared = require("gemm.parameters")

local ROW_BYTES = 128

--- A side's rows in a stage: enough that every thread has the same loads. Where it is transposed,
--- those are a power of two that fills a word, of whole lines of the cache.
---@param p table<string, any>
---@param side string
---@return integer
local function rows_of(p, side)
  local length, each = p.tile[gpu.outer[side]], p.waves.m * p.waves.n * p.lanes // 8
  if p[side .. "_vector_dim"] == "k" then
    return (length + each - 1) // each * each
  end
  local rows = math.max(4 * each, ROW_BYTES) // shared.size(p)
  while rows < length do
    rows = 2 * rows
  end
  return rows
end

--- The stages, or else 16 rows of accumulators from every wave.
---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  local stages = (p.direct and 2 or 1) * (rows_of(p, "a") + rows_of(p, "b")) * ROW_BYTES
  return math.max(stages, p.waves.m * 16 * p.tile.n * 4)
end

---@param side string
---@return kiln.Parameter[]
local function loads_of(side)
  return {
    gpu.vector(side),
    common.derived(side .. "_rows", "integer", function(p)
      return rows_of(p, side)
    end),
  }
end

--- The instructions that a step needs beside its MMAs, with room for waits and scalar arithmetic.
---@param p table<string, any>
---@param target kiln.Target
---@return integer
local function step_budget(p, target)
  local fragments = (p.tile.m // p.waves.m + p.tile.n // p.waves.n) // 16 * ROW_BYTES // p.lanes
  local count = 30 + fragments * (target.matrix == "rdna3" and 2 or 1) * 3 // 2
  -- A tile that fills the registers has some values moved to the accumulators' and back.
  local is_full = p.tile.m * p.tile.n > 192 * p.block
  count = count + (is_full and 25 or 0)
  for _, side in ipairs({ "a", "b" }) do
    local loads = rows_of(p, side) * 8 // p.block
    local transposing = (shared.size(p) == 1 and 26 or 4) * loads + 12 + (is_full and 110 or 0)
    count = count + 3 * loads + (p[side .. "_vector_dim"] == "k" and 0 or transposing)
  end
  -- RDNA has instructions that tell it of dependences.
  return target.wave == 32 and count * 5 // 4 or count
end

return shared.extended(matrix, {
  doc = "For AMD's matrix cores: buffer loads two steps ahead, and a main loop with no branch.",
  kernels = { "run", "finish", "realign" },
  shared_bytes = shared_bytes,
  -- With this order of allocation, the largest tiles move fewer accumulators about.
  amd_flags = "-mllvm -greedy-reverse-local-assignment",
  expects = function(p, target)
    local loop = { others = step_budget(p, target), scalar_loads = 0, branches = 0 }
    loop.full_waits = p.direct and 1 or 0
    local imitated = p.direct and target.matrix ~= "cdna4"
    return { run = { loads = true, matrix = true, loop = not imitated and loop or nil } }
  end,
  parameters = {
    tf32 = { common.derived("tf32", "boolean", false) },
    stages = { common.derived("stages", "integer", 2) },
    prefetch = {
      {
        name = "direct",
        kind = "boolean",
        default = false,
        doc = "Copy straight into two stages of LDS. Only CDNA 4 does that without registers.",
      },
    },
    a_vector = loads_of("a"),
    b_vector = loads_of("b"),
    batch_axes = { shared.two_batch_axes },
    index = { shared.changed(common.index, { derived = true, doc = "" }) },
    shared_bytes = { common.derived("shared_bytes", "integer", shared_bytes) },
  },
  rules = {
    ["the target's matrix cores take the type"] = {
      {
        name = "the target has AMD's matrix cores, and the type is f16, bf16 or i8",
        holds = function(p, target)
          local usual = p.type == "f16" or p.type == "bf16" or p.type == "i8"
          return target.family == "amd" and target.matrix ~= nil and usual
        end,
      },
    },
    ["the tile's sides and the waves are powers of two"] = {
      {
        name = "the waves are a power of two",
        holds = function(p)
          return common.is_power_of_two(p.block) and p.block >= 64
        end,
      },
    },
    ["a wave's part is whole MMAs of 16 x 16, with a byte along K for each lane"] = {
      {
        name = "a wave's part is whole MMAs of 16 x 16, and a step has 128 bytes along K",
        holds = function(p)
          return p.tile.m % (16 * p.waves.m) == 0
            and p.tile.n % (16 * p.waves.n) == 0
            and p.tile.k * shared.size(p) == ROW_BYTES
        end,
      },
    },
    ["prefetch needs two MMAs along a step"] = {
      {
        name = "direct copies need CDNA, and both operands contiguous along K",
        holds = function(p, target)
          local along_k = p.a_vector_dim == "k" and p.b_vector_dim == "k"
          return not p.direct or target.wave == 64 and along_k
        end,
      },
    },
    [gpu.accumulators_rule.name] = {
      {
        name = "a thread has at most 256 accumulators on CDNA, and 128 on RDNA",
        holds = function(p)
          return p.tile.m * p.tile.n <= 4 * p.lanes * p.block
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
