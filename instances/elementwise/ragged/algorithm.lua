local common = require("common.parameters")
local shared = require("elementwise.parameters")

---@param p table<string, any>
---@return integer
local function shared_bytes(p)
  -- A quarter more than the loads, for the padding between rows.
  return p.block * p.loads * 20
end

---@type kiln.Definition
return {
  doc = "Transposes with 16-byte reads and writes whatever the sizes and the alignment: for short "
    .. "or odd axes such as 3 and 49. It shapes its tile to the problem.",
  runs_on = "gpu",
  kernels = { "run" },
  threads = shared.threads,
  shared_bytes = shared_bytes,
  expects = function()
    return { run = { loads = true, stores = true } }
  end,
  parameters = {
    shared.fn,
    shared.type,
    shared.block,
    {
      name = "loads",
      kind = "integer",
      default = 4,
      most = 16,
      headline = true,
      tag = "l",
      doc = "The most 16-byte loads of one thread, which bounds the tile.",
    },
    common.index,
    shared.compute,
    {
      name = "staged_bytes",
      kind = "integer",
      derived = true,
      default = shared_bytes,
      doc = "Shared memory for the tile.",
    },
  },
  rules = {
    {
      name = "the function has one input and one output",
      holds = function(p)
        return #p.fn.tensors == 2
      end,
    },
    {
      name = "the staged tile takes from 8 to 48 KiB",
      holds = function(p)
        return p.staged_bytes >= 8 * 1024 and p.staged_bytes <= 48 * 1024
      end,
    },
  },
}
