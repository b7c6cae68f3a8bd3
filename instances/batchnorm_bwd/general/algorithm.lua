return require("batchnorm.gpu.definitions").of("bwd", {
  doc = "Takes any problem of its function: it reads types and strides at run time, and works"
    .. " in f64.",
  kernels = { "measure", "finish", "sum" },
  general = true,
  per_unit = 4,
})
