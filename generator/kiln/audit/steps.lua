-- The audit's steps, which the generated Ninja file runs in its own folder as `kiln-gen STEP ...`.
local facts = require("kiln.audit.facts")
local files = require("kiln.files")
local judge = require("kiln.audit.judge")
local lists = require("kiln.lists")
local manifest = require("kiln.manifest")
local text = require("kiln.emit.text")

---@type table<string, fun(...: string): integer>
local steps = {}

---@return table<string, kiln.ManifestRow>
local function declarations()
  return manifest.parse(files.read("manifest.tsv") or "")
end

--- Turns an image's listing into its facts.
---@param family string
---@param name string
---@return integer
function steps.inspect(family, name)
  io.write(facts.show(require("kiln.audit." .. family)(io.read("a"), name)))
  return 0
end

--- Follows a compiler's complaint with the spec line that it is about.
---@param path string
---@return integer
function steps.blame(path)
  local build, name = path:match("([^/]+)/([%w_]+)%.%w+$")
  local row = declarations()[name]
  if row then
    io.stderr:write(("%s: error: %s does not compile for %s\n"):format(row.origin, name, build))
  end
  return 1
end

---@param plan kiln.AuditPlan
---@param report fun(name: string, finding: kiln.Finding)
---@return table<string, kiln.Facts> images by name
---@return integer distinct
local function examine(plan, report)
  local sizes, images, first, codes = facts.read("obj/planners.facts"), {}, {}, {}
  for _, name in ipairs(lists.sorted_keys(plan.promises)) do
    local promise = plan.promises[name]
    local image = facts.read(("obj/%s/%s.facts"):format(plan.target.name, name))
    local size = sizes[promise.algorithm]
    local args_bytes = size.args_bytes + promise.tensors * size.tensor_bytes
    for _, finding in ipairs(judge.findings(plan.target, promise, image, name, args_bytes)) do
      report(name, finding)
    end
    -- Two functions may well mean the same, as `add` and `bias` do.
    local key = promise.fn .. " " .. image.digest
    if first[key] then
      report(name, { fatal = false, text = "it has the same code as " .. first[key] })
    end
    images[name], first[key], codes[tostring(image.digest)] = image, first[key] or name, true
  end
  return images, #lists.sorted_keys(codes)
end

--- Judges a target's images, and writes what its rows say of them.
---@param target_name string
---@param strictness string "strict" makes every finding an error
---@return integer
function steps.audit(target_name, strictness)
  ---@type kiln.AuditPlan
  local plan = facts.read(("audit/%s.lua"):format(target_name))
  local declared, failed = declarations(), false
  local images, distinct = examine(plan, function(name, finding)
    local fails = finding.fatal or strictness == "strict"
    local level = fails and "error" or "warning"
    io.write(("%s: %s: %s on %s: "):format(declared[name].origin, level, name, target_name))
    io.write(finding.text, "\n")
    failed = failed or fails
  end)
  if failed then
    return 1
  end
  local out, names = text.c(), lists.sorted_keys(images)
  for _, name in ipairs(names) do
    local usage = judge.usage(plan.target, plan.promises[name], images[name], name)
    local fields = { usage.registers, usage.shared_bytes, usage.resident }
    out:add("#define %s_USAGE %s", name, table.concat(fields, ", "))
  end
  files.write(("obj/usage_%s.h"):format(target_name), out:finish())
  io.write(("%s: %d images audited, %d of them distinct\n"):format(target_name, #names, distinct))
  return 0
end

return steps
