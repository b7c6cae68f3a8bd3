-- The dry run: each entry's instances, and what each rule dropped.
local catalogue = require("kiln.catalogue")
local errors = require("kiln.errors")
local lists = require("kiln.lists")
local text = require("kiln.emit.text")

--- "3" where every build agrees, or else "3 on gfx942, 1 on sm_80".
---@param counts table<string, integer>
---@param builds kiln.Build[]
---@return string?
local function show_counts(counts, builds)
  local parts, same = {}, true
  for _, build in ipairs(builds) do
    same = same and counts[build.id] == counts[builds[1].id]
    parts[#parts + 1] = counts[build.id] and ("%d on %s"):format(counts[build.id], build.id)
  end
  return #parts > 0 and (same and tostring(counts[builds[1].id]) or table.concat(parts, ", "))
    or nil
end

---@param out kiln.Text
---@param expansion kiln.Expansion
---@param members table<string, table<string, boolean>> names by build id
---@param quiet? boolean leave it out if it gives nothing
local function add_entry(out, expansion, members, quiet)
  local entry = expansion.entry
  local builds = lists.filter(entry.builds, function(build)
    return members[build.id]
  end)
  local lines = {}
  for _, instance in ipairs(expansion.instances) do
    local ids = {}
    for _, build in ipairs(builds) do
      ids[#ids + 1] = instance.builds[build.id] and members[build.id][instance.name] and build.id
        or nil
    end
    local only = #ids < #builds and ("  (%s)"):format(table.concat(ids, ", ")) or ""
    lines[#lines + 1] = #ids > 0 and instance.name .. only or nil
  end
  if #lines == 0 and quiet then
    return
  end
  local plural = #lines == 1 and "" or "s"
  out:add("%s: %s: %d instance%s", errors.where(entry.at), entry.algorithm.path, #lines, plural)
  table.sort(lines)
  for _, line in ipairs(lines) do
    out:add("  %s", line)
  end
  for _, rule in ipairs(lists.sorted_keys(expansion.dropped)) do
    local counts = show_counts(expansion.dropped[rule], builds)
    if counts then
      out:add('  dropped by "%s": %s', rule, counts)
    end
  end
end

---@param specs kiln.Specs
---@param built kiln.Catalogue
---@param options kiln.Options
---@return string
return function(specs, built, options)
  local out, members = text.new(), {}
  for _, build in ipairs(catalogue.builds(specs, options)) do
    members[build.id] = {}
    for _, instance in ipairs(built.members[build.id] or {}) do
      members[build.id][instance.name] = true
    end
  end
  for _, expansion in ipairs(specs.expansions) do
    add_entry(out, expansion, members, options.pack and not specs.added[expansion.entry.at.file])
  end
  out:add("")
  for _, build in ipairs(built.builds) do
    out:add("%-10s %6d instances", build.id, #built.members[build.id])
  end
  return out:finish()
end
