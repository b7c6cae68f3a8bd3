-- A buffer of lines, for the emitters.
local text = {}

text.notice = "Generated from the specs by kiln-gen. Edit the YAML, not this file."

---@class kiln.Text
---@field private lines string[]
local Text = {}
Text.__index = Text

---@param first? string a format for the notice, such as "# %s"
---@return kiln.Text
function text.new(first)
  return setmetatable({ lines = { first and first:format(text.notice) } }, Text)
end

---@return kiln.Text
function text.c()
  return text.new("/* %s */")
end

---@param format string
---@param ... any
function Text:add(format, ...)
  table.insert(self.lines, format:format(...))
end

---@return string
function Text:finish()
  return table.concat(self.lines, "\n") .. "\n"
end

--- A target's or a level's name as part of a C identifier.
---@param name string
---@return string
function text.identifier(name)
  return (name:gsub("%-", "_"))
end

return text
