local common = require("common.parameters")
local gpu = require("gemm.gpu.parameters")
local shared = require("gemm.parameters")
local types = require("kiln.types")

local m_n = { "m", "n" }

--- What one thread copies at a time, along the outer axis and along K.
---@param p table<string, any>
---@param side string
---@return integer, integer
local function slice_of(p, side)
  local vector = p[side .. "_vector"]
  if p[side .. "_vector_dim"] == "k" then
    return p[side .. "_shared_vector"], vector
  end
  return vector, 1
end

---@param side string
---@return kiln.Parameter
local function shared_vector(side)
  return {
    name = side .. "_shared_vector",
    kind = "integer",
    tag = side .. "s",
    default = function(p)
      return p[side .. "_vector_dim"] == "k" and 1 or p[side .. "_vector"]
    end,
    default_doc = "the load's width; 1 where that is along K",
    doc = ("Elements in one store of %s to shared memory, along %s."):format(
      side,
      gpu.outer[side]:upper()
    ),
  }
end

---@param side string
---@return kiln.Parameter
local function order(side)
  return {
    name = side .. "_order",
    kind = "choice",
    choices = { gpu.outer[side], "k" },
    tag = side .. "o",
    default = function(p)
      return p[side .. "_vector_dim"]
    end,
    default_doc = "the contiguous one",
    doc = ("The axis that the threads and their accesses go along first in %s."):format(side),
  }
end

---@param side string
---@return kiln.Parameter
local function copy_threads(side)
  local axes = { gpu.outer[side], "k" }
  return {
    name = side .. "_threads",
    kind = "tile",
    axes = axes,
    tag = side .. "t",
    default = function(p)
      local slice_outer, slice_k = slice_of(p, side)
      local outer, k = p.tile[axes[1]] // slice_outer, p.tile.k // slice_k
      if p[side .. "_order"] ~= "k" then
        return shared.tile_of(axes, gpu.arrange(p.block, outer, k, p.block))
      end
      -- Longer reads along K would make the transposing stores share too many banks.
      local lead = math.max(64 // (slice_k * shared.size(p)), 1)
      local deep, down = gpu.arrange(p.block, k, outer, lead)
      return shared.tile_of(axes, down, deep)
    end,
    default_doc = "as many as fit",
    doc = ("The threads that copy a tile of %s."):format(side),
  }
end

---@param p table<string, any>
---@param axis string
---@return integer
local function group_covers(p, axis)
  return p.lanes[axis] * p.thread_tile[axis]
end

---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  return 2 * p.tile.k * (p.tile.m + p.tile.n + 2 * p.padding) * shared.size(p)
end

return shared.tuned({
  doc = "Each thread sums a tile of d in its registers, from two buffers of shared memory.",
  runs_on = "gpu",
  kernels = { "run", "finish" },
  threads = gpu.threads,
  resident = gpu.resident_of,
  shared_bytes = shared_bytes,
  dynamic_shared = true,
  expects = function(p)
    local stores = not p.split and p.d_vector * types.bytes[p.d_type] == 16
    return { run = { loads = gpu.loads_wide(p), stores = stores } }
  end,
  parameters = {
    gpu.vector_dim("a"),
    gpu.vector_dim("b"),
    gpu.tile,
    gpu.block,
    {
      name = "thread_tile",
      kind = "tile",
      axes = { "m", "n", "k" },
      default = shared.tile_of({ "m", "n", "k" }, 4, 4, 1),
      tag = "s",
      doc = "A thread's contiguous sub-tile, and the depth that it reads at a time.",
    },
    {
      name = "lanes",
      kind = "tile",
      axes = m_n,
      default = shared.tile_of(m_n, 4, 8),
      tag = "l",
      doc = "The inner arrangement of threads: one group.",
    },
    {
      name = "groups",
      kind = "tile",
      axes = m_n,
      default = function(p)
        local m, n = group_covers(p, "m"), group_covers(p, "n")
        return gpu.squarest(p.block // (p.lanes.m * p.lanes.n), p.tile.m // m, p.tile.n // n, m, n)
      end,
      default_doc = "what makes a group's part most square",
      tag = "g",
      doc = "The outer arrangement: the block's groups.",
    },
    {
      name = "repeats",
      kind = "tile",
      axes = m_n,
      default = function(p)
        local m, n = p.groups.m * group_covers(p, "m"), p.groups.n * group_covers(p, "n")
        return shared.tile_of(m_n, p.tile.m // m, p.tile.n // n)
      end,
      default_doc = "what covers the tile",
      tag = "x",
      doc = "The sub-tiles of one thread.",
    },
    gpu.vector("a"),
    shared_vector("a"),
    order("a"),
    copy_threads("a"),
    gpu.vector("b"),
    shared_vector("b"),
    order("b"),
    copy_threads("b"),
    {
      name = "d_vector_dim",
      kind = "choice",
      choices = m_n,
      default = "n",
      tag = "d",
      doc = "The axis of the stores. With `m`, the instance computes the transposed product.",
    },
    {
      name = "d_vector",
      kind = "integer",
      default = function(p)
        return gpu.gcd(p.thread_tile[p.d_vector_dim], 4)
      end,
      default_doc = "up to 4",
      tag = "dv",
      doc = "Elements in one store, where d's alignment allows.",
    },
    {
      name = "exact",
      kind = "boolean",
      default = false,
      doc = "Take only sizes that the tile divides, and load without guards.",
    },
    gpu.split,
    gpu.resident,
    gpu.batch_axes,
    common.index,
    common.derived("padding", "integer", function(p)
      return 16 // shared.size(p)
    end),
    common.derived("shared_bytes", "integer", shared_bytes),
  },
  rules = {
    {
      name = "the groups of lanes are the block",
      holds = function(p)
        return p.groups.m * p.groups.n * p.lanes.m * p.lanes.n == p.block
      end,
    },
    {
      name = "the threads' repeated sub-tiles are the tile",
      holds = gpu.for_both(function(p, side)
        local axis = gpu.outer[side]
        return p.groups[axis] * group_covers(p, axis) * p.repeats[axis] == p.tile[axis]
      end),
    },
    {
      name = "the sub-tile's sides are powers of two, and its depth divides the tile's evenly",
      holds = function(p)
        return common.is_power_of_two(p.thread_tile.m)
          and common.is_power_of_two(p.thread_tile.n)
          and p.tile.k % (2 * p.thread_tile.k) == 0
      end,
    },
    gpu.accumulators_rule,
    {
      name = "each vector is a power of two, of at most 16 bytes",
      holds = gpu.for_both(function(p, side)
        return gpu.is_vector(p, p[side .. "_vector"])
          and gpu.is_vector(p, p[side .. "_shared_vector"])
      end),
    },
    {
      name = "each copy's threads are within the block, and their slices divide the tile",
      holds = gpu.for_both(function(p, side)
        local outer, k = slice_of(p, side)
        local threads = p[side .. "_threads"]
        return threads[1] * threads.k <= p.block
          and p.tile[gpu.outer[side]] % (threads[1] * outer) == 0
          and p.tile.k % (threads.k * k) == 0
          and outer % p[side .. "_shared_vector"] == 0
      end),
    },
    {
      name = "a step of each operand is a multiple of 16 bytes",
      holds = gpu.for_both(function(p, side)
        return p.tile[gpu.outer[side]] * p.tile.k * shared.size(p) % 16 == 0
      end),
    },
    {
      name = "d_vector divides the sub-tile, and is at most 8",
      holds = function(p)
        return p.thread_tile[p.d_vector_dim] % p.d_vector == 0 and p.d_vector <= 8
      end,
    },
  },
})
