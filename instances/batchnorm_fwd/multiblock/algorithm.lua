return require("batchnorm.gpu.definitions").of("fwd", {
  doc = "For long K. Groups of blocks leave partial Welford states in the workspace; a second"
    .. " kernel "
    .. "merges them and writes y.",
  kernels = { "measure", "finish" },
  per_unit = 1,
})
