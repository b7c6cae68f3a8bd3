return require("batchnorm.cpu.definitions").of("fwd", false)
