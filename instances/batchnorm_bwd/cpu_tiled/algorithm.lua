return require("batchnorm.cpu.definitions").of("bwd", false)
