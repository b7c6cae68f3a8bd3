-- Small helpers for lists. `sorted_keys` is the only way a table's keys may reach the output.
local lists = {}

---@generic T, U
---@param list T[]
---@param transform fun(item: T, index: integer): U
---@return U[]
function lists.map(list, transform)
  local result = {}
  for index, item in ipairs(list) do
    result[index] = transform(item, index)
  end
  return result
end

---@generic T
---@param list T[]
---@param keep fun(item: T): any
---@return T[]
function lists.filter(list, keep)
  local result = {}
  for _, item in ipairs(list) do
    if keep(item) then
      result[#result + 1] = item
    end
  end
  return result
end

---@param list any[]
---@param wanted any
---@return integer?
function lists.find(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then
      return index
    end
  end
  return nil
end

---@param ... any[]
---@return any[]
function lists.join(...)
  local result = {}
  for _, list in ipairs({ ... }) do
    table.move(list, 1, #list, #result + 1, result)
  end
  return result
end

---@param map table<string, any>
---@return string[]
function lists.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---@generic T
---@param map table<string, T>
---@return T[] values in the order of their keys
function lists.sorted_values(map)
  return lists.map(lists.sorted_keys(map), function(key)
    return map[key]
  end)
end

return lists
