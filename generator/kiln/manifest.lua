-- manifest.tsv: each instance, the builds that have it, and where the specs declare it. Only this
-- file changes when an entry merely moves.
local lists = require("kiln.lists")
local text = require("kiln.emit.text")

local manifest = {}

---@class kiln.ManifestRow
---@field builds string[]
---@field origin string

---@param specs kiln.Specs
---@param built kiln.Catalogue
---@return string
function manifest.show(specs, built)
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

---@param contents string
---@return table<string, kiln.ManifestRow> by instance
function manifest.parse(contents)
  local rows = {}
  for name, ids, origin in contents:gmatch("\n([%w_]+)\t([^\t\n]*)\t([^\r\n]*)") do
    local builds = {}
    for id in ids:gmatch("[^,]+") do
      builds[#builds + 1] = id
    end
    rows[name] = { builds = builds, origin = origin }
  end
  return rows
end

---@param out kiln.Text
---@param sign string
---@param rows table<string, kiln.ManifestRow>
---@param others table<string, kiln.ManifestRow>
---@return integer count
local function add_missing(out, sign, rows, others)
  local count = 0
  for _, name in ipairs(lists.sorted_keys(rows)) do
    local missing = lists.filter(rows[name].builds, function(id)
      return not (others[name] and lists.find(others[name].builds, id))
    end)
    if #missing > 0 then
      out:add("%s %s\t%s\t%s", sign, name, table.concat(missing, ","), rows[name].origin)
      count = count + 1
    end
  end
  return count
end

--- The instances that each build gains and loses.
---@param before table<string, kiln.ManifestRow>
---@param after table<string, kiln.ManifestRow>
---@return string
function manifest.diff(before, after)
  local out = text.new()
  local added, removed = add_missing(out, "+", after, before), add_missing(out, "-", before, after)
  out:add("%d added, %d removed", added, removed)
  return out:finish()
end

return manifest
