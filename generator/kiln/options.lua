-- kiln-gen's command line.
local errors = require("kiln.errors")
local files = require("kiln.files")
local host = require("kiln.host")
local lists = require("kiln.lists")
local targets = require("kiln.targets")
local types = require("kiln.types")

local options = {}

---@class kiln.Options
---@field specs string[]
---@field algorithms string[]
---@field base string[] a pack's: the specs of the Kiln that it adds to
---@field diff? string
---@field out? string
---@field pack? boolean
---@field targets? string[]
---@field levels? string[]
---@field ops? string[]
---@field types? string[]
---@field functions? string[]
---@field thin? string[]
---@field twins? string[]
---@field catalogue? string
---@field cubins? boolean
---@field keep_ptx? boolean
---@field dry_run? boolean
---@field parameters? boolean
---@field help? boolean

options.usage = [[
Usage: kiln-gen (--out FOLDER | --dry-run | --diff MANIFEST | --parameters) [OPTION]...

Turns YAML specs into C instances, registry tables, a Ninja file and a JSON Schema.

  --out FOLDER         write there; only files that change are rewritten
  --dry-run            print each entry's instances and what each rule dropped
  --diff MANIFEST      print the instances added and removed since an earlier manifest.tsv
  --parameters         print every algorithm's parameters and rules, as Markdown
  --specs SPECS        read this folder or file instead of Kiln's; may be repeated
  --algorithms FOLDER  read algorithms there instead of Kiln's; may be repeated
  --pack               read both beside Kiln's, and keep only the instances that they add
  --base SPECS         with --pack: more specs that Kiln was built with; may be repeated
  --targets LIST       build only these targets
  --levels LIST        build only these instruction sets of the CPU
  --ops LIST           keep tuned instances only of these ops
  --types LIST         keep tuned instances only of these types
  --functions LIST     keep only these fused functions, and copy
  --catalogue WHICH    full, or sample: a subset with every parameter value
  --thin LIST          for these targets, a subset with every type, flag and choice
  --cubins             assemble NVIDIA's PTX with ptxas
  --keep-ptx           with --cubins: embed the PTX too, for drivers older than that ptxas
  --twins LIST         also compile these GPU targets for the host, to simulate them

A LIST is separated by commas or semicolons.
]]

local kinds = {
  out = "word",
  catalogue = "word",
  specs = "repeated",
  algorithms = "repeated",
  base = "repeated",
  diff = "word",
  targets = "list",
  levels = "list",
  ops = "list",
  types = "list",
  functions = "list",
  thin = "list",
  twins = "list",
  pack = "flag",
  cubins = "flag",
  ["keep-ptx"] = "flag",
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

--- Kiln's own specs and algorithms are the default, and the first of a pack's.
---@param parsed kiln.Options
local function add_kilns_own(parsed)
  if parsed.pack or #parsed.specs == 0 then
    table.insert(parsed.base, 1, host.root .. "/specs")
  end
  if parsed.pack or #parsed.algorithms == 0 then
    table.insert(parsed.algorithms, 1, host.root .. "/instances")
  end
end

---@param arguments string[]
---@return kiln.Options? parsed
---@return string? problem
function options.parse(arguments)
  local parsed, at = { specs = {}, algorithms = {}, base = {} }, 1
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
  if not (parsed.out or parsed.dry_run or parsed.diff or parsed.parameters or parsed.help) then
    return nil, "give --out, --dry-run, --diff or --parameters (see --help)"
  elseif parsed.diff and (parsed.out or parsed.dry_run) then
    return nil, "--diff only compares: give it without --out and --dry-run"
  end
  local paths = lists.join(parsed.base, parsed.specs, parsed.algorithms, { parsed.diff })
  for _, path in ipairs(paths) do
    local readable, reason = files.read(path, 0)
    if not readable then
      return nil, "cannot read " .. reason
    end
  end
  add_kilns_own(parsed)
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
    { "target", parsed.thin, lists.sorted_keys(specs.targets) },
    { "twin", parsed.twins, parsed.targets or lists.sorted_keys(specs.targets) },
    { "level", parsed.levels, levels },
    { "op", parsed.ops, lists.sorted_keys(ops) },
    { "type", parsed.types, types.names },
    { "function", parsed.functions, specs.function_names },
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
