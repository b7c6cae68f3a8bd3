---@type kiln.Definition
return {
  doc = "One loop over packed f32 tensors, on one thread: for problems too small to pay for more.",
  runs_on = "cpu",
  kernels = { "run" },
  parameters = {
    { name = "fn", kind = "function", headline = true, doc = "The fused function." },
    {
      name = "unroll",
      kind = "integer",
      default = 1,
      most = 8,
      headline = true,
      tag = "u",
      doc = "Vectors in one turn of the loop.",
    },
  },
  rules = {
    {
      name = "the unrolling is a power of two",
      holds = function(p)
        return p.unroll & (p.unroll - 1) == 0
      end,
    },
  },
}
