-- Reading and writing files, in an order that does not depend on the file system.
local host = require("kiln.host")
local lists = require("kiln.lists")

local files = {}

--- Stops the run over a failed system call, without a Lua source position.
---@generic T
---@param result T?
---@param message string?
---@return T
local function checked(result, message)
  if not result then
    error(message, 0)
  end
  return result
end

--- Every file under a folder, as sorted relative paths. Hidden ones, such as editors' locks, are
--- left out.
---@param folder string
---@return string[]
function files.under(folder)
  local found = {}
  for _, name in ipairs(checked(host.list_folder(folder))) do
    if name:sub(1, 1) ~= "." then
      local path = folder .. "/" .. name
      for _, rest in ipairs(host.is_folder(path) and files.under(path) or { false }) do
        found[#found + 1] = rest and name .. "/" .. rest or name
      end
    end
  end
  table.sort(found)
  return found
end

---@param path string
---@param most? integer bytes
---@return string? text
---@return string? reason
function files.read(path, most)
  local file <close>, reason = io.open(path, "rb")
  if not file then
    return nil, reason
  end
  return file:read(most or "a") or ""
end

---@param path string
local function make_parents(path)
  for slash in path:gmatch("()/") do
    if slash > 1 then
      checked(host.make_folder(path:sub(1, slash - 1)))
    end
  end
end

--- A file that is already right keeps its time, so that nothing rebuilds for it.
---@param path string
---@param text string
---@return boolean changed
function files.write(path, text)
  if files.read(path, #text + 1) == text then
    return false
  end
  make_parents(path)
  local file = checked(io.open(path .. ".new", "wb"))
  local _, write_fault = file:write(text)
  local _, close_fault = file:close()
  if write_fault or close_fault then
    os.remove(path .. ".new")
    error(("cannot write %s: %s"):format(path, write_fault or close_fault), 0)
  end
  checked(os.rename(path .. ".new", path))
  return true
end

--- Writes to standard output, and stops the run if that fails, as it does on a full disk.
---@param text string
function files.print(text)
  local written, fault = io.stdout:write(text)
  if written then
    written, fault = io.stdout:flush()
  end
  checked(written, ("cannot write to standard output: %s"):format(fault))
end

--- Makes `folder` hold exactly `contents`. Only subfolders that `contents` uses are cleared of
--- other files.
---@param folder string
---@param contents table<string, string> by relative path
---@return integer written
function files.sync(folder, contents)
  local written, owned = 0, {}
  for _, name in ipairs(lists.sorted_keys(contents)) do
    written = written + (files.write(folder .. "/" .. name, contents[name]) and 1 or 0)
    owned[name:match("^[^/]*/") or ""] = true
  end
  owned[""] = nil
  for _, subfolder in ipairs(lists.sorted_keys(owned)) do
    for _, name in ipairs(files.under(folder .. "/" .. subfolder)) do
      local path = folder .. "/" .. subfolder .. name
      local stale = not contents[subfolder .. name]
      if stale and (files.read(path, 100) or ""):find("by kiln-gen", 1, true) then
        checked(os.remove(path))
      end
    end
  end
  return written
end

return files
