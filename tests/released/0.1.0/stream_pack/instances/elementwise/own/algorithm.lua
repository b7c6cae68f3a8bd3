local common = require("common.parameters")
local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Walks the output in memory order, with a grid-stride loop. An input's vector may also be "
    .. "one broadcast element.",
  runs_on = "gpu",
  kernels = { "run" },
  threads = shared.threads,
  expects = shared.expects,
  parameters = {
    shared.fn,
    shared.type,
    shared.block,
    {
      name = "elements",
      kind = "integer",
      default = 16,
      most = 64,
      headline = true,
      tag = "e",
      doc = "Elements that a thread has in flight.",
    },
    shared.vector,
    {
      name = "rank",
      kind = "integer",
      default = 1,
      most = 8,
      tag = "r",
      doc = "The most axes that the problem may have after merging. Each costs a few instructions.",
    },
    {
      name = "gather",
      kind = "boolean",
      default = false,
      doc = "Where an input does not fit its vector, read it element by element.",
    },
    common.index,
    shared.compute,
    {
      name = "chunk",
      kind = "integer",
      derived = true,
      default = function(p)
        return math.max(table.unpack(p.vector))
      end,
      doc = "Consecutive elements of one thread.",
    },
  },
  rules = {
    shared.vector_rule,
    {
      name = "each vector divides the elements",
      holds = function(p)
        return p.elements % p.chunk == 0
      end,
    },
  },
}
