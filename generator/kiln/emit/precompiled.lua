-- Precompiled headers. Parsing the kernel library is a tenth of an instance's compile time, so
-- instances that include the same part of it, with the same settings, share one parse.
local files = require("kiln.files")
local host = require("kiln.host")
local lists = require("kiln.lists")
local text = require("kiln.emit.text")

local precompiled = {}

--- The macros of an instance that the headers under include/kiln may read as they are parsed.
local SETTINGS = { KILN_INDEX_BITS = true, KILN_THREADS = true }

---@param source string C text
---@return string[] headers that it includes under no condition but its include guard
local function includes_of(source)
  local headers, depth = {}, 0
  local guarded = source:find("#ifndef ([%w_]+)\n#define %1\n")
  for directive, rest in ("\n" .. source):gmatch("\n#(%a+)([^\n]*)") do
    if directive:find("^if") then
      depth = depth + 1
    elseif directive == "endif" then
      depth = depth - 1
    elseif directive == "include" and depth <= (guarded and 1 or 0) then
      headers[#headers + 1] = rest:match('"(.-)"')
    end
  end
  return headers
end

--- Returns a function that gives the text to precompile for an instance's source: its settings,
--- and the headers of include/kiln that it reaches through files under instances/.
---@param generated table<string, string> the generated files, by path
---@return fun(source: string): string
function precompiled.scanner(generated)
  local includes = {}
  ---@param headers string[]
  ---@param seen table<string, boolean>
  local function follow(headers, seen)
    for _, header in ipairs(headers) do
      if not seen[header] then
        seen[header] = true
        local path = host.root .. "/instances/" .. header
        includes[header] = includes[header]
          or includes_of(generated[header] or files.read(path) or "")
        follow(includes[header], seen)
      end
    end
  end

  return function(source)
    local out, seen = text.c(), {}
    for line, macro in source:gmatch("\n(#define ([%w_]+)[^\n]*)") do
      if SETTINGS[macro] then
        out:add("%s", line)
      end
    end
    follow(includes_of(source), seen)
    for _, header in ipairs(lists.sorted_keys(seen)) do
      if header:find("^kiln/") then
        out:add('#include "%s"', header)
      end
    end
    return out:finish()
  end
end

return precompiled
