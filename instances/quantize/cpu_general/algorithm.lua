return require("quantize.definitions").cpu(true)
