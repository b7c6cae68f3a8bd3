-- The source of a frame that has macros of its own.
local text = require("kiln.emit.text")

---@param frame kiln.Frame
---@return string
return function(frame)
  local out = text.c()
  for _, macro in ipairs(frame.defines) do
    out:add("#define %s", macro)
  end
  out:add('#include "%s"', frame.file)
  return out:finish()
end
