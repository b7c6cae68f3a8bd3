return require("batchnorm.gpu.definitions").of("bwd", {
  doc = "For long K. Groups of blocks leave partial sums in the workspace; a last kernel adds them "
    .. "and writes dx.",
  kernels = { "measure", "finish", "sum" },
  per_unit = 1,
})
