return require("batchnorm.cpu.definitions").of("infer", true)
