---@type kiln.Definition
return {
  doc = "Takes any problem: it reads types and strides at run time, and sums in f64.",
  runs_on = "gpu",
  general = true,
  kernels = { "run" },
  threads = function()
    return 256
  end,
  parameters = {},
}
