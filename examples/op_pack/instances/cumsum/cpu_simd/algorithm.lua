local types = require("kiln.types")

---@type kiln.Definition
return {
  doc = "Takes contiguous rows, and scans eight elements at a time in a vector register.",
  runs_on = "cpu",
  kernels = { "run" },
  parameters = { { name = "type", kind = "type", headline = true, doc = "Of x and y." } },
  rules = {
    {
      name = "the type is a float that f32 holds",
      holds = function(p)
        return types.is_float(p.type) and types.holds("f32", p.type)
      end,
    },
  },
}
