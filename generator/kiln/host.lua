---@meta
-- The types of what host.c provides. This file is never run.

---@class kiln.Event
---@field kind "scalar"|"alias"|"list"|"map"|"end"|"frame"|"error"
---@field line integer
---@field column integer
---@field value string
---@field anchor? string
---@field offset? integer
---@field context? string
---@field context_line? integer

--- A row of include/kiln/type_table.h.
---@class kiln.Type
---@field name string
---@field aliases string with spaces between
---@field class "float"|"signed"|"unsigned"|"bool"
---@field bits integer
---@field exponent_bits integer
---@field mantissa_bits integer
---@field holds table<string, boolean> the types whose every value it holds exactly

---@class kiln.Host
---@field types kiln.Type[]
---@field root string the folder with Kiln's generator, instances and specs
---@field yaml_events fun(text: string): fun(): kiln.Event?
---@field list_folder fun(path: string): string[]?, string?
---@field is_folder fun(path: string): boolean
---@field make_folder fun(path: string): boolean?, string?
local host = {}

return host
