-- The Ninja file for the instances. Its rules, which hold every path and flag of one machine, are
-- in rules.ninja, which CMake writes beside it.
local add_host_code = require("kiln.emit.ninja_host")
local images = require("kiln.emit.images")
local lists = require("kiln.lists")
local text = require("kiln.emit.text")

---@class kiln.Source
---@field name string
---@field path string
---@field threads? integer
---@field resident? integer
---@field shared_bytes? integer
---@field amd_flags? string

---@param members kiln.Instance[]
---@return kiln.Source[]
local function sources_of(members)
  return lists.map(members, function(instance)
    local algorithm = instance.algorithm
    return {
      name = instance.name,
      path = ("instances/%s.c"):format(instance.name),
      threads = algorithm.threads and algorithm.threads(instance.p),
      resident = algorithm.resident and algorithm.resident(instance.p),
      shared_bytes = algorithm.shared_bytes and algorithm.shared_bytes(instance.p),
      amd_flags = algorithm.amd_flags,
    }
  end)
end

---@param algorithm kiln.Algorithm
---@param source string
---@return string
local function path_of(algorithm, source)
  return ("${algorithms%d}/%s"):format(algorithm.source_roots[source], source)
end

---@param members kiln.Instance[]
---@return kiln.Source[]
local function frames_of(members)
  local frames = {}
  for _, instance in ipairs(members) do
    for _, path in ipairs(instance.algorithm.frames or {}) do
      local name = "frame_" .. path:gsub("%.c$", ""):gsub("/", "_")
      frames[path] = { name = name, path = path_of(instance.algorithm, path) }
    end
  end
  return lists.sorted_values(frames)
end

---@param out kiln.Text
---@param build kiln.Build
---@param sources kiln.Source[]
---@return string[] objects
local function add_cpu(out, build, sources)
  return lists.map(sources, function(source)
    local object = ("obj/%s/%s.o"):format(build.id, source.name)
    out:add("build %s: cpu %s", object, source.path)
    out:add(
      "  flags = -DKILN_LEVEL=%s -DKILN_VECTOR_BYTES=%d%s",
      text.identifier(build.id),
      build.vector_bytes,
      build.id ~= "generic"
          and (" -march=%s -mprefer-vector-width=%d"):format(build.id, 8 * build.vector_bytes)
        or ""
    )
    return object
  end)
end

--- What a kernel knows of its target.
---@param build kiln.Build
---@return string
local function target_flags(build)
  local matrix = build.matrix and " -DKILN_MATRIX_" .. build.matrix:upper() or ""
  return ("-DKILN_WAVE=%d%s"):format(build.wave, matrix)
end

--- What tells the compiler how many registers a thread may have.
---@param build kiln.Build
---@param source kiln.Source
---@return string
local function bounds_of(build, source)
  if build.family == "nvidia" then
    local attribute = "-Xclang -default-function-attr -Xclang nvvm."
    local resident = source.resident and (" %sminctasm=%d"):format(attribute, source.resident)
    return ("%smaxntid=%d%s"):format(attribute, source.threads, resident or "")
  end
  -- AMD counts the waves on each of a unit's four SIMDs. Registers need no sparing for blocks that
  -- shared memory has no room for.
  local room = build.shared_bytes // math.max(source.shared_bytes or 1, 1)
  local waves = math.min(source.resident or 1, room) * source.threads // build.wave
  return ("-DKILN_LEAST_WAVES=%d %s"):format((waves + 3) // 4, source.amd_flags or "")
end

---@param out kiln.Text
---@param build kiln.Build
---@param source kiln.Source
---@param options kiln.Options
local function add_image(out, build, source, options)
  local stem = ("obj/%s/%s"):format(build.id, source.name)
  local compiled = stem .. (build.family == "amd" and ".o" or ".ptx")
  local flags = ("  arch = %s\n  target = %s\n  bounds = %s"):format(
    build.name,
    target_flags(build),
    bounds_of(build, source)
  )
  out:add("build %s: %s %s\n%s", compiled, build.family, source.path, flags)
  local inspected = compiled
  if build.family == "amd" then
    inspected = stem .. ".hsaco"
    out:add("build %s: amd_link %s", inspected, compiled)
  elseif options.cubins then
    inspected = ("%s.cubin.ptx %s.cubin.log"):format(stem, stem)
    out:add("build %s.cubin | %s: ptxas %s", stem, inspected, compiled)
    out:add("%s\n  source = %s", flags, source.path)
  end
  local reader = ("$root/generator/kiln/audit/%s.lua"):format(build.family)
  out:add("build %s.facts: inspect_%s %s | %s", stem, build.family, inspected, reader)
  out:add("  name = %s", source.name)
  for _, image in ipairs(images.of(build, source.name, options)) do
    out:add("build %s.zst: zstd %s", image.path, image.path)
  end
end

---@param out kiln.Text
---@param build kiln.Build
---@param sources kiln.Source[]
local function add_twins(out, build, sources)
  local objects = lists.map(sources, function(source)
    local object = ("twins/%s/%s.o"):format(build.id, source.name)
    out:add("build %s: twin %s\n  target = %s", object, source.path, target_flags(build))
    return object
  end)
  out:add("build twins/%s.so: twin_link %s", build.id, table.concat(objects, " $\n    "))
end

---@param out kiln.Text
---@param build kiln.Build
---@param members kiln.Instance[]
local function add_audit(out, build, members)
  local inputs = lists.map(members, function(instance)
    return ("obj/%s/%s.facts"):format(build.id, instance.name)
  end)
  local judge = "$root/generator/kiln/audit/judge.lua"
  out:add("build obj/usage_%s.h: audit audit/%s.lua obj/planners.facts $", build.id, build.id)
  out:add("    %s\n  arch = %s", table.concat(lists.join({ judge }, inputs), " $\n    "), build.id)
end

---@param out kiln.Text
---@param build kiln.Build
---@param members kiln.Instance[]
---@param options kiln.Options
---@return string[] objects
local function add_gpu(out, build, members, options)
  local service = { name = images.service, path = "$root/runtime/gpu/service.c", threads = 256 }
  local sources = lists.join(options.pack and {} or { service }, sources_of(members))
  for _, source in ipairs(sources) do
    add_image(out, build, source, options)
  end
  add_audit(out, build, members)
  if lists.find(options.twins or {}, build.id) then
    add_twins(out, build, sources)
  end
  local packed = lists.map(images.all(build, members, options), function(image)
    return image.path .. ".zst"
  end)
  local object = ("obj/images_%s.o"):format(build.id)
  out:add("build %s: embed tables/%s.s | %s", object, build.id, table.concat(packed, " $\n    "))
  return { object }
end

---@param built kiln.Catalogue
---@param options kiln.Options
---@return string
return function(built, options)
  local out = text.new("# %s")
  out:add("include rules.ninja")
  local objects = add_host_code(out, built)
  for _, build in ipairs(built.builds) do
    local members = built.members[build.id]
    local own = build.level
        and add_cpu(out, build, lists.join(frames_of(members), sources_of(members)))
      or add_gpu(out, build, members, options)
    table.move(own, 1, #own, #objects + 1, objects)
  end
  out:add("build catalogue.a: archive %s || obj/planners.facts", table.concat(objects, " $\n    "))
  return out:finish()
end
