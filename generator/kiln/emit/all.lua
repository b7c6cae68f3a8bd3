-- Everything that the generator writes, as text by path.
local audit = require("kiln.emit.audit")
local function_header = require("kiln.emit.function")
local images = require("kiln.emit.images")
local instance_source = require("kiln.emit.instance")
local lists = require("kiln.lists")
local ninja = require("kiln.emit.ninja")
local params_header = require("kiln.emit.params")
local tables = require("kiln.emit.tables")
local text = require("kiln.emit.text")

--- Where each instance came from. Only this file changes when an entry merely moves.
---@param specs kiln.Specs
---@param built kiln.Catalogue
---@return string
local function manifest(specs, built)
  local ids = {}
  for _, build in ipairs(built.builds) do
    for _, instance in ipairs(built.members[build.id]) do
      ids[instance] = lists.join(ids[instance] or {}, { build.id })
    end
  end
  local out = text.new("# %s")
  for _, instance in ipairs(built.instances) do
    local at, builds = instance.at, table.concat(ids[instance], ",")
    local file = specs.short_names[at.file]:gsub("%c", "?")
    out:add("%s\t%s\t%s:%d:%d", instance.name, builds, file, at.line, at.column)
  end
  return out:finish()
end

---@param specs kiln.Specs
---@param built kiln.Catalogue
---@param options kiln.Options
---@return table<string, string>
return function(specs, built, options)
  local contents = {
    ["audit/planners.c"] = audit.probe(built.algorithms),
    ["build.ninja"] = ninja(built, options),
    ["manifest.tsv"] = manifest(specs, built),
    ["tables/pack.c"] = tables.pack(built),
  }
  for _, instance in ipairs(built.instances) do
    contents[("instances/%s.c"):format(instance.name)] = instance_source(instance)
  end
  for _, fn in ipairs(built.functions) do
    contents[("functions/%s.h"):format(fn.name)] = function_header(fn)
  end
  for _, algorithm in ipairs(built.algorithms) do
    contents[("algorithms/%s.h"):format(algorithm.symbol)] = params_header(algorithm)
  end
  for _, target in ipairs(built.targets) do
    contents[("tables/%s.c"):format(target.name)] = tables.target(built, target, options)
    if target.family ~= "cpu" then
      local members = built.members[target.name]
      local all = images.all(target, members, options)
      contents[("tables/%s.s"):format(target.name)] = images.assembly(all)
      contents[("audit/%s.lua"):format(target.name)] = audit.plan(target, members)
    end
  end
  return contents
end
