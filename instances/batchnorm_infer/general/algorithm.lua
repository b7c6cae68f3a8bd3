return require("batchnorm.gpu.definitions").of("infer", {
  doc = "Takes any problem of its function: it reads types and strides at run time, and works"
    .. " in f64.",
  kernels = { "run" },
  general = true,
  per_unit = 4,
})
