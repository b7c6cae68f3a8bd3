-- YAML text to a tree of nodes that remember where they came from. Scalars stay text: the key
-- that reads one decides what it must be.
local errors = require("kiln.errors")
local host = require("kiln.host")
local limits = require("kiln.limits")

local yaml = {}

---@class kiln.Node: kiln.Place
---@field kind "scalar"|"list"|"map"
---@field value string a scalar's text
---@field items kiln.Node[] a list's
---@field keys kiln.Node[] a map's, in order
---@field fields table<string, kiln.Node> a map's values
---@field weight integer the nodes that it stands for once aliases are expanded

---@class kiln.YamlReader
---@field file string
---@field text string
---@field events fun(): kiln.Event?
---@field anchors table<string, kiln.Node>
---@field weight integer
---@field found kiln.Errors

---@param reader kiln.YamlReader
---@param event kiln.Event
local function fail_to_parse(reader, event)
  local at = { file = reader.file, line = event.line, column = event.column }
  if event.offset then
    local before = reader.text:sub(1, event.offset)
    at.line, at.column =
      select(2, before:gsub("\n", "")) + 1, before:reverse():find("\n") or #before + 1
  end
  local lines = reader.text:gmatch("([^\n]*)\n?")
  for _ = 2, at.line do
    lines()
  end
  if (lines() or ""):find("^ *\t") then
    errors.fail(at, "bad YAML: it allows no tab here: indent with spaces")
  end
  local context = event.context and (" (%s from line %d)"):format(event.context, event.context_line)
  errors.fail(at, "bad YAML: %s%s", event.value, context or "")
end

---@param reader kiln.YamlReader
---@return kiln.Event?
local function next_event(reader)
  local event = reader.events()
  while event and event.kind == "frame" do
    event = reader.events()
  end
  if event and event.kind == "error" then
    fail_to_parse(reader, event)
  end
  return event
end

--- Adds what `<<` brings. A map's own keys win, and then earlier merges.
---@param map kiln.Node
---@param merged kiln.Node
local function merge(map, merged)
  for _, source in ipairs(merged.items or { merged }) do
    if source.kind ~= "map" then
      errors.fail(source, '"<<" takes a map or a list of maps')
    end
    for _, key in ipairs(source.keys) do
      if not map.fields[key.value] then
        table.insert(map.keys, key)
        map.fields[key.value] = source.fields[key.value]
      end
    end
  end
end

---@param node kiln.Node
---@param children kiln.Node[] keys and values in turn
---@param found kiln.Errors
local function fill_map(node, children, found)
  node.keys, node.fields = {}, {}
  local first, merged = {}, nil
  for i = 1, #children, 2 do
    local key, value = children[i], children[i + 1]
    if key.kind ~= "scalar" then
      errors.fail(key, "a key must be plain text, not a %s", key.kind)
    elseif first[key.value] then
      local line = first[key.value].line
      found:add(key, "repeated key %s (first on line %d)", errors.quote(key.value), line)
    elseif key.value == "<<" then
      first[key.value], merged = key, value
    else
      first[key.value], node.fields[key.value] = key, value
      table.insert(node.keys, key)
    end
  end
  if merged then
    merge(node, merged)
  end
end

---@param reader kiln.YamlReader
---@param event kiln.Event
---@param depth integer
---@return kiln.Node
local function read_node(reader, event, depth)
  local node = { file = reader.file, line = event.line, column = event.column, kind = event.kind }
  local aliased = event.kind == "alias" and reader.anchors[event.value]
  if event.kind == "alias" and not aliased then
    errors.fail(node, "no anchor %s is complete before this alias", errors.quote(event.value))
  end
  local before = reader.weight
  reader.weight = before + (aliased and aliased.weight or 1)
  if reader.weight > limits.expanded_nodes then
    local limit = limits.expanded_nodes
    errors.fail(node, "with its aliases expanded, the file passes the limit of %d nodes", limit)
  elseif depth > limits.nesting then
    errors.fail(node, "nesting passes the limit of %d levels", limits.nesting)
  end
  if aliased then
    return aliased
  end

  if event.kind == "scalar" then
    node.value = event.value
  else
    local children, child = {}, next_event(reader)
    while child and child.kind ~= "end" do
      table.insert(children, read_node(reader, child, depth + 1))
      child = next_event(reader)
    end
    if event.kind == "map" then
      fill_map(node, children, reader.found)
    else
      node.items = children
    end
  end
  node.weight = reader.weight - before
  if event.anchor then
    reader.anchors[event.anchor] = node
  end
  return node
end

--- The root of each document. Calls `errors.fail` where it cannot go on.
---@param file string the name to show
---@param text string
---@param found kiln.Errors
---@return kiln.Node[]
function yaml.parse(file, text, found)
  local events = host.yaml_events(text)
  ---@type kiln.YamlReader
  local reader =
    { file = file, text = text, events = events, anchors = {}, weight = 0, found = found }
  local roots = {}
  for event in next_event, reader do
    table.insert(roots, read_node(reader, event, 1))
  end
  return roots
end

return yaml
