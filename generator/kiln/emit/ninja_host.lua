-- The part of the Ninja file that compiles host code: planners and the registry's tables.

---@param out kiln.Text
---@param built kiln.Catalogue
---@return string[] objects
return function(out, built)
  local objects = {}
  ---@param name string
  ---@param source string
  local function add(name, source)
    table.insert(objects, ("obj/%s.o"):format(name))
    out:add("build obj/%s.o: host %s", name, source)
  end
  for _, algorithm in ipairs(built.algorithms) do
    add(algorithm.symbol, ("planners/%s.c"):format(algorithm.symbol))
  end
  out:add("build obj/planners.o: host audit/planners.c")
  out:add("build obj/planners.facts: probe obj/planners.o %s", table.concat(objects, " $\n    "))
  add("pack", "tables/pack.c")
  for _, target in ipairs(built.targets) do
    local usage = target.family ~= "cpu" and (" | obj/usage_%s.h"):format(target.name) or ""
    add("rows_" .. target.name, ("tables/%s.c%s"):format(target.name, usage))
  end
  return objects
end
