return {
  doc = "A direct f32 convolution, one output element at a time.",
  runs_on = "cpu",
  kernels = { "run" },
  parameters = {
    { name = "fn", kind = "function", default = "copy", headline = true, doc = "Only copy." },
  },
}
