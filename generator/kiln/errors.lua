-- Errors in specs. They are collected, so that one run reports them all.
local lists = require("kiln.lists")

local errors = {}

---@class kiln.Place
---@field file string
---@field line integer
---@field column integer

---@class kiln.Error
---@field at kiln.Place
---@field text string

---@class kiln.Errors
---@field list kiln.Error[]
local Errors = {}
Errors.__index = Errors

---@return kiln.Errors
function errors.new()
  return setmetatable({ list = {} }, Errors)
end

---@param at kiln.Place
---@return string
function errors.where(at)
  return ("%s:%d:%d"):format(at.file, at.line, at.column)
end

--- Abandons the nearest `try`.
---@param at kiln.Place
---@param format string
---@param ... any
function errors.fail(at, format, ...)
  error({ at = at, text = format:format(...) }, 0)
end

--- A user's text, short and on one line.
---@param text string
---@return string
function errors.quote(text)
  local shown = #text > 60 and text:sub(1, utf8.offset(text, 0, 58) - 1) .. "..." or text
  return '"' .. shown:gsub("%c", " ") .. '"'
end

---@param a string
---@param b string
---@return integer edits where swapping two neighbours is one
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      local best = j
      if i > 0 then
        local change = a:byte(i) == b:byte(j) and 0 or 1
        best = math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + change)
      end
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        best = math.min(best, rows[i - 2][j - 2] + 1)
      end
      rows[i][j] = best
    end
  end
  return rows[#a][#b]
end

--- `unknown key "vecor" (did you mean "vector"?)`, or the choices when none is near.
---@param what string
---@param word string
---@param choices string[]
---@return string
function errors.unknown(what, word, choices)
  local nearest, least = nil, math.min(3, #word // 3 + 1)
  for _, choice in ipairs(choices) do
    local edits = math.abs(#choice - #word) < least and distance(word:lower(), choice) or least
    if edits < least then
      nearest, least = choice, edits
    end
  end
  local hint = nearest and ('did you mean "%s"?'):format(nearest)
    or "expected one of: " .. table.concat(choices, ", ")
  return ("unknown %s %s (%s)"):format(what, errors.quote(word), hint)
end

---@param at kiln.Place
---@param format string
---@param ... any
function Errors:add(at, format, ...)
  table.insert(self.list, { at = at, text = format:format(...) })
end

--- Runs `action`. If it calls `errors.fail`, records that and returns nil.
---@param action function
---@param ... any
---@return any
function Errors:try(action, ...)
  local ok, result = pcall(action, ...)
  if ok then
    return result
  end
  if type(result) ~= "table" then
    error(result, 0)
  end
  table.insert(self.list, result)
  return nil
end

---@return string[] lines in file order, each once
function Errors:lines()
  ---@param found kiln.Error
  ---@return string
  local function order(found)
    return ("%s\1%09d%09d%s"):format(found.at.file, found.at.line, found.at.column, found.text)
  end
  local lines = {}
  for _, found in ipairs(self.list) do
    lines[order(found)] = errors.where(found.at) .. ": " .. found.text
  end
  return lists.sorted_values(lines)
end

return errors
