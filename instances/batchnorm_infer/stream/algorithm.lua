return require("batchnorm.gpu.definitions").of("infer", {
  doc = "One pass, in which each thread keeps its channels' coefficients in registers.",
  kernels = { "run" },
  per_unit = 16,
})
