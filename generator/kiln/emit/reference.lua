-- docs/parameters.md: every algorithm's parameters and build-time rules.
local lists = require("kiln.lists")
local parameters = require("kiln.parameters")
local text = require("kiln.emit.text")

---@param parameter kiln.Parameter
---@return string
local function default_of(parameter)
  if parameter.default == nil then
    return parameter.default_doc or "required"
  end
  return parameter.default_doc or ("`%s`"):format(parameters.text(parameter.default))
end

---@param algorithm kiln.Algorithm
---@return string[]
local function rows_of(algorithm)
  local settable = lists.filter(algorithm.parameters, function(parameter)
    return not parameter.derived
  end)
  return lists.map(settable, function(parameter)
    local each = parameter.per_tensor and " *Per tensor.*" or ""
    return ("| `%s` | %s | %s%s |"):format(
      parameter.name,
      default_of(parameter),
      parameter.doc,
      each
    )
  end)
end

---@param algorithm kiln.Algorithm
---@return string
local function rules_of(algorithm)
  return table.concat(
    lists.map(algorithm.rules, function(rule)
      return "- " .. rule.name
    end),
    "\n"
  )
end

---@param list string[]
---@param others string[]
---@return string[]
local function without(list, others)
  return lists.filter(list, function(item)
    return not lists.find(others, item)
  end)
end

--- One with the same rules as another is told by how its keys differ.
---@param out kiln.Text
---@param algorithm kiln.Algorithm
---@param like? kiln.Algorithm
local function add_algorithm(out, algorithm, like)
  out:add("\n## %s\n", algorithm.path)
  out:add("%s. %s", algorithm.runs_on:upper(), algorithm.doc)
  local rows = rows_of(algorithm)
  if like then
    local missing = lists.map(without(rows_of(like), rows), function(row)
      return row:match("`.-`")
    end)
    rows = without(rows, rows_of(like))
    out:add(
      "\nIt has the rules and the keys of %s%s%s",
      like.path,
      #missing > 0 and ", less " .. table.concat(missing, ", ") or "",
      #rows > 0 and ", and:" or "."
    )
  end
  if #rows > 0 then
    out:add("\n| Key | Default | Meaning |\n|---|---|---|\n%s", table.concat(rows, "\n"))
  end
  if not like and #algorithm.rules > 0 then
    out:add("\nA combination is built where:\n\n%s", rules_of(algorithm))
  end
end

---@param algorithms table<string, kiln.Algorithm>
---@return string
return function(algorithms)
  local out, first_with = text.new(), {}
  out:add("# Algorithms' parameters\n")
  out:add(
    "`kiln-gen --parameters` writes this page from each `algorithm.lua`. [Specs](specs.md) explains"
  )
  out:add("entries, and how a key marked *per tensor* is set for one tensor.")
  for _, algorithm in ipairs(lists.sorted_values(algorithms)) do
    local rules = rules_of(algorithm)
    add_algorithm(out, algorithm, #rows_of(algorithm) > 1 and first_with[rules] or nil)
    first_with[rules] = first_with[rules] or algorithm
  end
  return out:finish()
end
