local common = require("common.parameters")
local lists = require("kiln.lists")
local shared = require("attention.parameters")

-- All that a block may have, less what `finish` declares; and what barriers and work items take.
local SHARED_BYTES, OTHER_BYTES, MOST_STAGES = 232320, 1024, 4

---@param width integer
---@param rows integer
---@return integer
local function tile_bytes(width, rows)
  return (width + 63) // 64 * rows * 128
end

--- What is left for the columns.
---@param p table<string, any>
---@return integer
local function room_of(p)
  local rows = tile_bytes(p.head.k, p.tile.m) + (p.backward and tile_bytes(p.head.v, p.tile.m) or 0)
  return SHARED_BYTES - OTHER_BYTES - p.row_stages * rows
end

---@param p table<string, any>
---@param stages integer[]
---@param n integer
---@param by_key boolean then each stage has its queries' statistics too
---@return boolean
local function fits(p, stages, n, by_key)
  local first = tile_bytes(p.head.k, n) + (by_key and 8 * n or 0)
  return stages[1] * first + stages[2] * tile_bytes(p.head.v, n) <= room_of(p)
end

---@param name string
---@param axes string[]
---@param tile string the parameter that has its step
---@return kiln.Parameter
local function stages_of(name, axes, tile)
  return {
    name = name,
    kind = "tile",
    axes = axes,
    tag = tile == "tile" and "s" or "ks",
    default = function(p)
      local count, by_key = 2 * MOST_STAGES, tile ~= "tile"
      while count > 2 and not fits(p, { (count + 1) // 2, count // 2 }, p[tile].n, by_key) do
        count = count - 1
      end
      return shared.pair(axes, (count + 1) // 2, count // 2)
    end,
    default_doc = "as many as fit, up to 4",
    doc = ("Steps of %s and of %s in shared memory."):format(axes[1], axes[2]),
  }
end

---@param backward boolean
---@return kiln.Parameter[]
local function parameters_of(backward)
  return lists.join(shared.for_matrix_cores(backward), {
    {
      name = "cluster",
      kind = "integer",
      default = 1,
      most = 2,
      tag = "c",
      doc = "Blocks with a tile each, which step through the same columns and multicast them.",
    },
    shared.registers(false),
    shared.key_registers(backward),
    {
      name = "row_stages",
      kind = "integer",
      default = 1,
      most = 2,
      tag = "q",
      doc = "Work items whose rows are in shared memory. A second one helps short sequences.",
    },
    stages_of("stages", { "k", "v" }, "tile"),
    shared.for_backward(backward, stages_of("key_stages", { "q", "dout" }, "key_tile")),
    {
      name = "pingpong",
      kind = "boolean",
      derived = backward,
      default = true,
      doc = "The warpgroups take turns to start their products.",
    },
    common.derived("producer_registers", "integer", function(p)
      return p.tile.m == 192 and 32 or p.cluster > 1 and 56 or 40
    end),
    common.derived("consumer_registers", "integer", function(p)
      return p.tile.m == 192 and 160 or p.cluster > 1 and 224 or 232
    end),
    common.derived("shared_bytes", "integer", SHARED_BYTES),
  })
end

---@type kiln.Rule[]
local rules = {
  {
    name = "the target has Hopper's matrix cores",
    holds = function(_, target)
      return target.matrix == "hopper"
    end,
  },
  {
    name = "both tiles have 128 rows, or both 192 without a cluster",
    holds = function(p)
      return p.tile.m == p.key_tile.m and (p.tile.m == 128 or p.tile.m == 192 and p.cluster == 1)
    end,
  },
  {
    name = "2 to 4 stages of each tensor fit shared memory",
    holds = function(p)
      local all = { p.stages[1], p.stages[2], table.unpack(p.backward and p.key_stages or {}) }
      return math.min(table.unpack(all)) >= 2
        and math.max(table.unpack(all)) <= MOST_STAGES
        and fits(p, p.stages, p.tile.n, false)
        and (not p.backward or fits(p, p.key_stages, p.key_tile.n, true))
    end,
  },
}

---@param op string
---@return kiln.Definition
return function(op)
  local backward = shared.is_backward(op)
  local kernels, expects = shared.kernels(backward)
  return {
    doc = "Persistent blocks in which one warp feeds rings of stages by TMA, and warpgroups "
      .. "multiply by `wgmma`. One's exponentials run beside another's products.",
    runs_on = "gpu",
    kernel_file = shared.kernel_file("hopper", backward),
    kernels = lists.join(kernels, backward and {} or { "reset" }),
    expects = expects,
    parameters = parameters_of(backward),
    rules = lists.join(shared.matrix_core_rules, rules),
    threads = function(p)
      return 2 * p.tile.m + 128
    end,
    resident = function()
      return 1
    end,
    shared_bytes = function()
      return SHARED_BYTES
    end,
    dynamic_shared = true,
    defines = function()
      return {
        "KILN_INDEX_BITS 32",
        "KERNEL_ARGS hopper_args",
        'KERNEL_ARGS_HEADER "attention/hopper/args.h"',
      }
    end,
  }
end
