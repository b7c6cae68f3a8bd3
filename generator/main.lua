-- kiln-gen: load, validate, expand, select, emit. Returns the exit status: 2 for bad input.
local step = require("kiln.audit.steps")[... or ""]
if step then
  return step(select(2, ...))
end

local algorithms = require("kiln.algorithms")
local catalogue = require("kiln.catalogue")
local emit_all = require("kiln.emit.all")
local errors = require("kiln.errors")
local families = require("kiln.families")
local files = require("kiln.files")
local manifest = require("kiln.manifest")
local options = require("kiln.options")
local reference = require("kiln.emit.reference")
local report = require("kiln.emit.report")
local specs = require("kiln.specs")

---@param message string?
---@return integer
local function refuse(message)
  io.stderr:write(message or "", "\n")
  return 2
end

local parsed, problem = options.parse({ ... })
if not parsed then
  return refuse("kiln-gen: " .. problem)
elseif parsed.help then
  files.print(options.usage)
  return 0
end

local ops, faults = families.load(parsed.algorithms)
if #faults > 0 then
  return refuse(table.concat(faults, "\n"))
end
local known
known, faults = algorithms.load(parsed.algorithms, ops)
if #faults > 0 then
  return refuse(table.concat(faults, "\n"))
elseif parsed.parameters then
  files.print(reference(known))
  return 0
end

local found = errors.new()
local loaded = specs.load(parsed.base, parsed.specs, known, found)
local merged = catalogue.merge(loaded, found)
if #found.list > 0 then
  return refuse(table.concat(found:lines(), "\n"))
end
problem = options.check(parsed, loaded)
if problem then
  return refuse("kiln-gen: " .. problem)
end

local built = catalogue.select(loaded, merged, ops, parsed)
if parsed.diff then
  local before = manifest.parse(files.read(parsed.diff) or "")
  if not next(before) then
    return refuse(("kiln-gen: %s is no manifest.tsv, which --out writes"):format(parsed.diff))
  end
  files.print(manifest.diff(before, manifest.parse(manifest.show(loaded, built))))
elseif parsed.dry_run then
  files.print(report(loaded, built, parsed))
elseif #built.instances == 0 then
  local why = report(loaded, built, parsed)
  return refuse(why .. "kiln-gen: the specs give no instance for the chosen targets and levels")
else
  local written = files.sync(parsed.out, emit_all(loaded, built, parsed))
  files.print(("kiln-gen: %d instances, %d files written\n"):format(#built.instances, written))
end
return 0
