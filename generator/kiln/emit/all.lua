-- Everything that the generator writes, as text by path.
local audit = require("kiln.emit.audit")
local frame_source = require("kiln.emit.frame")
local function_header = require("kiln.emit.function")
local images = require("kiln.emit.images")
local instance_source = require("kiln.emit.instance")
local manifest = require("kiln.manifest")
local ninja = require("kiln.emit.ninja")
local ops = require("kiln.emit.ops")
local params_header = require("kiln.emit.params")
local planner_source = require("kiln.emit.planner")
local schema = require("kiln.emit.schema")
local tables = require("kiln.emit.tables")

---@param specs kiln.Specs
---@param built kiln.Catalogue
---@param options kiln.Options
---@return table<string, string>
return function(specs, built, options)
  local contents = {
    ["audit/planners.c"] = audit.probe(built.algorithms),
    ["manifest.tsv"] = manifest.show(specs, built),
    ["spec.schema.json"] = schema(specs),
    ["tables/checks.c"] = ops.checks(built.families),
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
    contents[("planners/%s.c"):format(algorithm.symbol)] = planner_source(algorithm)
    for _, frame in ipairs(algorithm.frames or {}) do
      if type(frame) ~= "string" then
        contents[("instances/frame_%s.c"):format(frame.name)] = frame_source(frame)
      end
    end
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
  contents["build.ninja"] = ninja(built, options, contents)
  return contents
end
