local types = require("kiln.types")

---@type kiln.Definition
return {
  doc = "A block takes a contiguous row, one tile at a time, with 16 bytes for each thread.",
  runs_on = "gpu",
  kernels = { "run" },
  threads = function(p)
    return p.block
  end,
  expects = function()
    return { run = { loads = true, stores = true } }
  end,
  parameters = {
    { name = "type", kind = "type", headline = true, doc = "Of x and y." },
    { name = "block", kind = "integer", headline = true, tag = "b", doc = "Threads in a block." },
    {
      name = "vector",
      kind = "integer",
      tag = "v",
      default = function(p)
        return 128 // types.bits[p.type]
      end,
      doc = "A thread's consecutive elements.",
    },
  },
  rules = {
    {
      name = "the type is a float that f32 holds",
      holds = function(p)
        return types.is_float(p.type) and types.holds("f32", p.type)
      end,
    },
    {
      name = "a vector has 16 bytes",
      holds = function(p)
        return p.vector * types.bits[p.type] == 128
      end,
    },
  },
}
