---@type kiln.Definition
return {
  doc = "Takes any cast to or from a 4-bit type, in vectors where the tensors are contiguous.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  frames = { "common/cpu_convert.c" },
  parameters = {},
}
