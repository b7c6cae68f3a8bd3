return require("batchnorm.gpu.definitions").of("bwd", {
  doc = "One block takes a tile of channels through every pass, in one launch. What fits in its "
    .. "slices stays in registers, and the rest is read again.",
  kernels = { "run" },
})
