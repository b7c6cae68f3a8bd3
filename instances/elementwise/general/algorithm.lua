local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its function. It reads types, rank and strides at run time, and "
    .. "still moves vectors and transposes through shared memory.",
  runs_on = "gpu",
  general = true,
  kernels = { "run", "run_wide" },
  threads = function()
    return 256
  end,
  expects = function()
    return { run = { loads = true, stores = true }, run_wide = { loads = true, stores = true } }
  end,
  parameters = { shared.fn },
}
