local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its function: it reads types, rank and strides at run time.",
  runs_on = "gpu",
  general = true,
  kernels = { "run" },
  threads = function()
    return 256
  end,
  parameters = { shared.fn },
}
