local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its function. It reads the types at run time, and "
    .. "converts short runs with vector loops.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  frames = { "elementwise/cpu/walk.c", "common/cpu_convert.c" },
  parameters = { shared.fn },
}
