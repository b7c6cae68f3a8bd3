local cpu = require("gemm.cpu.parameters")
local lists = require("kiln.lists")
local shared = require("gemm.parameters")

---@type kiln.Definition
return {
  doc = "Takes any problem of its epilogue, with no workspace: it packs small blocks on the stack.",
  runs_on = "cpu",
  general = true,
  kernels = { "run" },
  frames = lists.join(cpu.frames, { "gemm/cpu_general/frame.c" }),
  parameters = { shared.epilogue },
  rules = { shared.epilogue_rule },
}
