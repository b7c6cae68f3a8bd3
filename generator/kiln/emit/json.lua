-- JSON with its keys in order, which Lua's JSON libraries do not give. An empty table is a list.
local lists = require("kiln.lists")

---@param character string
---@return string
local function escape(character)
  return ("\\u%04x"):format(character:byte())
end

---@param value any
---@return string
local function json(value)
  if type(value) == "string" then
    return '"' .. value:gsub('[%c"\\]', escape) .. '"'
  elseif type(value) ~= "table" then
    return tostring(value)
  elseif value[1] ~= nil or next(value) == nil then
    return "[" .. table.concat(lists.map(value, json), ",") .. "]"
  end
  local members = lists.map(lists.sorted_keys(value), function(key)
    return json(key) .. ":" .. json(value[key])
  end)
  return "{" .. table.concat(members, ",") .. "}"
end

return json
