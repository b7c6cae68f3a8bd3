-- Reads PTX, and what `ptxas -v` said of it where it was assembled.
local facts = require("kiln.audit.facts")
local files = require("kiln.files")

---@param code string
---@param access "ld"|"st"
---@return boolean
local function has_wide(code, access)
  for space, width in code:gmatch("\t" .. access .. "([.%a]*)(%.v%d%.%a%d+)") do
    local count, bits = width:match("(%d)%.%a(%d+)")
    if count * bits == 128 and not (space:find("shared") or space:find("param")) then
      return true
    end
  end
  return false
end

---@param text string
---@param pattern string
---@return integer
local function number(text, pattern)
  return math.tointeger(text:match(pattern)) or 0
end

--- The static shared memory that a kernel names, whether it or the module declares it.
---@param ptx string
---@param code string
---@return integer
local function shared_bytes(ptx, code)
  local bytes = 0
  for symbol, size in ptx:gmatch("%.shared %.align %d+ %.b8 ([%w_$]+)%[(%d+)%]") do
    bytes = bytes + (code:find(symbol, 1, true) and (tonumber(size) + 15) // 16 * 16 or 0)
  end
  return bytes
end

---@param ptx string
---@param code string
---@param log string
---@return kiln.KernelFacts
local function kernel_of(ptx, code, log)
  local copies = code:find("cp%.async%.c[ag]%.shared%.global[^;]-%], 16")
  return {
    threads = number(code, "%.maxntid (%d+)"),
    wave = 32,
    registers = number(log, "Used (%d+) registers"),
    shared_bytes = shared_bytes(ptx, code),
    scratch_bytes = log == "" and number(code, "__local_depot%d+%[(%d+)%]")
      or number(log, "(%d+) bytes stack frame"),
    spills = number(log, "(%d+) bytes spill stores") // 4,
    args_bytes = number(code, "_param_0%[(%d+)%]"),
    loads = has_wide(code, "ld") or (copies or code:find("cp%.async%.bulk%S*%.global%.")) ~= nil,
    stores = has_wide(code, "st") or code:find("cp%.async%.bulk%S*%.global%.shared") ~= nil,
    matrix = (code:find("mma.sync", 1, true) or code:find("wgmma.mma_async", 1, true)) ~= nil,
  }
end

---@param ptx string
---@param log string
---@param name string
---@return kiln.Facts
local function image_of(ptx, log, name)
  local kernels = {}
  for symbol in ptx:gmatch("%.entry ([%w_]+)") do
    local first = assert(ptx:find(".entry " .. symbol .. "(", 1, true))
    local code = ptx:sub(first, ptx:find("-- End function", first, true))
    local said = log:match("Function properties for " .. symbol .. "\n.-Used %d+ registers")
    kernels[symbol] = kernel_of(ptx, code, said or "")
  end
  return { kernels = kernels, digest = facts.digest((ptx:gsub(name, ""))) }
end

---@param paths string[]
---@return table<string, kiln.Facts> by instance
return function(paths)
  local images = {}
  for _, path in ipairs(paths) do
    local name, cubin = path:match("/([%w_]+)%.[^/]*$"), path:match("^(.*%.cubin)%.ptx$")
    local log = cubin and assert(files.read(cubin .. ".log")) or ""
    images[name] = image_of(assert(files.read(path)), log, name)
  end
  return images
end
