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

---@param algorithms table<string, kiln.Algorithm>
---@return string
return function(algorithms)
  local out = text.new()
  out:add("# Algorithms' parameters\n")
  out:add(
    "`kiln-gen --parameters` writes this page from each `algorithm.lua`. [Specs](specs.md) explains"
  )
  out:add("entries, and how a key marked *per tensor* is set for one tensor.")
  for _, algorithm in ipairs(lists.sorted_values(algorithms)) do
    out:add("\n## %s\n", algorithm.path)
    out:add("%s. %s\n", algorithm.runs_on:upper(), algorithm.doc)
    out:add("| Key | Default | Meaning |\n|---|---|---|")
    for _, parameter in ipairs(algorithm.parameters) do
      if not parameter.derived then
        local each = parameter.per_tensor and " *Per tensor.*" or ""
        out:add("| `%s` | %s | %s%s |", parameter.name, default_of(parameter), parameter.doc, each)
      end
    end
    for index, rule in ipairs(algorithm.rules) do
      out:add("%s- %s", index == 1 and "\nA combination is built where:\n\n" or "", rule.name)
    end
  end
  return out:finish()
end
