local shared = require("gemm.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its epilogue: it reads types, ranks and strides at run time.",
  runs_on = "gpu",
  general = true,
  kernels = { "run" },
  threads = function()
    return 256
  end,
  defines = function()
    return { "GROUPED 0" }
  end,
  parameters = { shared.epilogue },
  rules = { shared.epilogue_rule },
}
