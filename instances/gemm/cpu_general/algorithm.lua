local cpu = require("gemm.cpu.parameters")
local lists = require("kiln.lists")
local shared = require("gemm.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its epilogue, with no workspace: it packs small blocks on the stack.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  frames = lists.join(cpu.frames, {
    "gemm/cpu_general/run.c",
    "gemm/cpu_general/strip_f32.c",
    "gemm/cpu_general/strip_f64.c",
  }),
  parameters = { shared.epilogue },
  rules = { shared.epilogue_rule },
}
