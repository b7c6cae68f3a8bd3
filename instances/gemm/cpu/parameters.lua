-- What the CPU's GEMM algorithms share.
local cpu = {}

cpu.frames = {
  "common/cpu_convert.c",
  "gemm/cpu/groups.c",
  "gemm/cpu/indirect.c",
  "gemm/cpu/pack.c",
  "gemm/cpu/packed.c",
  "gemm/cpu/store.c",
}

---@type kiln.Parameter
cpu.micro = {
  name = "micro",
  kind = "tile",
  axes = { "rows", "vectors" },
  headline = true,
  tag = "m",
  doc = "The tile of accumulators in registers.",
}

---@type kiln.Rule
cpu.registers_rule = {
  name = "the micro-tile and its operands fit the vector registers",
  holds = function(p, target)
    local rows, vectors = p.micro.rows, p.micro.vectors
    local registers = target.vector_bytes == 64 and 32 or 16
    return rows * vectors + math.min(rows, vectors) + 1 <= registers
  end,
}

return cpu
