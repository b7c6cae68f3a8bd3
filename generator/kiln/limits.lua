-- Past any of these, the generator refuses. docs/specs.md states them.
return {
  file_bytes = 1024 * 1024,
  nesting = 32,
  expanded_nodes = 200000, -- in one file, counting each use of an alias in full
  combinations = 20000, -- in one entry, before any rule
  name_length = 40,
  expression_length = 4000,
  expression_depth = 64,
  -- The rest mirror constants in include/kiln/.
  steps = 256,
  tensors = 12,
  outputs = 8,
  scalars = 8,
  traits = 40,
  units = { first = 32, second = 16 },
}
