---@type kiln.Definition
return {
  doc = "Stops the program at an index that is out of range.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  parameters = {},
}
