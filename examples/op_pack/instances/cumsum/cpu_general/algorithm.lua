---@type kiln.Definition
return {
  doc = "Takes any problem: it converts a run of elements to f64, and sums them in order.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  frames = { "common/cpu_convert.c" },
  parameters = {},
}
