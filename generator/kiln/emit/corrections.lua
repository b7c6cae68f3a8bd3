-- A target's corrections, as the kiln_correction of kiln/pack.h.
local lists = require("kiln.lists")

---@param values number[]
---@return string
local function floats(values)
  local texts = lists.map(values, function(value)
    return ("%.6eF"):format(value)
  end)
  return "{" .. table.concat(texts, ", ") .. "}"
end

---@param range number[]
---@return number
local function centre(range)
  return (range[1] + range[2]) / 2
end

--- A trait that never varied counts for nothing.
---@param range number[]
---@return number
local function gain(range)
  return range[2] - range[1] > 1e-6 and 2 / (range[2] - range[1]) or 0
end

--- The biases, and then each input's weights in every unit.
---@param units number[][]
---@return string
local function layer(units)
  local rows = {}
  for input = 1, #units[1] do
    rows[input] = floats(lists.map(units, function(unit)
      return unit[input]
    end))
  end
  return "{" .. table.concat(rows, ",\n   ") .. "}"
end

--- Of two for one algorithm, the later in the specs counts.
---@param out kiln.Text
---@param corrections kiln.Correction[]
---@param target string
---@param algorithms table<string, boolean> the paths of those that have rows
---@return table<string, string> each corrected algorithm's symbol
return function(out, corrections, target, algorithms)
  local symbols = {}
  for index = #corrections, 1, -1 do
    local correction, symbol = corrections[index], "correction_" .. index
    local served = lists.filter(correction.algorithms, function(path)
      return correction.target == target and algorithms[path] and not symbols[path]
    end)
    for _, path in ipairs(served) do
      symbols[path] = symbol
    end
    if #served > 0 then
      out:add("static const kiln_correction %s = {", symbol)
      out:add("  %s,\n  %s,", layer(correction.first), layer(correction.second))
      out:add("  %s,", floats(correction.last))
      out:add('  %d, {"%s"},', #correction.ranges, table.concat(correction.names, '", "'))
      out:add("  %s,", floats(lists.map(correction.ranges, centre)))
      out:add("  %s};", floats(lists.map(correction.ranges, gain)))
    end
  end
  return symbols
end
