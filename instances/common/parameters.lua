-- The parameters that algorithms of several ops share.
local common = {}

---@param number integer
---@return boolean
function common.is_power_of_two(number)
  return number & (number - 1) == 0
end

--- A parameter that specs cannot set.
---@param name string
---@param kind string
---@param value any
---@return kiln.Parameter
function common.derived(name, kind, value)
  return { name = name, kind = kind, default = value, derived = true, doc = "" }
end

---@type kiln.Parameter
common.index = {
  name = "index",
  kind = "choice",
  choices = { "32", "64" },
  default = "32",
  tag = "i",
  macro = "KILN_INDEX_BITS",
  doc = "Bits in an index: 32, or 64 for tensors of about 2³¹ elements and more.",
}

---@type kiln.Parameter
common.bypass_cache = {
  name = "bypass_cache",
  kind = "boolean",
  default = false,
  tag = "nt",
  doc = "Write whole cache lines straight to memory, without reading them first.",
}

return common
