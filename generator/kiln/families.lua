-- Finds the families of ops: every FAMILY/op/ops.lua under the given folders.
local files = require("kiln.files")
local lists = require("kiln.lists")

local families = {}

---@class kiln.Family
---@field name string its folder
---@field root integer which of the folders holds it
---@field ops { [integer]: string, tensor_names?: table<string, table<string, string>> }

---@param path string an ops.lua
---@return string[]? names
---@return string? fault
local function read_names(path)
  local ok, names = pcall(dofile, path)
  if not ok then
    return nil, tostring(names)
  end
  local wrong = type(names) ~= "table" or #names == 0
  for _, name in ipairs(wrong and {} or names) do
    wrong = wrong or type(name) ~= "string" or not name:find("^%l[%w_]*$")
  end
  if wrong then
    return nil, path .. ": it must return a list of ops' names, in letters, digits and _"
  end
  return names
end

---@param roots string[]
---@return table<string, kiln.Family> by name
---@return string[] faults
function families.load(roots)
  local found, owners, faults = {}, {}, {}
  for index, root in ipairs(roots) do
    for _, file in ipairs(files.under(root)) do
      local name, path = file:match("^(%l[%w_]*)/op/ops%.lua$"), root .. "/" .. file
      if name then
        local ops, fault = read_names(path)
        -- Either kind of name may head an algorithm's folder.
        for _, word in ipairs(lists.join({ name }, ops or {})) do
          if owners[word] and owners[word] ~= path then
            fault = ("%s: the name %s is taken by %s"):format(path, word, owners[word])
          end
          owners[word] = owners[word] or path
        end
        if fault then
          table.insert(faults, fault)
        else
          found[name] = { name = name, root = index, ops = ops }
        end
      end
    end
  end
  return found, faults
end

--- For each op, its own names for the tensors that its algorithms' keys call otherwise.
---@param found table<string, kiln.Family>
---@return table<string, table<string, string>>
function families.tensor_names(found)
  local names = {}
  for _, family in pairs(found) do
    for _, op in ipairs(family.ops) do
      names[op] = family.ops.tensor_names and family.ops.tensor_names[op] or {}
    end
  end
  return names
end

--- The ops that the algorithms in each folder may serve: all of a family's, or the one it names.
---@param found table<string, kiln.Family>
---@return table<string, string[]>
function families.ops_by_folder(found)
  local served = {}
  for name, family in pairs(found) do
    for _, op in ipairs(family.ops) do
      served[op] = { op }
    end
    served[name] = family.ops
  end
  return served
end

return families
