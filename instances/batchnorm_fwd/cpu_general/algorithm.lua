return require("batchnorm.cpu.definitions").of("fwd", true)
