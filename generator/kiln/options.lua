-- kiln-gen's command line.
local errors = require("kiln.errors")
local host = require("kiln.host")
local lists = require("kiln.lists")
local targets = require("kiln.targets")
local types = require("kiln.types")

local options = {}

---@class kiln.Options
---@field specs string[]
---@field algorithms string[]
---@field out? string
---@field targets? string[]
---@field levels? string[]
---@field ops? string[]
---@field types? string[]
---@field twins? string[]
---@field catalogue? string
---@field cubins? boolean
---@field dry_run? boolean
---@field parameters? boolean
---@field help? boolean

options.usage = [[
Usage: kiln-gen (--out FOLDER | --dry-run | --parameters) [OPTION]...

Turns YAML specs into C instances, registry tables and a Ninja file.

  --out FOLDER         write there; only files that change are rewritten
  --dry-run            print each entry's instances and what each rule dropped
  --parameters         print every algorithm's parameters and rules, as Markdown
  --specs FOLDER       read specs there instead of Kiln's; may be repeated
  --algorithms FOLDER  read algorithms there instead of Kiln's; may be repeated
  --targets LIST       build only these targets
  --levels LIST        build only these instruction sets of the CPU
  --ops LIST           keep tuned instances only of these ops
  --types LIST         keep tuned instances only of these types
  --catalogue WHICH    full, or sample: a subset with every parameter value
  --cubins             assemble NVIDIA's PTX with ptxas
  --twins LIST         also compile these GPU targets for the host, to simulate them

A LIST is separated by commas or semicolons.
]]

local kinds = {
  out = "word",
  catalogue = "word",
  specs = "repeated",
  algorithms = "repeated",
  targets = "list",
  levels = "list",
  ops = "list",
  types = "list",
  twins = "list",
  cubins = "flag",
  ["dry-run"] = "flag",
  parameters = "flag",
  help = "flag",
}

---@param text string
---@return string[]?
local function split(text)
  local words = {}
  for word in text:gmatch("[^,;%s]+") do
    words[#words + 1] = word
  end
  return #words > 0 and words or nil
end

---@param arguments string[]
---@return kiln.Options? parsed
---@return string? problem
function options.parse(arguments)
  local parsed, at = { specs = {}, algorithms = {} }, 1
  while arguments[at] do
    local name, equals, value = arguments[at]:match("^%-%-([^=]*)(=?)(.*)$")
    local kind = kinds[name]
    if not kind then
      return nil, errors.unknown("option", name or arguments[at], lists.sorted_keys(kinds))
    elseif kind ~= "flag" and equals == "" then
      at = at + 1
      value = arguments[at]
    end
    if not value then
      return nil, ("--%s needs a value"):format(name)
    elseif kind == "repeated" then
      table.insert(parsed[name], value)
    elseif kind == "list" then
      parsed[name] = split(value)
    else
      parsed[name:gsub("%-", "_")] = kind == "flag" or value
    end
    at = at + 1
  end
  if not (parsed.out or parsed.dry_run or parsed.parameters or parsed.help) then
    return nil, "give --out, --dry-run or --parameters (see --help)"
  end
  parsed.specs[1] = parsed.specs[1] or host.root .. "/specs"
  parsed.algorithms[1] = parsed.algorithms[1] or host.root .. "/instances"
  parsed.types = parsed.types
    and lists.map(parsed.types, function(word)
      return types.canonical(word) or word
    end)
  return parsed
end

--- Checks the words that only the specs and the algorithms can confirm.
---@param parsed kiln.Options
---@param specs kiln.Specs
---@return string? problem
function options.check(parsed, specs)
  local ops = {}
  for _, algorithm in pairs(specs.algorithms) do
    ops[algorithm.op] = true
  end
  local levels = lists.map(targets.levels, function(level)
    return level.name
  end)
  for _, check in ipairs({
    { "target", parsed.targets, lists.sorted_keys(specs.targets) },
    { "twin", parsed.twins, parsed.targets or lists.sorted_keys(specs.targets) },
    { "level", parsed.levels, levels },
    { "op", parsed.ops, lists.sorted_keys(ops) },
    { "type", parsed.types, types.names },
    { "catalogue", { parsed.catalogue }, { "full", "sample" } },
  }) do
    for _, word in ipairs(check[2] or {}) do
      if not lists.find(check[3], word) then
        return errors.unknown(check[1], word, check[3])
      end
    end
  end
  return nil
end

return options
