-- A fused function's steps: straight-line code in which each value is computed once.
local operations = require("kiln.operations")

local program = {}

---@class kiln.Step
---@field operation string "input", "scalar", "number", or a key of kiln.operations
---@field of integer[] earlier steps, counted from 1; or which input or scalar
---@field number? number

---@class kiln.Program
---@field steps kiln.Step[]
---@field private known table<string, integer>
local Program = {}
Program.__index = Program

---@return kiln.Program
function program.new()
  return setmetatable({ steps = {}, known = {} }, Program)
end

---@private
---@param key string
---@param step kiln.Step
---@return integer
function Program:intern(key, step)
  if not self.known[key] then
    table.insert(self.steps, step)
    self.known[key] = #self.steps
  end
  return self.known[key]
end

---@param operation string
---@param ... integer
---@return integer step
function Program:apply(operation, ...)
  local of = { ... }
  return self:intern(operation .. table.concat(of, ","), { operation = operation, of = of })
end

---@param number number
---@return integer step
function Program:number(number)
  return self:intern(("%a"):format(number), { operation = "number", of = {}, number = number })
end

--- Whether integers in give integers out, so that the steps can run in i64.
---@return boolean
function Program:integral()
  for _, step in ipairs(self.steps) do
    local operation, number = operations[step.operation], step.number or 0
    if operation and not operation.integral or number % 1 ~= 0 or number > 2 ^ 53 then
      return false
    end
  end
  return true
end

---@return integer
function Program:cost()
  local cost = 0
  for _, step in ipairs(self.steps) do
    cost = cost + (operations[step.operation] or { cost = 0 }).cost
  end
  return cost
end

return program
