-- The table of ops, for the registry, and the table of their checks, for the kiln command.
local lists = require("kiln.lists")
local text = require("kiln.emit.text")

local ops = {}

---@param line string
---@return string
local function c_string(line)
  local escaped = line:gsub("[^%w _=:,.@+-]", function(byte)
    return ("\\%03o"):format(byte:byte())
  end)
  return '"' .. escaped .. '"'
end

--- Declares each op's definition.
---@param out kiln.Text
---@param families kiln.Family[]
---@return string initialiser of the pack's `ops` and `op_count`
function ops.rows(out, families)
  local rows = {}
  for _, family in ipairs(families) do
    for _, op in ipairs(family.ops) do
      local examples = table.concat(lists.map(family.examples[op], c_string), ",\n      ")
      out:add("extern const kiln_op %s_op;", op)
      local format = '{{"%s", "%s", (const char *const[]){\n      %s, NULL}, NULL}, &%s_op}'
      rows[op] = format:format(op, family.name, examples, op)
    end
  end
  local sorted = lists.sorted_values(rows)
  local all = table.concat(sorted, ",\n    ")
  return #sorted == 0 and "NULL, 0" or ("(const kiln_op_row[]){\n    %s}, %d"):format(all, #sorted)
end

---@param families kiln.Family[]
---@return string
function ops.checks(families)
  local out = text.c()
  out:add('#include "kiln/check.h"')
  -- What a family forgot then fails the link.
  out:add("#pragma GCC visibility push(hidden)")
  for _, family in ipairs(families) do
    out:add("extern const kiln_reference %s_reference;", family.name)
    out:add("extern const kiln_problems %s_problems;", family.name)
  end
  out:add("#pragma GCC visibility pop")
  out:add("const kiln_check kiln_checks[] = {")
  for _, family in ipairs(families) do
    out:add('  {"%s", &%s_reference, &%s_problems},', family.name, family.name, family.name)
  end
  out:add("  {NULL, NULL, NULL}};")
  return out:finish()
end

return ops
