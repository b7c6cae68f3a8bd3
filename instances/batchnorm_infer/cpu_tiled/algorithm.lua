return require("batchnorm.cpu.definitions").of("infer", false)
