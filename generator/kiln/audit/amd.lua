-- Reads an AMD code object, as `llvm-readelf --notes` and then `llvm-objdump -d` print it.
local facts = require("kiln.audit.facts")

---@param code string
---@param access "load"|"store"
---@return boolean
local function has_wide(code, access)
  for _, space in ipairs({ "global_", "flat_", "buffer_" }) do
    for _, width in ipairs({ "_dwordx4", "_b128" }) do
      if code:find(space .. access .. width, 1, true) then
        return true
      end
    end
  end
  return false
end

---@param entry string a kernel's metadata
---@param code string
---@return kiln.KernelFacts
local function kernel_of(entry, code)
  ---@param key string
  ---@return integer
  local function number(key)
    return math.tointeger(entry:match("%." .. key .. ":%s+(%d+)")) or error("no " .. key)
  end
  return {
    threads = number("max_flat_workgroup_size"),
    wave = number("wavefront_size"),
    registers = number("vgpr_count"),
    shared_bytes = number("group_segment_fixed_size"),
    scratch_bytes = number("private_segment_fixed_size"),
    spills = number("vgpr_spill_count"),
    -- The first argument's. The hidden ones that follow are the runtime's to fill.
    args_bytes = number("size"),
    loads = has_wide(code, "load"),
    stores = has_wide(code, "store"),
    matrix = (code:find("v_mfma", 1, true) or code:find("v_wmma", 1, true)) ~= nil,
  }
end

---@param listing string
---@return kiln.Facts
return function(listing)
  local notes, code = listing:match("^(.-)\namdhsa%.target:.-\nDisassembly of section()")
  local text, kernels = listing:sub(code), {}
  for entry in (notes:gsub("\n  %- ", "\0") .. "\0"):gmatch("%f[^%z]([^%z]+)") do
    local symbol = entry:match("%.symbol:%s+([%w_]+)%.kd")
    if symbol then
      local first = assert(text:find("<" .. symbol .. ">:\n", 1, true))
      kernels[symbol] = kernel_of(entry, text:sub(first, text:find("\n\n", first, true)))
    end
  end
  -- A line ends with its address, which depends on the length of the names, and its encoding.
  local encodings = {}
  for encoding in text:gmatch("// %x+:([ %x]+)") do
    encodings[#encodings + 1] = encoding
  end
  return { kernels = kernels, digest = facts.digest(table.concat(encodings)) }
end
