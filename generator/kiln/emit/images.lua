-- A GPU target's compressed images: what they are called, and the assembly that embeds them.
local lists = require("kiln.lists")
local text = require("kiln.emit.text")

local images = {}

--- The runtime's own kernels, built for every GPU target like one more instance. No pack has them.
images.service = "kiln_service"

--- The file endings of a target's images. PTX is kept where there is no cubin, for later GPUs, and
--- on request for drivers too old for the cubin.
---@param target kiln.Target
---@param options kiln.Options
---@return { native?: string, portable?: string }
function images.endings(target, options)
  if target.family == "amd" then
    return { native = "hsaco" }
  end
  return {
    native = options.cubins and "cubin" or nil,
    portable = (target.forward or options.keep_ptx or not options.cubins) and "ptx" or nil,
  }
end

---@class kiln.Image
---@field slot string its field in kiln_image
---@field symbol string
---@field path string before compression

---@param target kiln.Target
---@param name string
---@param options kiln.Options
---@return kiln.Image[]
function images.of(target, name, options)
  local endings = images.endings(target, options)
  return lists.map(lists.sorted_keys(endings), function(slot)
    return {
      slot = slot,
      symbol = ("%s_%s_%s"):format(name, target.name, endings[slot]),
      path = ("obj/%s/%s.%s"):format(target.name, name, endings[slot]),
    }
  end)
end

---@param target kiln.Target
---@param members kiln.Instance[]
---@param options kiln.Options
---@return kiln.Image[]
function images.all(target, members, options)
  local all = options.pack and {} or images.of(target, images.service, options)
  for _, instance in ipairs(members) do
    local own = images.of(target, instance.name, options)
    table.move(own, 1, #own, #all + 1, all)
  end
  return all
end

---@param all kiln.Image[]
---@return string
function images.assembly(all)
  local out = text.c()
  out:add('.section .note.GNU-stack,"",%%progbits')
  out:add(".section .rodata")
  for _, image in ipairs(all) do
    local symbols = ("%s, %s_end"):format(image.symbol, image.symbol)
    out:add(".globl %s; .hidden %s", symbols, symbols)
    out:add('%s: .incbin "%s.zst"; %s_end:', image.symbol, image.path, image.symbol)
  end
  return out:finish()
end

return images
