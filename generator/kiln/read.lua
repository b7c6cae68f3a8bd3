-- Typed values from YAML nodes. Each reader returns a value or calls `errors.fail`.
local errors = require("kiln.errors")
local limits = require("kiln.limits")
local lists = require("kiln.lists")
local types = require("kiln.types")

local read = {}

---@param node kiln.Node
---@param key string
---@param wanted string
local function mismatch(node, key, wanted)
  local got = node.kind ~= "scalar" and "a " .. node.kind
    or node.value == "" and "empty"
    or errors.quote(node.value)
  errors.fail(node, "%s must be %s, but it is %s", key, wanted, got)
end

---@param node kiln.Node
---@param key string
---@param kind "map"|"list"
---@return kiln.Node
function read.container(node, key, kind)
  if node.kind ~= kind then
    mismatch(node, key, "a " .. kind)
  end
  return node
end

--- The values of an axis: a list's items, or the one value.
---@param node kiln.Node
---@return kiln.Node[]
function read.each(node)
  return node.items or { node }
end

---@param node kiln.Node
---@param key string
---@param wanted string what to call a right value
---@param pattern? string
---@return string
function read.text(node, key, wanted, pattern)
  if node.kind ~= "scalar" or not node.value:find(pattern or "%S") then
    mismatch(node, key, wanted)
  end
  return node.value
end

--- A name that is safe in C, in a path and in a problem line.
---@param node kiln.Node
---@param key string
---@return string
function read.name(node, key)
  local wanted = "a letter and then letters, digits or underscores"
  local name = read.text(node, key, wanted, "^%a[%w_]*$")
  if #name > limits.name_length then
    errors.fail(node, "%s passes the limit of %d characters", key, limits.name_length)
  end
  return name
end

---@param node kiln.Node
---@param key string
---@param least? integer
---@param most? integer
---@return integer
function read.integer(node, key, least, most)
  least, most = least or 1, most or (1 << 20)
  local number = tonumber(read.text(node, key, "a whole number", "^[-+]?%d+$"))
  if number < least or number > most then
    mismatch(node, key, ("from %d to %d"):format(least, most))
  end
  return number --[[@as integer]]
end

---@param node kiln.Node
---@param key string
---@return number
function read.number(node, key)
  local number = tonumber(read.text(node, key, "a number", "^[-+.%deE]+$"))
  if not number or math.abs(number) > 1e6 then
    mismatch(node, key, "a number within a million of zero")
  end
  return number --[[@as number]]
end

---@param node kiln.Node
---@param key string
---@return boolean
function read.boolean(node, key)
  local word = read.text(node, key, "true or false"):lower()
  local at = lists.find({ "true", "yes", "on", "false", "no", "off" }, word)
  if not at then
    mismatch(node, key, "true or false")
  end
  return at <= 3
end

---@param node kiln.Node
---@param key string
---@param choices string[]
---@return string
function read.choice(node, key, choices)
  local word = read.text(node, key, "one of " .. table.concat(choices, ", "))
  if not lists.find(choices, word) then
    errors.fail(node, "%s", errors.unknown(key, word, choices))
  end
  return word
end

---@param node kiln.Node
---@param key string
---@return string
function read.type(node, key)
  local word = read.text(node, key, "a type")
  return types.canonical(word) or read.choice(node, "type", types.names)
end

--- `128x64` becomes `{ 128, 64, m = 128, n = 64 }`.
---@param node kiln.Node
---@param key string
---@param axes string[]
---@return table<integer|string, integer>
function read.tile(node, key, axes)
  local wanted = ("sizes written as %s"):format(table.concat(axes, "x"):upper():gsub("X", "x"))
  local size = "0*[1-9]%d?%d?%d?%d?%d?"
  local tile = {}
  for word in read.text(node, key, wanted, "^" .. size:rep(#axes, "[xX]") .. "$"):gmatch("%d+") do
    tile[#tile + 1] = tonumber(word)
    tile[axes[#tile]] = tile[#tile]
  end
  return tile
end

--- Reports each of a map's keys that is not in `known`.
---@param map kiln.Node
---@param known string[]
---@param found kiln.Errors
function read.only(map, known, found)
  for _, key in ipairs(map.keys) do
    if not lists.find(known, key.value) then
      found:add(key, "%s", errors.unknown("key", key.value, known))
    end
  end
end

---@param map kiln.Node
---@param key string
---@param owner string
---@return kiln.Node
function read.required(map, key, owner)
  if not map.fields[key] then
    errors.fail(map, '%s has no "%s"', owner, key)
  end
  return map.fields[key]
end

return read
