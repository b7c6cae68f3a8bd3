local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its function: it reads the types at run time.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  frames = { "elementwise/cpu_walk.c", "elementwise/cpu_general/convert.c" },
  parameters = { shared.fn },
}
