-- What the definitions of attention's algorithms share.
local common = require("common.parameters")

local shared = {}

---@param op string
---@return boolean
function shared.is_backward(op)
  return op == "attention_bwd"
end

--- A folder's kernel for one direction.
---@param folder string
---@param backward boolean
---@return string
function shared.kernel_file(folder, backward)
  return ("attention/%s/%s.c"):format(folder, backward and "backward" or "forward")
end

---@param axes string[]
---@param first integer
---@param second integer
---@return table
function shared.pair(axes, first, second)
  return { first, second, [axes[1]] = first, [axes[2]] = second }
end

--- One that only a backward pass can set.
---@param backward boolean
---@param parameter kiln.Parameter
---@return kiln.Parameter
function shared.for_backward(backward, parameter)
  parameter.derived = not backward
  return parameter
end

---@type kiln.Parameter
shared.tile = {
  name = "tile",
  kind = "tile",
  axes = { "m", "n" },
  tag = "t",
  headline = true,
  doc = "The queries of a work item, and the keys of one step.",
}

--- The tile of a general instance.
---@param m integer
---@param n integer
---@return kiln.Parameter
function shared.fixed_tile(m, n)
  local tile = common.derived("tile", "tile", shared.pair({ "m", "n" }, m, n))
  tile.axes = { "m", "n" }
  return tile
end

--- Of an algorithm without matrix cores.
---@param general boolean
---@return kiln.Parameter
function shared.compute(general)
  return {
    name = "compute",
    kind = "type",
    derived = general,
    default = general and "f64" or "f32",
    doc = "What it works in. It must be f64 if any tensor is, and otherwise f32.",
  }
end

---@type kiln.Rule
shared.compute_rule = {
  name = "it works in f32 or f64",
  holds = function(p)
    return p.compute == "f32" or p.compute == "f64"
  end,
}

---@type kiln.Parameter
shared.resident = {
  name = "resident",
  kind = "integer",
  tag = "r",
  default = 1,
  doc = "Blocks that a unit must have registers for.",
}

---@param default boolean
---@return kiln.Parameter
function shared.registers(default)
  local doc = "The tile of queries stays in registers, and not in shared memory."
  return { name = "registers", kind = "boolean", default = default, tag = "qr", doc = doc }
end

---@param backward boolean
---@return kiln.Parameter
function shared.key_registers(backward)
  return shared.for_backward(backward, {
    name = "key_registers",
    kind = "boolean",
    default = false,
    tag = "kr",
    doc = "The same for the tile of keys.",
  })
end

--- The first parameters of an algorithm that uses matrix cores.
---@param backward boolean
---@param always_modifies? boolean
---@return kiln.Parameter[]
function shared.for_matrix_cores(backward, always_modifies)
  return {
    { name = "type", kind = "type", headline = true, doc = "Of q, k and v." },
    {
      name = "head",
      kind = "tile",
      axes = { "k", "v" },
      tag = "h",
      headline = true,
      doc = "The largest head sizes: that of q and k, and that of v. Smaller ones are padded.",
    },
    shared.tile,
    shared.for_backward(backward, {
      name = "key_tile",
      kind = "tile",
      axes = { "m", "n" },
      tag = "k",
      default = function(p)
        return p.tile
      end,
      default_doc = "`tile`",
      doc = "For dk and dv: the keys of a work item, and the queries of one step.",
    }),
    shared.for_backward(backward, {
      name = "apart",
      kind = "boolean",
      default = false,
      doc = "dk and dv take a pass each, since their accumulators do not fit together.",
    }),
    {
      name = "score_mod",
      kind = "boolean",
      derived = always_modifies,
      default = always_modifies or false,
      doc = "It also takes a mask and a softcap.",
    },
    common.derived("backward", "boolean", backward),
    common.derived("compute", "type", "f32"),
    common.derived("any_layout", "boolean", false),
  }
end

---@type kiln.Rule[]
shared.matrix_core_rules = {
  {
    name = "the type is f16 or bf16",
    holds = function(p)
      return p.type == "f16" or p.type == "bf16"
    end,
  },
  {
    name = "the head sizes and the steps are multiples of 16, up to 256",
    holds = function(p)
      local sizes = { p.head.k, p.head.v, p.tile.n, p.key_tile.n }
      return (sizes[1] | sizes[2] | sizes[3] | sizes[4]) % 16 == 0
        and math.max(table.unpack(sizes)) <= 256
    end,
  },
}

--- The kernels, in the order of gpu/args.h, and what the audit expects of them.
---@param backward boolean
---@return string[] kernels
---@return fun(p: table<string, any>): kiln.Expected
function shared.kernels(backward)
  local kernels = backward and { "dkv", "dq", "prepare", "finish", "dv" } or { "run", "merge" }
  return kernels, function(p)
    local fast = { loads = true, matrix = true }
    return backward and { dkv = fast, dq = fast, dv = p.apart and fast or nil } or { run = fast }
  end
end

return shared
