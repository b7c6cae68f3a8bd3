-- The grammar of fused functions. Text goes in and steps come out; none of the text survives.
--
--   comparison = sum [ ("<" | "<=" | ">" | ">=" | "==" | "!=") sum ]
--   sum        = product { ("+" | "-") product }
--   product    = factor { ("*" | "/") factor }
--   factor     = ("-" | "+") factor | number | name | call | "(" comparison ")"
--   call       = name "(" comparison { "," comparison } ")"
local errors = require("kiln.errors")
local limits = require("kiln.limits")
local lists = require("kiln.lists")
local operations = require("kiln.operations")

local expression = {}

--- Functions that are spelled out in terms of operations.
---@type table<string, { arity: integer, build: fun(p: kiln.Program, ...: integer): integer }>
local shorthands = {
  clamp = {
    arity = 3,
    build = function(p, x, low, high)
      return p:apply("min", p:apply("max", x, low), high)
    end,
  },
  rsqrt = {
    arity = 1,
    build = function(p, x)
      return p:apply("div", p:number(1), p:apply("sqrt", x))
    end,
  },
}

local callable = lists.filter(lists.sorted_keys(operations), function(name)
  return operations[name].callable
end)
callable = lists.join(callable, lists.sorted_keys(shorthands))
table.sort(callable)

local comparisons =
  { ["<"] = "lt", ["<="] = "le", [">"] = "lt", [">="] = "le", ["=="] = "eq", ["!="] = "ne" }
local sums = { ["+"] = "add", ["-"] = "sub" }
local products = { ["*"] = "mul", ["/"] = "div" }
local hints = {
  ["?"] = "write where(c, a, b)",
  ["^"] = "write pow(a, b)",
  ["**"] = "write pow(a, b)",
  ["="] = 'write "=="',
}
local token_patterns = {
  "^%d+%.?%d*[eE][-+]?%d+",
  "^%.%d+[eE][-+]?%d+",
  "^%d+%.?%d*",
  "^%.%d+",
  "^[%a_][%w_]*",
  "^[<>=!]=",
  "^%*%*",
  "^" .. utf8.charpattern,
}

---@class kiln.Parser
---@field node kiln.Node
---@field program kiln.Program
---@field names table<string, integer>
---@field token string "" at the end
---@field at integer where the token starts
---@field depth integer
local Parser = {}
Parser.__index = Parser

---@param format string
---@param ... any
function Parser:fail(format, ...)
  local text = errors.quote(self.node.value)
  errors.fail(self.node, "%s, at character %d of %s", format:format(...), self.at, text)
end

---@param wanted string
function Parser:unexpected(wanted)
  local got = self.token == "" and "the end" or errors.quote(self.token)
  local hint = hints[self.token] and (" (%s)"):format(hints[self.token]) or ""
  self:fail("expected %s but found %s%s", wanted, got, hint)
end

---@return string token the one that it leaves behind
function Parser:advance()
  local text, passed = self.node.value, self.token
  self.at = text:match("^%s*()", self.at + #passed)
  self.token = ""
  for _, pattern in ipairs(token_patterns) do
    self.token = self.token ~= "" and self.token or text:match(pattern, self.at) or ""
  end
  return passed
end

---@param token string
function Parser:expect(token)
  if self.token ~= token then
    self:unexpected(errors.quote(token))
  end
  self:advance()
end

---@return integer
function Parser:call()
  local name = self.token
  if not lists.find(callable, name) then
    self:fail("%s", errors.unknown("function", name, callable))
  end
  self:advance()
  local arguments = {}
  repeat
    self:advance()
    table.insert(arguments, self:comparison())
  until self.token ~= ","
  local arity = (shorthands[name] or operations[name]).arity
  if self.token == ")" and #arguments ~= arity then
    self:fail("%s takes %d argument%s, not %d", name, arity, arity > 1 and "s" or "", #arguments)
  end
  self:expect(")")
  if shorthands[name] then
    return shorthands[name].build(self.program, table.unpack(arguments))
  end
  return self.program:apply(name, table.unpack(arguments))
end

---@return integer
function Parser:operand()
  local token = self.token
  if token:find("^%.?%d") then
    local number = tonumber(token) * 1.0
    if number == math.huge then
      self:fail("the number is too large for f64")
    end
    self:advance()
    return self.program:number(number)
  elseif not token:find("^[%a_]") then
    self:unexpected('a number, a name or "("')
  elseif self.node.value:find("^%s*%(", self.at + #token) then
    return self:call()
  elseif not self.names[token] then
    self:fail("%s", errors.unknown("name", token, lists.sorted_keys(self.names)))
  end
  return self.names[self:advance()]
end

---@return integer
function Parser:factor()
  self.depth = self.depth + 1
  if self.depth > limits.expression_depth then
    self:fail("nesting passes the limit of %d levels", limits.expression_depth)
  end
  local result
  if sums[self.token] then
    local negative = self:advance() == "-"
    result = self:factor()
    result = negative and self.program:apply("neg", result) or result
  elseif self.token == "(" then
    self:advance()
    result = self:comparison()
    self:expect(")")
  else
    result = self:operand()
  end
  self.depth = self.depth - 1
  return result
end

---@param operators table<string, string>
---@param operand fun(self: kiln.Parser): integer
---@return integer
function Parser:chain(operators, operand)
  local result = operand(self)
  while operators[self.token] do
    local operation = operators[self:advance()]
    result = self.program:apply(operation, result, operand(self))
  end
  return result
end

---@return integer
function Parser:product()
  return self:chain(products, Parser.factor)
end

---@return integer
function Parser:comparison()
  local left = self:chain(sums, Parser.product)
  if not comparisons[self.token] then
    return left
  end
  local sign = self:advance()
  local right = self:chain(sums, Parser.product)
  if comparisons[self.token] then
    self:fail("comparisons do not chain (multiply two of them)")
  end
  if sign:sub(1, 1) == ">" then
    left, right = right, left
  end
  return self.program:apply(comparisons[sign], left, right)
end

--- Adds an expression's steps to a program.
---@param node kiln.Node a scalar
---@param program kiln.Program
---@param names table<string, integer> the step that each name stands for
---@return integer step the expression's value
function expression.compile(node, program, names)
  if #node.value > limits.expression_length then
    errors.fail(node, "the expression passes the limit of %d characters", limits.expression_length)
  end
  local state = { node = node, program = program, names = names, token = "", at = 1, depth = 0 }
  local parser = setmetatable(state, Parser)
  parser:advance()
  local result = parser:comparison()
  if parser.token ~= "" then
    parser:unexpected("an operator")
  elseif #program.steps > limits.steps then
    errors.fail(node, "the function passes the limit of %d steps", limits.steps)
  end
  return result
end

return expression
