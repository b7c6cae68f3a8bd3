-- What the CPU's elementwise algorithms share.
local common = require("common.parameters")
local shared = require("elementwise.parameters")

local cpu = {}

--- The bytes of the largest element.
---@type kiln.Parameter
cpu.widest = common.derived("widest", "integer", shared.widest)

return cpu
