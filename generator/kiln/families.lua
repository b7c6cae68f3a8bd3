-- Finds the families of ops: every FAMILY/op/ops.lua under the given folders.
local errors = require("kiln.errors")
local files = require("kiln.files")
local lists = require("kiln.lists")

local families = {}

---@class kiln.Family
---@field name string its folder
---@field root integer which of the folders holds it
---@field ops { [integer]: string, tensor_names?: table<string, table<string, string>> }
---@field examples table<string, string[]> lines, by op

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

--- Tests over all ops walk these, so each op must have one.
---@param path string an examples.txt
---@param ops string[]
---@return table<string, string[]>? lines by op
---@return string? fault
local function read_examples(path, ops)
  local content, reason = files.read(path)
  if not content then
    return nil, ("%s: it should have a small problem of each op"):format(reason)
  end
  local examples, number = {}, 0
  for line in (content:gsub("^\239\187\191", "") .. "\n"):gmatch("(.-)\n") do
    local problem = line:gsub("#.*", ""):match("^%s*(.-)%s*$")
    local op = problem:match("%S+")
    number = number + 1
    if op and not lists.find(ops, op) then
      return nil, ("%s:%d: %s"):format(path, number, errors.unknown("op", op, ops))
    elseif op then
      examples[op] = lists.join(examples[op] or {}, { problem })
    end
  end
  for _, op in ipairs(ops) do
    if not examples[op] then
      return nil, ("%s: it has no problem of %s"):format(path, op)
    end
  end
  return examples
end

---@param folder string
---@return kiln.Family? family without its name and root
---@return string? fault
local function read_family(folder)
  local ops, fault = read_names(folder .. "/op/ops.lua")
  if not ops then
    return nil, fault
  end
  local examples, missing = read_examples(folder .. "/check/examples.txt", ops)
  return examples and { ops = ops, examples = examples }, missing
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
        local family, fault = read_family(root .. "/" .. name)
        -- Either kind of name may head an algorithm's folder.
        for _, word in ipairs(lists.join({ name }, family and family.ops or {})) do
          if owners[word] and owners[word] ~= path then
            fault = ("%s: the name %s is taken by %s"):format(path, word, owners[word])
          end
          owners[word] = owners[word] or path
        end
        faults[#faults + 1] = fault
        if family and not fault then
          family.name, family.root, found[name] = name, index, family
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
