local common = require("common.parameters")
local cpu = require("elementwise.cpu.parameters")
local shared = require("elementwise.parameters")

---@type kiln.Definition
return {
  doc = "Transposes tiles in vector registers into a cached buffer, and computes along the "
    .. "output's rows. Where one side is short, the tile's other side grows.",
  runs_on = "cpu",
  kernels = { "run" },
  frames = { "elementwise/cpu_tiled/frame.c" },
  parameters = {
    shared.fn,
    shared.type,
    {
      name = "tile",
      kind = "tile",
      axes = { "a", "b" },
      default = { 64, 64, a = 64, b = 64 },
      headline = true,
      tag = "t",
      doc = "Elements along the inputs' contiguous side A and the outputs' side B. "
        .. "A tile that does not fit the stack is taken in slices.",
    },
    common.bypass_cache,
    shared.compute,
    cpu.widest,
  },
  rules = {
    {
      name = "the tile's sides are multiples of 16, up to 1024",
      holds = function(p)
        return p.tile.a % 16 == 0 and p.tile.b % 16 == 0 and math.max(p.tile.a, p.tile.b) <= 1024
      end,
    },
    {
      name = "the tensors' tiles take at most 512 KiB",
      holds = function(p)
        return p.tile.a * p.tile.b * p.widest * #p.type <= 512 * 1024
      end,
    },
  },
}
